// A float's bits in an integer argument, or the reverse. Bits alone prove nothing, so they are
// weighed against the parameter's other values, its name and what the kernel does with it.
#include <algorithm>
#include <bit>
#include <cctype>
#include <cmath>
#include <map>
#include <set>

#include "diagnose/rules/wrong/arguments.hpp"
#include "model/kernels.hpp"

namespace clwhy::diagnose::wrong {
namespace {

int64_t as_integer(const Argument& argument) {
  return argument.size == 4 ? static_cast<int32_t>(argument.value)
                            : static_cast<int64_t>(argument.value);
}

double as_real(const Argument& argument) {
  return argument.size == 4 ? std::bit_cast<float>(static_cast<uint32_t>(argument.value))
                            : std::bit_cast<double>(argument.value);
}

// Whether a person might have typed it: a whole number, or four digits at most. Fewer than one in
// a thousand random patterns pass.
bool is_typed_real(const Argument& argument) {
  const double value = std::abs(as_real(argument));
  if (!(value >= 1e-6 && value <= 1e9)) return false;
  if (value == std::floor(value) && (value <= 1e5 || (argument.value & 0xFFF) == 0)) return true;
  const double unit = std::pow(10.0, std::floor(std::log10(value)) - 3);
  const double rounded = std::round(value / unit) * unit;
  return argument.size == 4 ? static_cast<float>(rounded) == static_cast<float>(value)
                            : std::abs(rounded - value) < value * 1e-14;
}

// A small integer's bits are a subnormal number, or if it is negative a NaN that nothing makes.
bool is_small_integer(const Argument& argument) {
  constexpr int64_t limit = 1 << 22;
  constexpr int64_t tiny_powers_of_ten[] = {714, 7136, 71362, 713624};  // 1e-42F to 1e-39F
  const int64_t value = as_integer(argument);
  return value && value > -limit && value < limit && !std::ranges::count(tiny_powers_of_ten, value);
}

bool looks_mistyped(const kernel::Parameter& parameter, const Argument& argument) {
  const kernel::Type& type = parameter.type;
  if (argument.form != Argument::Form::scalar || argument.size != type.size ||
      (type.size != 4 && type.size != 8))
    return false;
  const bool is_real = type.kind == kernel::Type::Kind::floating;
  return (is_real ? is_small_integer(argument) : is_typed_real(argument)) && !type.number.empty() &&
         type.number.back() > '9';  // no vector
}

// The ways in which a kernel's own body uses a parameter, by the signs next to its name.
struct Usage {
  bool as_bits = false, as_number = false, as_factor = false;
};

// From the line of the parameter's declaration on.
std::string source_from(const Model& model, const Function& function, const kernel::Position& at) {
  const kernel::Sources sources = sources_of(model, function.program, function.build);
  if (!at.line || at.unit >= sources.size()) return "";
  std::string_view text = at.header.empty() ? sources[at.unit].text : std::string_view();
  for (const kernel::Header& header : sources[at.unit].headers)
    if (!at.header.empty() && text::base_name(header.path) == text::base_name(at.header))
      text = header.contents;
  for (uint32_t line = 1; line < at.line && !text.empty(); line++)
    text.remove_prefix(std::min(text.find('\n'), text.size() - 1) + 1);
  return std::string(text);
}

bool is_in_name(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) || letter == '_';
}

// Names and signs up to the end of the first function's body, without comments.
std::vector<std::string_view> tokens_of_body(std::string_view text) {
  std::vector<std::string_view> tokens;
  for (int depth = 0; !text.empty();) {
    size_t length = 1;
    if (text.starts_with("//") || text.starts_with("/*")) {
      const std::string_view end = text[1] == '/' ? "\n" : "*/";
      length = std::min(text.find(end, 2), text.size() - end.size()) + end.size();
    } else if (!std::isspace(static_cast<unsigned char>(text[0]))) {
      while (length < text.size() && is_in_name(text[0]) && is_in_name(text[length])) length++;
      for (const std::string_view pair : {"<<", ">>", "&&", "||", "->"})
        if (text.starts_with(pair)) length = 2;
      depth += text[0] == '{';
      if (text[0] == '}' && --depth <= 0) break;
      if (depth && text[0] != '=') tokens.push_back(text.substr(0, length));
    }
    text.remove_prefix(length);
  }
  return tokens;
}

Usage usage_of(const Model& model, const Function& function, const kernel::Parameter& parameter) {
  Usage usage;
  const std::string name = text::lower_case(parameter.name);
  for (const char* word : {"seed", "hash", "mask", "bits", "key", "flag", "salt", "pattern"})
    usage.as_bits |=
        name.find(word) != std::string::npos && parameter.type.kind == kernel::Type::Kind::integer;
  const std::string source = source_from(model, function, parameter.position);
  const std::vector<std::string_view> tokens = tokens_of_body(source);
  for (size_t i = 2; i + 1 < tokens.size(); i++) {
    if (tokens[i] != parameter.name) continue;
    const auto is_beside = [&](std::initializer_list<std::string_view> signs) {
      return std::ranges::count(signs, tokens[i - 1]) || std::ranges::count(signs, tokens[i + 1]);
    };
    usage.as_bits |= is_beside({"&", "|", "^", "~", "<<", ">>"}) ||
                     (tokens[i - 1] == "(" && tokens[i - 2].starts_with("as_"));
    usage.as_factor |= is_beside({"*"});
    usage.as_number |= is_beside({"*", "/", "%", "+", "-", "<", ">", "["});
  }
  // A kernel that fills memory of any type takes an integer, but then so are its buffers.
  const auto is_untyped = [](const kernel::Parameter& other) {
    return other.takes_memory() && other.type.kind != kernel::Type::Kind::floating;
  };
  usage.as_number |= !source.empty() && std::ranges::none_of(function.facts.parameters, is_untyped);
  return usage;
}

void describe_mistyped(const Model& model, Finding& finding, CommandId launch, size_t index,
                       Usage usage) {
  const Function& function = *model.function_of(launch);
  const kernel::Parameter& parameter = function.parameter(index);
  const Argument& argument = model.arguments_of(launch)[index];
  const bool takes_real = parameter.type.kind == kernel::Type::Kind::floating;
  const bool is_wide = argument.size == 8;
  const int64_t integer = as_integer(argument);
  const std::string meant =
      takes_real ? fmt::format("the integer {}", integer)
      : is_wide  ? fmt::format("the double {}", as_real(argument))
                 : fmt::format("the float {}", static_cast<float>(as_real(argument)));
  finding.headline = fmt::format("`{}` gets the bits of {} in its {} {}", function.name, meant,
                                 parameter.type.number, name_parameter(function, index));
  finding.explanation =
      fmt::format("clSetKernelArg copies bytes and converts nothing, so the kernel sees {}.",
                  describe_argument(model, function, index, argument));
  finding.remedy = fmt::format("pass the address of a cl_{}, or change the parameter's type.",
                               parameter.type.number);
  finding.evidence = {{"cause", std::string(takes_real ? "integer-bits" : "float-bits")},
                      {"argument", whole(index)}};
  if (parameter.position.line)
    finding.kernel_site = kernel_site(model, function, parameter.position);

  // 1 is also the least float, and -1 a NaN. 1 << 30 is 2.0F, and a common stand-in for infinity.
  const bool is_meant_too = takes_real ? std::abs(integer) == 1 : std::abs(as_real(argument)) == 2;
  const bool is_plain = is_meant_too ? usage.as_factor : takes_real || usage.as_number;
  finding.minor = !is_plain && !takes_real;
  finding.confidence = is_plain ? Confidence::likely : Confidence::possible;
  finding.severity = finding.minor                                         ? Severity::note
                     : is_plain && !parameter.type.number.starts_with('u') ? Severity::error
                                                                           : Severity::warning;
  if (finding.severity != Severity::error)
    finding.explanation += " The program may mean those very bits.";
}

}  // namespace

