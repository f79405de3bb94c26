// A float's bits in an integer argument, or the reverse. Bits alone prove nothing, so they are
// weighed against the parameter's other values, its name and what the kernel does with it.
#include <algorithm>
#include <bit>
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

kernel::Roles roles_of(const Function& function, const kernel::Parameter& parameter) {
  kernel::Roles roles = parameter.roles;
  const std::string name = text::lower_case(parameter.name);
  for (const char* word : {"seed", "hash", "mask", "bits", "key", "flag", "salt", "pattern"})
    roles.as_bits |=
        name.find(word) != std::string::npos && parameter.type.kind == kernel::Type::Kind::integer;
  // A kernel that fills memory of any type takes an integer, but then so are its buffers.
  const auto is_untyped = [](const kernel::Parameter& other) {
    return other.takes_memory() && other.type.kind != kernel::Type::Kind::floating;
  };
  roles.as_number |= std::ranges::none_of(function.facts.parameters, is_untyped);
  return roles;
}

void describe_mistyped(const Model& model, Finding& finding, CommandId launch, size_t index,
                       kernel::Roles roles) {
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
  const bool is_plain = is_meant_too ? roles.as_factor : takes_real || roles.as_number;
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
    kernel::Roles roles;
    std::set<SiteId>
        cleared;  // lines that also pass it ordinary values, as a seed's or a counter's
  };
  std::map<std::pair<const Function*, size_t>, Suspect> suspects;
  check_arguments(
      model, [&](CommandId, const Function& function, size_t index, const Argument& argument) {
        if (looks_mistyped(function.parameter(index), argument))
          if (const auto [found, added] = suspects.try_emplace({&function, index}); added)
            found->second.roles = roles_of(function, function.parameter(index));
        return false;
      });
  std::erase_if(suspects, [](const auto& suspect) { return suspect.second.roles.as_bits; });
  if (suspects.empty()) return;

  for (const bool reports : {false, true})
    check_arguments(model, [&](CommandId launch, const Function& function, size_t index,
                               const Argument& argument) {
      const auto found = suspects.find({&function, index});
      if (found == suspects.end() || !argument.value) return false;
      const auto& [roles, cleared] = found->second;
      const SiteId site = model.call_of(launch).site;
      if (!looks_mistyped(function.parameter(index), argument)) {
        found->second.cleared.insert(site);
      } else if (reports && !cleared.contains(site)) {
        inquiry.groups.add(
            argument_mismatch, {model.commands[launch].call, launch},
            [&model, launch, index, uses = roles](Finding& finding, const Occurrence&) {
              describe_mistyped(model, finding, launch, index, uses);
            },
            key_of_parameter(function, index));
      }
      return true;
    });
}

}  // namespace clwhy::diagnose::wrong
