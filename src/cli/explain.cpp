#include <algorithm>

#include "cli/command.hpp"
#include "cli/part.hpp"
#include "cli/summary.hpp"
#include "cli/whole_trace.hpp"
#include "profile/profile.hpp"
#include "report/explain_kernel.hpp"
#include "report/findings.hpp"
#include "report/summary.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::cli {
namespace {

[[noreturn]] void refuse_subject(const diagnose::Statistics& statistics, const std::string& typed) {
  constexpr size_t kernels_named = 8;
  std::vector<std::string> names, kernels;
  for (const diagnose::KernelStatistics& kernel : statistics.kernels) {
    names.push_back(kernel.name);
    if (kernels.size() < kernels_named) kernels.push_back("`" + kernel.name + "`");
  }
  if (names.size() > kernels_named)
    kernels.push_back(text::count(names.size() - kernels_named) + " more");
  for (const diagnose::Family* family : diagnose::families())
    for (const diagnose::Rule* rule : family->rules) names.emplace_back(rule->id);
  for (const diagnose::Rule* rule : profile::rules()) names.emplace_back(rule->id);
  const auto meant = text::nearest(typed, names);
  throw text::BadInput("`" + typed + "` is neither a kernel of this trace nor a rule; " +
                       (meant             ? "did you mean `" + *meant + "`?"
                        : kernels.empty() ? "the run launched no kernel"
                                          : "it launched " + text::join_and(kernels)));
}

// The launched kernel of that name; failing that, the only one that differs in letter case alone.
std::optional<std::string> launched_kernel(const diagnose::Statistics& statistics,
                                           std::string_view typed) {
  std::vector<std::string> alike;
  for (const diagnose::KernelStatistics& kernel : statistics.kernels) {
    if (kernel.name == typed) return kernel.name;
    if (text::lower_case(kernel.name) == text::lower_case(typed)) alike.push_back(kernel.name);
  }
  return alike.size() == 1 ? std::optional(alike.front()) : std::nullopt;
}

// A kernel's profile needs each of its launches, so it takes memory for each call of the part.
diagnose::Analysis analyse_to_explain(const Arguments& arguments, const std::string& subject,
                                      Incomplete incomplete) {
  if (profile::find_rule(subject)) {
    model::Loader loader = open_whole(arguments.get("TRACE"), with_part(arguments));
    diagnose::Analysis analysis = analyse_trace(loader, incomplete);
    if (!analysis.diagnosis.windows || !launched_kernel(analysis.diagnosis.statistics, subject))
      return analysis;
  }
  diagnose::Analysis analysis{load_trace(arguments.get("TRACE"), with_part(arguments), incomplete)};
  analysis.diagnosis = diagnose::diagnose(analysis.model);
  return analysis;
}

int run_explain(const Arguments& arguments) {
  std::optional<model::Duration> value;
  if (arguments.has("--measured")) value = text::parse_duration(arguments.get("--measured"));
  const bool json = arguments.has("--json");
  const std::string subject(text::trim(arguments.get("SUBJECT")));
  const diagnose::Analysis analysis =
      analyse_to_explain(arguments, subject, json ? Incomplete::say_so : Incomplete::in_page);
  const model::Model& model = analysis.model;
  const diagnose::Diagnosis& diagnosis = analysis.diagnosis;
  report::Page page(stdout);
  if (!json) report::write_missing(page, model.run);

  if (const auto kernel = launched_kernel(diagnosis.statistics, subject);
      kernel && !subject.empty()) {
    const diagnose::KernelProfile profile =
        diagnose::profile_kernels(model, diagnosis, *kernel).at(0);
    const auto measured = value ? std::optional(match_measured(profile, *value)) : std::nullopt;
    if (json)
      fputs(report::kernel_json_text(model, diagnosis, profile, measured).c_str(), stdout);
    else
      report::write_kernel(page, model, diagnosis, profile, measured);
  } else if (const diagnose::Rule* rule = profile::find_rule(subject)) {
    if (value) throw text::BadInput("--measured needs a kernel, and `" + subject + "` is a rule");
    if (json)
      fputs(report::rule_json_text(model, diagnosis, *rule).c_str(), stdout);
    else
      report::write_rule(page, model, diagnosis, *rule);
  } else if (!subject.empty() &&
             std::count(model.kernel_names.begin(), model.kernel_names.end(), subject)) {
    throw text::BadInput("the program created the kernel `" + subject + "`, but never launched it");
  } else {
    refuse_subject(diagnosis.statistics, subject);
  }
  page.print();
  return success;
}

}  // namespace

Command explain_command() {
  return with_part_options(
      {"explain",
       "Show where a kernel's time goes, or every occurrence of a rule",
       "For a kernel: the life of a launch, the first against the steady ones, outliers, launch "
       "shapes, its transfers and a verdict. With --measured, also which interval your own "
       "number is, checked against the host's clock. For a rule: each occurrence, with its "
       "evidence and background.",
       {{"TRACE", "", "A trace from `clwhy run`"},
        {"SUBJECT", "", "A kernel's name or a rule's id"},
        {"--measured", "TIME", "A time that you measured for the kernel, such as 18ms"},
        {"--json", "", "Print JSON instead"}},
       {"clwhy explain app.clwhy blur", "clwhy explain app.clwhy blur --measured 18ms",
        "clwhy explain app.clwhy first-use-migration"},
       run_explain});
}

}  // namespace clwhy::cli
