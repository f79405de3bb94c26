#include "repro/fold.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <unordered_map>

namespace clwhy::repro {
namespace {

constexpr char number_marker = '\1';
constexpr std::string_view loop_counters = "ijk";

std::string integer_literal(uint64_t value) {
  if (value == uint64_t{1} << 63) return "INT64_MIN";
  return std::to_string(static_cast<int64_t>(value));
}

template <class Float>
std::string float_literal(Float value, uint64_t bits) {
  constexpr bool single = sizeof(Float) == 4;
  if (!std::isnormal(value) && value != 0)
    return fmt::format("as_{}({:#x})", single ? "float" : "double", bits);
  std::string text = fmt::format("{}", value);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return single ? text + "f" : text;
}

std::string styled_literal(uint64_t value, char style) {
  switch (style) {
    case Code::hexadecimal: return fmt::format("{:#x}", value);
    case Code::float_bits:
      return float_literal(std::bit_cast<float>(static_cast<uint32_t>(value)), value);
    case Code::double_bits: return float_literal(std::bit_cast<double>(value), value);
    case Code::offset: return value ? " + " + integer_literal(value) : "";
    case Code::base: return value ? integer_literal(value) + " + " : "";
    case Code::factor: return value == 1 ? "" : integer_literal(value) + " * ";
    case Code::decimal: return integer_literal(value);
    default: return c_string(file_path(static_cast<Code::Style>(style), integer_literal(value)));
  }
}

bool is_progression(const std::vector<uint64_t>& values) {
  for (size_t i = 0; i < values.size(); i++)
    if (std::abs(static_cast<double>(static_cast<int64_t>(values[i]))) > 1e15 ||
        values[i] != values[0] + i * (values[1] - values[0]))
      return false;
  return true;
}

struct Repetition {
  size_t period = 1, repeats = 1;
};

// The shortest period that saves enough lines. A later pass folds the loops themselves.
Repetition repetition_at(const std::vector<size_t>& shapes, size_t start, size_t longest_period) {
  for (size_t period = 1; period <= longest_period && start + 2 * period <= shapes.size();
       period++) {
    size_t end = start + period;
    while (end < shapes.size() && shapes[end] == shapes[end - period]) end++;
    const size_t repeats = (end - start) / period;
    if (repeats >= 4 || (repeats - 1) * period >= 12) return {period, repeats};
  }
  return {};
}

}  // namespace

Code Code::number(uint64_t value, Style style) {
  Code code(std::string{number_marker, style});
  code.numbers_ = {value};
  return code;
}

Code& Code::operator+=(const Code& more) {
  shape_ += more.shape_;
  numbers_.insert(numbers_.end(), more.numbers_.begin(), more.numbers_.end());
  return *this;
}

std::string Code::text() const {
  std::string text;
  for (size_t at = 0, next = 0; at < shape_.size(); at++) {
    if (shape_[at] == number_marker)
      text += styled_literal(numbers_[next++], shape_[++at]);
    else
      text += shape_[at];
  }
  return text;
}

Code LoopFolder::varying(const std::vector<uint64_t>& values, Code::Style style, char counter) {
  if (std::equal(values.begin() + 1, values.end(), values.begin()))
    return Code::number(values[0], style);
  Code value;
  if (style != Code::float_bits && style != Code::double_bits && is_progression(values)) {
    const bool falls = static_cast<int64_t>(values[1] - values[0]) < 0;
    value =
        (falls ? Code::number(values[0]) + " - " + Code::number(values[0] - values[1], Code::factor)
               : Code::number(values[0], Code::base) +
                     Code::number(values[1] - values[0], Code::factor)) +
        std::string{counter};
  } else {
    const auto [column, fresh] = columns_.try_emplace(values, table_.size());
    if (fresh) table_.insert(table_.end(), values.begin(), values.end());
    value = "recorded[" + Code::number(column->second, Code::base) + std::string{counter, ']'};
  }
  switch (style) {
    case Code::float_bits: return "as_float(" + value + ")";
    case Code::double_bits: return "as_double(" + value + ")";
    case Code::offset: return " + " + value;
    case Code::base: return value + " + ";
    case Code::factor: return "(" + value + ") * ";
    case Code::decimal:
    case Code::hexadecimal: return value;
    default: return "numbered(" + c_string(file_path(style, "%d")) + ", " + value + ")";
  }
}

Code LoopFolder::loop(const Code* first, size_t period, size_t repeats) {
  int depth = 0;
  for (size_t line = 0; line < period; line++) depth = std::max(depth, first[line].depth_);
  const char counter = loop_counters[depth];
  Code code = fmt::format("for (long long {0} = 0; {0} < ", counter) + Code::number(repeats) +
              fmt::format("; {}++) {{", counter);
  std::vector<uint64_t> values(repeats);
  for (size_t line = 0; line < period; line++) {
    const std::string shape = '\n' + first[line].shape_;
    for (size_t at = 0, next = 0; at < shape.size(); at++) {
      if (shape[at] != number_marker) {
        code.shape_ += shape[at] == '\n' ? "\n  " : std::string{shape[at]};
        continue;
      }
      for (size_t round = 0; round < repeats; round++)
        values[round] = first[round * period + line].numbers_[next];
      next++;
      code += varying(values, static_cast<Code::Style>(shape[++at]), counter);
    }
  }
  code += "\n}";
  code.depth_ = depth + 1;
  return code;
}

std::vector<Code> LoopFolder::fold_once(std::vector<Code> lines, size_t longest_period) {
  std::unordered_map<std::string, size_t> ids;
  std::vector<size_t> shapes;
  shapes.reserve(lines.size());
  for (const Code& line : lines) {
    const bool has_counter_left = line.depth_ < std::ssize(loop_counters);
    shapes.push_back(has_counter_left ? ids.try_emplace(line.shape_, ids.size()).first->second
                                      : SIZE_MAX - shapes.size());
  }
  std::vector<Code> folded;
  for (size_t at = 0; at < lines.size();) {
    const auto [period, repeats] = repetition_at(shapes, at, longest_period);
    folded.push_back(repeats > 1 ? loop(&lines[at], period, repeats) : std::move(lines[at]));
    at += period * repeats;
  }
  return folded;
}

std::vector<Code> LoopFolder::fold(std::vector<Code> lines) {
  // Inner loops first, or an outer one would swallow them unfolded.
  for (const size_t period : {1, 2, 4, 6, 8, 12, 16, 32, 128, 512, 512})
    lines = fold_once(std::move(lines), period);
  return lines;
}

std::string LoopFolder::table_definition() const {
  if (table_.empty()) return "";
  std::string text = "static const long long recorded[] = {";
  for (size_t i = 0; i < table_.size(); i++)
    text += (i % 8 ? " " : "\n  ") + integer_literal(table_[i]) + ",";
  return text + "\n};\n";
}

std::string file_path(Code::Style style, std::string_view number) {
  if (style == Code::data_file) return fmt::format("data/{}.bin", number);
  return fmt::format("kernels/program_{}.{}", number, style == Code::source_file ? "cl" : "bin");
}

std::string c_string(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    if (c == '"' || c == '\\' || c == '?')  // two question marks may start a trigraph
      literal += {'\\', c};
    else if (c >= ' ' && c <= '~')
      literal += c;
    else
      literal += fmt::format("\\{:03o}", static_cast<unsigned char>(c));
  }
  return literal + '"';
}

std::string c_comment_text(std::string_view text) {
  std::string safe(text.substr(0, 80));
  for (char& c : safe)
    if (c < ' ' || c > '~' || c == '*' || c == '/' || c == '\\' || c == '?') c = '_';
  return safe;
}

}  // namespace clwhy::repro
