#include "launch/vector_value.hpp"

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "launch/tokens.hpp"
#include "launch/vector_math.hpp"
#include "opencl/number_types.hpp"

namespace clwhy::detail {
namespace {

bool is_listed(std::string_view word, std::string_view list) {
  return list.find(" " + std::string(word) + " ") != std::string_view::npos;
}

// Functions whose arguments and result all have one floating-point type.
constexpr std::string_view real_functions =
    " acos acosh acospi asin asinh asinpi atan atan2 atanh atanpi atan2pi cbrt ceil clamp copysign"
    " cos cosh cospi degrees erf erfc exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin hypot"
    " lgamma log log2 log10 log1p logb mad max maxmag min minmag mix nextafter pow powr radians"
    " rint round rsqrt sign sin sinh sinpi smoothstep sqrt tan tanh tanpi tgamma"
    " trunc ";
constexpr std::string_view real_tests = " isnan isinf isfinite isnormal signbit ";
// Never vectorized. With NaNs, PoCL's vector fmod may not return, and Intel's vector step is wrong.
constexpr std::string_view other_functions =
    " abs_diff all any bitselect cross distance dot fmod fract frexp ldexp length modf normalize"
    " pown prefetch remainder rootn select shuffle sincos step upsample mad24 mul24 mad_hi"
    " mad_sat remquo ilogb nan fast_length fast_distance fast_normalize isequal isless isgreater ";
constexpr std::string_view integer_functions =
    " min max clamp add_sat sub_sat hadd rhadd mul_hi rotate clz popcount ";

bool is_real(Lane lane) { return lane >= Lane::f32; }
Lane mask_lane(Lane lane) {
  return lane == Lane::f32   ? Lane::i32
         : lane == Lane::f64 ? Lane::i64
                             : static_cast<Lane>(static_cast<int>(lane) & ~1);
}
Lane promoted(const VectorValue& value) {
  return value.is_mask ? Lane::i32 : std::max(value.lane, Lane::i32);
}
Lane common_lane(const VectorValue& a, const VectorValue& b) {
  return std::max(promoted(a), promoted(b));
}

// Out of range, only a conversion to int is the same instruction for a vector and a scalar.
void require_same_conversion(Lane from, Lane to) {
  if (is_real(from) && !is_real(to) && to != Lane::i32) throw NotVectorizable();
}

std::string converted_code(const VectorValue& value, Lane lane) {
  if (value.lane == lane) return value.code;
  require_same_conversion(value.lane, lane);
  return (value.is_mask ? "CLWHY_MASK(" : "CLWHY_V(convert_") + name_of(lane) + ")(" + value.code +
         ")";
}

std::optional<Lane> lane_of_constant(const std::string& name) {
  constexpr std::string_view mathematical =
      " M_E M_LOG2E M_LOG10E M_LN2 M_LN10 M_PI M_PI_2 M_PI_4 M_1_PI M_2_PI M_2_SQRTPI M_SQRT2 "
      "M_SQRT1_2 ";
  const bool single = name.size() > 2 && name.compare(name.size() - 2, 2, "_F") == 0;
  if (is_listed(single ? name.substr(0, name.size() - 2) : name, mathematical))
    return single ? Lane::f32 : Lane::f64;
  if (is_listed(name, " FLT_MAX FLT_MIN FLT_EPSILON MAXFLOAT INFINITY NAN ")) return Lane::f32;
  if (is_listed(name, " DBL_MAX DBL_MIN DBL_EPSILON ")) return Lane::f64;
  return std::nullopt;
}

// The type in a name such as convert_int or as_float.
std::optional<Lane> lane_of_conversion(const std::string& function) {
  if (!starts_with(function, "convert_") && !starts_with(function, "as_")) return std::nullopt;
  return lane_named(function.substr(function.find('_') + 1));
}

bool is_quick(const std::string& function) {
  return (starts_with(function, "native_") || starts_with(function, "half_")) &&
         is_listed(function.substr(function.find('_') + 1),
                   " cos divide exp exp2 exp10 log log2 log10 powr recip rsqrt sin sqrt tan ");
}

}  // namespace

VectorValue as_mask(const VectorValue& value) {
  return value.is_mask ? value : vector_binary("!=", value, splat("0", Lane::i32));
}

bool has_vector_form(const std::string& name) {
  return (is_built_in(name) && !is_listed(name, other_functions)) || is_quick(name) ||
         lane_of_conversion(name) || lane_of_constant(name);
}

std::optional<Lane> lane_named(std::string_view type) {
  for (int lane = 0; lane <= static_cast<int>(Lane::f64); ++lane) {
    if (opencl::scalar_types[lane].scalar == type) return static_cast<Lane>(lane);
  }
  return std::nullopt;
}

bool is_built_in(std::string_view function) {
  return is_listed(function, real_functions) || is_listed(function, integer_functions) ||
         is_listed(function, real_tests) || is_listed(function, other_functions) ||
         function == "abs";
}

std::string name_of(Lane lane) {
  return std::string(opencl::scalar_types[static_cast<int>(lane)].scalar);
}

VectorValue splat(const std::string& scalar, Lane lane) {
  return {"((CLWHY_V(" + name_of(lane) + "))(" + scalar + "))", lane};
}

VectorValue vector_literal(const std::string& text, bool double_literals) {
  const bool hex = text.size() > 1 && (text[1] == 'x' || text[1] == 'X');
  if (text.find_first_of(hex ? ".pP" : ".eE") != std::string::npos) {
    if (text.back() == 'f' || text.back() == 'F') return splat(text, Lane::f32);
    if (text.back() != '.' && (text.back() < '0' || text.back() > '9')) throw NotVectorizable();
    return splat(text, double_literals ? Lane::f64 : Lane::f32);
  }
  char* suffix = nullptr;
  const unsigned long long value = std::strtoull(text.c_str(), &suffix, 0);
  const std::string_view letters = suffix;
  if (letters.find_first_not_of("uUlL") != std::string_view::npos || contains(letters, "ll") ||
      contains(letters, "LL"))
    throw NotVectorizable();
  const bool marked_unsigned = letters.find_first_of("uU") != std::string_view::npos;
  const bool may_be_unsigned = marked_unsigned || text[0] == '0';
  const bool wide = letters.find_first_of("lL") != std::string_view::npos ||
                    value > (may_be_unsigned ? UINT32_MAX : INT32_MAX);
  const bool is_unsigned =
      marked_unsigned || value > static_cast<unsigned long long>(wide ? INT64_MAX : INT32_MAX);
  VectorValue literal = splat(
      text, wide ? (is_unsigned ? Lane::u64 : Lane::i64) : (is_unsigned ? Lane::u32 : Lane::i32));
  literal.is_positive_literal = value > 0;
  return literal;
}

VectorValue vector_constant(const std::string& name, bool double_literals) {
  if (is_listed(name, " INT_MAX INT_MIN ")) return splat(name, Lane::i32);
  const std::optional<Lane> lane = lane_of_constant(name);
  if (!lane) throw NotVectorizable();
  return splat(name, double_literals ? *lane : Lane::f32);
}

VectorValue convert(const VectorValue& value, Lane lane) {
  if (value.is_mask) return {converted_code({"(-" + value.code + ")", value.lane}, lane), lane};
  return {converted_code(value, lane), lane};
}

VectorValue vector_unary(std::string_view op, const VectorValue& operand) {
  if (op == "!") return {"(~" + as_mask(operand).code + ")", as_mask(operand).lane, true};
  const Lane lane = promoted(operand);
  return {"(" + std::string(op) + convert(operand, lane).code + ")", lane};
}

VectorValue vector_binary(std::string_view op, const VectorValue& left, const VectorValue& right) {
  if (op == "&&" || op == "||") {
    const VectorValue a = as_mask(left);
    return {"(" + a.code + " " + op[0] + " " + converted_code(as_mask(right), a.lane) + ")", a.lane,
            true};
  }
  const Lane lane = op == "<<" || op == ">>" ? promoted(left) : common_lane(left, right);
  // Lanes that a condition rules out are computed too, and must not divide by zero.
  if ((op == "/" || op == "%") && !is_real(lane) && !right.is_positive_literal)
    throw NotVectorizable();
  const bool compares = is_listed(op, " == != < > <= >= ");
  return {"(" + convert(left, lane).code + " " + std::string(op) + " " + convert(right, lane).code +
              ")",
          compares ? mask_lane(lane) : lane, compares};
}

std::pair<VectorCall, VectorValue> vector_call(const std::string& function,
                                               const std::vector<VectorValue>& arguments,
                                               bool on_cpu) {
  if (arguments.empty() || arguments.size() > 3) throw NotVectorizable();
  Lane lane = Lane::i8;
  for (const VectorValue& argument : arguments)
    lane = std::max(lane, argument.is_mask ? Lane::i32 : argument.lane);
  std::string list;
  for (const VectorValue& argument : arguments) {
    // Only an integer among reals leaves no doubt about which overload the scalar call takes.
    const Lane given = argument.is_mask ? Lane::i32 : argument.lane;
    if (given != lane && (!is_real(lane) || is_real(given))) throw NotVectorizable();
    list += (list.empty() ? "" : ", ") + convert(argument, lane).code;
  }
  VectorCall call{function, function, arguments.size(), lane, lane, false};
  if (const std::optional<Lane> target = lane_of_conversion(function)) {
    call.vector_function = "CLWHY_V(" + function + ")";
    call.result = *target;
  } else if (is_real(lane) && is_listed(function, real_tests)) {
    call.result = mask_lane(lane);
    call.is_mask = true;
  } else if (!is_real(lane) && function == "abs") {
    call.result = static_cast<Lane>(static_cast<int>(lane) | 1);
  } else if (!(lane == Lane::f32 && is_quick(function)) &&
             !is_listed(function, is_real(lane) ? real_functions : integer_functions)) {
    throw NotVectorizable();
  } else if (on_cpu && lane == Lane::f32) {
    call.vector_function = float_function_on_cpu(function);
  }
  return {call, {call.vector_function + "(" + list + ")", call.result, call.is_mask}};
}

VectorValue vector_choice(const VectorValue& condition, const VectorValue& chosen,
                          const VectorValue& other) {
  const Lane lane = common_lane(chosen, other);
  return {"select(" + convert(other, lane).code + ", " + convert(chosen, lane).code + ", " +
              converted_code(as_mask(condition), mask_lane(lane)) + ")",
          lane};
}

}  // namespace clwhy::detail
