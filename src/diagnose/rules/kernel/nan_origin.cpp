#include <bit>
#include <cmath>
#include <map>
#include <set>

#include "diagnose/rules/kernel/faults.hpp"
#include "model/kernels.hpp"

namespace clwhy::diagnose::in_kernel {

const Rule nan_origin{
    .id = "nan-origin",
    .symptom = "Finite values make a NaN or an infinity, and the kernel stores it",
    .background =
        "A NaN spreads through all that is computed from it, so it shows far from where it was "
        "made. This finding is at the operation whose operands were still finite, and gives their "
        "values. It is only a warning if the source names such values or tests for them.\n\n"
        "-cl-fast-relaxed-math and -cl-finite-math-only promise the compiler that there are none. "
        "It may then take out `isnan(x)` and `x != x`, so a NaN that reaches such a test is an "
        "error too.",
    .fix =
        "Guard the operation: test the divisor, clamp the argument of `sqrt`, `log` or `acos`, or "
        "scale values that overflow.",
    .limits =
        "A value that is given as input, made from constants, or filtered out before it is stored "
        "is not reported. `half` is not checked.",
    .remedy = Remedy::edit_kernel};

namespace {

constexpr size_t most_operands = 3;

double value_of(const KernelFault& fault, uint64_t bits) {
  return fault.flags & flag::is_double ? std::bit_cast<double>(bits)
                                       : std::bit_cast<float>(static_cast<uint32_t>(bits));
}

std::string_view noun_for(double value) { return std::isnan(value) ? "a NaN" : "an infinity"; }

std::string remedy_for_origin(const KernelFault& fault) {
  const std::string& expression = fault.place.expression;
  const std::string function = expression.substr(0, expression.find('('));
  const auto calls = [&](std::string_view name) {
    return expression.ends_with(')') && function.find(name) != std::string::npos &&
           function.find_first_of("+-*/") == std::string::npos;
  };
  const bool is_huge_power = std::isinf(value_of(fault, fault.a)) && value_of(fault, fault.b) != 0;
  if (calls("sqrt") || calls("log") || (calls("pow") && !is_huge_power) || calls("asin") ||
      calls("acos") || calls("normalize"))
    return "keep the argument within the function's domain, with a test or with fmax or clamp. If "
           "it should be there already, look at where it comes from.";
  if (calls("exp"))
    return "keep the argument small enough, for example by subtracting the largest one first.";
  if (expression.find('/') != std::string::npos && fault.figure == 2 &&
      value_of(fault, fault.c) == 0)
    return "skip the case in which the divisor is zero, or add a small constant to it.";
  return "the values have grown too large for the type. Look at what makes them grow, or scale "
         "them down.";
}

void describe_removed_test(const Model& model, Finding& finding, const KernelFault& fault) {
  const std::string options = model.function_of(fault.command)->options;
  const std::string option = options.find("-cl-finite-math-only") != std::string::npos
                                 ? "-cl-finite-math-only"
                                 : "-cl-fast-relaxed-math";
  const std::string_view noun = noun_for(value_of(fault, fault.a));
  finding.headline =
      fmt::format("{} tests for {} that {} rules out", kernel_of(model, fault), noun, option);
  finding.explanation = fmt::format(
      "In work-item {}, {} came to `{}`. The program is built with {}, which promises that there "
      "is none, so the compiler may "
      "take the test out. The option can change this kernel's result.",
      item_text(model, fault, fault.item), noun, fault.place.expression, option);
  finding.remedy = fmt::format(
      "build without {}, or test the operands before the operation that makes the value.", option);
  finding.evidence.emplace_back("option", option);
}

// Whether an earlier launch went outside its memory, and shares a buffer with this one.
bool follows_skipped_access(const Model& model, const KernelFault& fault) {
  std::set<model::ObjectId> own;
  model.for_each_memory(fault.command,
                        [&](model::ObjectId one) { own.insert(model.root_of(one)); });
  bool shares = false;
  for (const KernelFault& other : model.checks.faults)
    if (other.kind <= Fault::pixel && other.command < fault.command)
      model.for_each_memory(
          other.command, [&](model::ObjectId one) { shares |= own.contains(model.root_of(one)); });
  return shares;
}

void describe_origin(const Model& model, Finding& finding, Faults faults) {
  const KernelFault& fault = *faults[0];
  if (fault.kind == Fault::removed_test) return describe_removed_test(model, finding, fault);
  const double result = value_of(fault, fault.a);
  std::vector<std::string> operands;
  for (const uint64_t bits : {fault.b, fault.c, fault.d})
    if (operands.size() < fault.figure)
      operands.push_back(fmt::format("{:g}", value_of(fault, bits)));
  const std::string made = std::isnan(result) ? "NaN" : fmt::format("{:g}", result);
  finding.headline = fmt::format("{} makes {} from finite values, and stores it",
                                 kernel_of(model, fault), noun_for(result));
  finding.explanation = fmt::format(
      "In work-item {}, `{}` gave {} from {}{}.", item_text(model, fault, fault.item),
      fault.place.expression, made, fault.figure > most_operands ? "operands that include " : "",
      text::join_and(operands));
  if (fault.other_place.line && (fault.other_place.line != fault.place.line ||
                                 std::isnan(result) != !!(fault.flags & flag::stored_nan)))
    finding.explanation += fmt::format(" The work-item then stored {} at {}.",
                                       fault.flags & flag::stored_nan ? "a NaN" : "an infinity",
                                       where(model, fault, fault.other_place));
  if (follows_skipped_access(model, fault)) {
    finding.confidence = Confidence::possible;
    finding.explanation +=
        " This may follow from the bad access of an earlier launch, so fix that first.";
  }
  finding.remedy = remedy_for_origin(fault);
  finding.evidence.emplace_back("result", made);
  finding.evidence.emplace_back("operands", operands);
  const bool leaves_native_range =
      fault.place.expression.starts_with("native_") && !(fault.flags & flag::stored_nan);
  if (!(fault.flags & flag::handled) && !leaves_native_range) return;
  finding.severity = Severity::warning;
  finding.confidence = Confidence::possible;
  finding.explanation +=
      leaves_native_range
          ? " Programs probe the range of `native_` functions, so this may be meant."
          : " The source names such values or tests for them, so this may be meant.";
}

}  // namespace

void find_nan_origins(const Model& model, std::vector<Finding>& findings) {
  std::vector<Finding> origins;
  fold(model, nan_origin,
       {.kinds = {Fault::non_finite, Fault::removed_test},
        .key =
            [](const KernelFault& fault) {
              return fmt::format("{}:{}", fault.place.file, fault.place.line);
            },
        .rank = [](const KernelFault& fault) { return (fault.flags & flag::handled) != 0; },
        .describe = describe_origin},
       origins);
  // Once a computation has blown up, its later launches overflow at one line after another.
  std::ranges::stable_sort(origins, {}, &Finding::call);
  std::map<size_t, uint64_t> followers;
  const auto start = static_cast<ptrdiff_t>(findings.size());
  for (Finding& origin : origins) {
    const auto first =
        std::find_if(findings.begin() + start, findings.end(), [&](const Finding& one) {
          return one.kernels == origin.kernels && one.call < origin.call &&
                 one.severity >= origin.severity;
        });
    if (first == findings.end())
      findings.push_back(std::move(origin));
    else
      followers[first - findings.begin()]++;
  }
  for (const auto& [index, lines] : followers)
    findings[index].explanation +=
        fmt::format(" Later launches made such values at {}, which may follow from this.",
                    text::count(lines, "other line"));
}

}  // namespace clwhy::diagnose::in_kernel