void find_mistyped_numbers(Inquiry& inquiry) {
  const Model& model = inquiry.model;
  struct Suspect {
    Usage usage;
    std::set<SiteId>
        cleared;  // lines that also pass it ordinary values, as a seed's or a counter's
  };
  std::map<std::pair<const Function*, size_t>, Suspect> suspects;
  check_arguments(
      model, [&](CommandId, const Function& function, size_t index, const Argument& argument) {
        if (looks_mistyped(function.parameter(index), argument))
          if (const auto [found, added] = suspects.try_emplace({&function, index}); added)
            found->second.usage = usage_of(model, function, function.parameter(index));
        return false;
      });
  std::erase_if(suspects, [](const auto& suspect) { return suspect.second.usage.as_bits; });
  if (suspects.empty()) return;

  for (const bool reports : {false, true})
    check_arguments(model, [&](CommandId launch, const Function& function, size_t index,
                               const Argument& argument) {
      const auto found = suspects.find({&function, index});
      if (found == suspects.end() || !argument.value) return false;
      const auto& [usage, cleared] = found->second;
      const SiteId site = model.call_of(launch).site;
      if (!looks_mistyped(function.parameter(index), argument)) {
        found->second.cleared.insert(site);
      } else if (reports && !cleared.contains(site)) {
        inquiry.groups.add(
            argument_mismatch, {model.commands[launch].call, launch},
            [&model, launch, index, uses = usage](Finding& finding, const Occurrence&) {
              describe_mistyped(model, finding, launch, index, uses);
            },
            key_of_parameter(function, index));
      }
      return true;
    });
}

}  // namespace clwhy::diagnose::wrong
