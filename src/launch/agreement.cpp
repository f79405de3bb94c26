#include "launch/agreement.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>
#include <sstream>

#include "launch/vector_math.hpp"

namespace clwhy::detail {
namespace {

constexpr std::size_t sample_count = 32768;
constexpr std::size_t column_bytes = sample_count * 8;
// Three columns of arguments come first.
constexpr std::size_t vector_column = 3;
constexpr std::size_t scalar_column = 4;
constexpr std::size_t special_count = 24;
// The samples are every triple of special values; then ordinary ones, with a special value in every
// 17th lane; then ordinary ones alone, of one magnitude in each vector.
constexpr std::size_t triple_count = special_count * special_count * special_count;
constexpr std::size_t mixed_end = triple_count + 8192;
constexpr std::uint64_t most_ulp = 4;

template <class T>
std::array<T, special_count> special_values() {
  using Limits = std::numeric_limits<T>;
  if constexpr (std::is_integral_v<T>) {
    std::array<T, special_count> values{Limits::min(),
                                        Limits::max(),
                                        Limits::min() + 1,
                                        Limits::max() - 1,
                                        7,
                                        8,
                                        15,
                                        16,
                                        31,
                                        32,
                                        33,
                                        63,
                                        64};
    for (int n = -5; n <= 5; ++n) values[18 + n] = static_cast<T>(n);
    return values;
  } else {
    return {0,
            -T(0),
            1,
            -1,
            Limits::infinity(),
            -Limits::infinity(),
            Limits::quiet_NaN(),
            Limits::denorm_min(),
            -Limits::min() / 3,
            Limits::min(),
            Limits::max(),
            Limits::lowest(),
            0.5,
            -0.5,
            2.5,
            2,
            -2,
            3,
            8,
            1000,
            -200,
            0x1p24,
            -0x1.8p31,
            T(1e30)};
  }
}

template <class T>
void write_samples(std::string& bytes) {
  const std::array<T, special_count> specials = special_values<T>();
  std::mt19937_64 random;  // The same samples every time.
  const auto ordinary = [&](std::size_t n) {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(random() >> n / 16 % 64);
    } else {
      // Every other vector is near 1, and the rest span the type's range.
      const int most = std::numeric_limits<T>::max_exponent;
      const int turn = static_cast<int>(n / 32);
      const int exponent = n < mixed_end ? 2
                           : n / 16 % 2  ? turn % 32 - 10
                                         : turn * 7 % (2 * most) - most;
      const T unit = static_cast<T>(std::ldexp(static_cast<double>(random() >> 11), -53));
      return std::ldexp(turn % 3 == 0 ? 2 * unit - 1 : unit, exponent);
    }
  };
  for (std::size_t column = 0, stride = 1; column < 3; ++column, stride *= special_count) {
    for (std::size_t n = 0; n < sample_count; ++n) {
      const bool odd_one = n < mixed_end && n % 17 == 0 && n / 17 / special_count % 3 == column;
      const T value = n < triple_count ? specials[n / stride % special_count]
                      : odd_one        ? specials[n / 17 % special_count]
                                       : ordinary(n);
      std::memcpy(&bytes[column * column_bytes + n * sizeof value], &value, sizeof value);
    }
  }
}

std::string samples_of(Lane lane) {
  using Writer = void (*)(std::string&);
  constexpr Writer writers[] = {write_samples<std::int8_t>,  write_samples<std::uint8_t>,
                                write_samples<std::int16_t>, write_samples<std::uint16_t>,
                                write_samples<std::int32_t>, write_samples<std::uint32_t>,
                                write_samples<std::int64_t>, write_samples<std::uint64_t>,
                                write_samples<float>,        write_samples<double>};
  std::string bytes((scalar_column + 1) * column_bytes, '\0');
  writers[static_cast<int>(lane)](bytes);
  return bytes;
}

// The greatest distance in ulp; far more than is allowed if a special or whole value is not kept.
template <class Real, class Bits>
std::uint64_t greatest_distance(const std::string& bytes) {
  std::uint64_t greatest = 0;
  for (std::size_t n = 0; n < sample_count; ++n) {
    Real values[2];
    Bits bits[2];
    for (const std::size_t side : {0, 1}) {
      std::memcpy(&bits[side], &bytes[(vector_column + side) * column_bytes + n * sizeof(Real)],
                  sizeof(Real));
    }
    std::memcpy(values, bits, sizeof bits);
    const auto [vector, scalar] = values;
    if (bits[0] == bits[1] || (std::isnan(vector) && std::isnan(scalar))) continue;
    const bool whole =
        n < triple_count && std::abs(scalar) < 0x1p20 && scalar == std::trunc(scalar);
    if (whole || !std::isfinite(vector) || !std::isfinite(scalar)) return UINT64_MAX;
    greatest =
        std::max<std::uint64_t>(greatest, std::max(bits[0], bits[1]) - std::min(bits[0], bits[1]));
  }
  return greatest;
}

std::string test_source(const VectorCall& call, std::size_t width) {
  const auto column = [](Lane lane, std::size_t index) {
    return "((__global " + name_of(lane) + "*)(clwhy_bytes + " +
           std::to_string(index * column_bytes) + ") + clwhy_first)";
  };
  std::string vectors;
  std::string scalars;
  for (std::size_t index = 0; index < call.arity; ++index) {
    vectors += (index ? ", " : "") + ("CLWHY_V(vload)(0, " + column(call.lane, index) + ")");
    scalars += (index ? ", " : "") + column(call.lane, index) + "[clwhy_lane]";
  }
  // The volatile counter keeps the compiler from making a vector call of the loop.
  return "#ifdef cl_khr_fp64\n#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n#endif\n"
         "#pragma OPENCL FP_CONTRACT OFF\n#define CLWHY_WIDTH " +
         std::to_string(width) + "\n" + vector_support(call.vector_function) +
         "__kernel void clwhy_run(__global char* clwhy_bytes) {\n"
         "  const size_t clwhy_first = get_global_id(0) * CLWHY_WIDTH;\n  CLWHY_V(vstore)(" +
         call.vector_function + "(" + vectors + "), 0, " + column(call.result, vector_column) +
         ");\n  for (volatile int clwhy_lane = 0; clwhy_lane < CLWHY_WIDTH; ++clwhy_lane)\n    " +
         column(call.result, scalar_column) + "[clwhy_lane] = " + (call.is_mask ? "-" : "") +
         call.function + "(" + scalars + ");\n}\n";
}

// "same", "near" or "different".
std::string compare_call(ContextState& context, const Recipe& recipe, const VectorCall& call,
                         std::size_t width) {
  const std::string bytes =
      run_on_bytes(context, recipe, samples_of(call.lane), sample_count / width);
  std::uint64_t distance = 0;
  if (call.result == Lane::f32) {
    distance = greatest_distance<float, std::uint32_t>(bytes);
  } else if (call.result == Lane::f64) {
    distance = greatest_distance<double, std::uint64_t>(bytes);
  } else if (bytes.compare(vector_column * column_bytes, column_bytes, bytes,
                           scalar_column * column_bytes, column_bytes) != 0) {
    distance = UINT64_MAX;
  }
  const Token function{Token::Kind::identifier, call.function};
  const bool has_one_answer = function.is_any(
      {"ceil",      "clamp", "copysign", "fabs", "fdim",       "floor", "fma",    "fmax",
       "fmin",      "logb",  "mad",      "max",  "maxmag",     "min",   "minmag", "mix",
       "nextafter", "rint",  "round",    "sign", "smoothstep", "trunc"});
  return distance == 0 ? "same" : distance <= most_ulp && !has_one_answer ? "near" : "different";
}

// Whether the last bit of its operand can change its result by any amount.
bool magnifies(const Token& token) {
  const std::string& text = token.text;
  if (starts_with(text, "convert_")) return !token.is_any({"convert_float", "convert_double"});
  const Token plain{token.kind, text.substr(text.rfind('_') + 1)};
  return starts_with(text, "as_") || precedence(token) == 6 || precedence(token) == 7 ||
         plain.is_any({"ceil", "copysign", "floor", "logb", "nextafter", "rint", "round", "sign",
                       "signbit", "trunc", "maxmag", "minmag", "sin", "cos", "tan", "sinpi",
                       "cospi", "tanpi"});
}

// The code is one assignment to a line. A loop carries values back, so this goes on until no more
// variables are found to be inexact.
bool magnifies_any(const std::string& code, Names inexact) {
  std::vector<Tokens> lines;
  std::istringstream text(code);
  for (std::string line; std::getline(text, line);) lines.push_back(tokenize(line));
  for (std::size_t known = 0; std::exchange(known, inexact.size()) != inexact.size();) {
    for (const Tokens& line : lines) {
      const auto sign =
          std::find_if(line.begin(), line.end(), [](const Token& t) { return t.is("="); });
      if (std::none_of(sign, line.end(), [&](const Token& t) { return inexact.count(t.text); }))
        continue;
      if (std::any_of(sign, line.end(), magnifies)) return true;
      inexact.insert(sign[-1].text);
    }
  }
  return false;
}

}  // namespace

bool agrees_with_scalars(ContextState& context, const std::string& options, const VectorBody& body,
                         std::size_t width) {
  Names inexact;
  for (const auto& [variable, call] : body.calls) {
    const Recipe recipe{test_source(call, width), options};
    try {
      const std::string verdict = remembered(context, recipe, [&, &call = call] {
        return compare_call(context, recipe, call, width);
      });
      if (verdict == "different") return false;
      if (verdict != "same") inexact.insert(variable);
    } catch (const Error&) {
      return false;
    }
  }
  return !magnifies_any(body.code, std::move(inexact));
}

}  // namespace clwhy::detail
