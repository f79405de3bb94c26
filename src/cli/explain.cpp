#include <algorithm>

#include "cli/command.hpp"
#include "cli/part.hpp"
#include "cli/summary.hpp"
#include "cli/suppressions.hpp"
#include "cli/whole_trace.hpp"
#include "os/paths.hpp"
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
  for (const diagnose::Rule* rule : profile::all_rules()) names.emplace_back(rule->id);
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
  analysis.diagnosis = diagnose_and_suppress(analysis.model);
  return analysis;
}

[[noreturn]] void refuse_rule(const std::string& typed) {
  if (os::is_regular_file(typed) || text::lower_case(typed).ends_with(".clwhy"))
    throw text::BadInput("name a kernel or a rule after the trace; `clwhy report " +
                         text::shell_word(typed) + "` lists those that it has");
  constexpr size_t shortest_part = 3;
  const std::string part = text::lower_case(typed);
  std::vector<std::string> ids, alike;
  for (const diagnose::Rule* rule : profile::all_rules()) {
    ids.emplace_back(rule->id);
    if (part.size() >= shortest_part && rule->id.find(part) != std::string_view::npos)
      alike.push_back(ids.back());
  }
  if (const auto meant = text::nearest(typed, ids); meant && alike.empty()) alike = {*meant};
  throw text::BadInput(
      "there is no rule `" + typed + "`; " +
      (alike.empty()
           ? "`clwhy explain` lists the rules, and `clwhy explain TRACE KERNEL` explains a kernel"
           : "did you mean `" + text::join(alike, "` or `") + "`?"));
}

// With no trace, the only word is a rule's id.
int explain_rules(const Arguments& arguments) {
  for (const char* option : {"--measured", "--from", "--to"})
    if (arguments.has(option))
      throw text::BadInput(
          option + std::string(" needs a trace and a kernel: `clwhy explain TRACE KERNEL`"));
  const std::string typed(text::trim(arguments.get("TRACE")));
  const diagnose::Rule* rule = profile::find_rule(typed);
  if (!rule && arguments.has("TRACE")) refuse_rule(typed);
  report::Page page(stdout);
  if (arguments.has("--json")) {
    fputs((rule ? report::rule_json_text(*rule) : report::rule_list_json_text()).c_str(), stdout);
  } else if (rule) {
    report::write_rule(page, *rule);
  } else {
    report::write_rule_list(page);
    page.blank();
    page.paragraph(
        "`clwhy explain RULE` describes one, and `clwhy explain TRACE KERNEL` a kernel's time.", "",
        report::Style::dim);
  }
  page.print();
  return success;
}

int run_explain(const Arguments& arguments) {
  if (!arguments.has("SUBJECT")) return explain_rules(arguments);
  if (const std::string first = arguments.get("TRACE");
      profile::find_rule(first) && os::is_regular_file(arguments.get("SUBJECT")) &&
      !os::is_regular_file(first))
    throw text::BadInput("the trace comes first: `clwhy explain " +
                         text::shell_word(arguments.get("SUBJECT")) + " " +
                         text::shell_word(first) + "`");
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
       "Say what a rule means, or where a kernel's time goes",
       "Given only a rule's id, it says what that finding means, how to fix it and what the rule "
       "cannot see. Given nothing, it lists the rules. With a trace, a rule also gets each of its "
       "occurrences, with the evidence. A kernel gets the life of a launch, the first against the "
       "steady ones, outliers, launch shapes, its transfers and a verdict. --measured says which "
       "interval your own number is, checked against the host's clock.",
       {{.names = "TRACE", .help = "A trace from `clwhy run`; a rule needs none", .optional = true},
        {.names = "SUBJECT", .help = "A kernel's name or a rule's id", .optional = true},
        {"--measured", "TIME", "A time that you measured for the kernel, such as 18ms"},
        {"--json", "", "Print JSON instead"}},
       {"clwhy explain first-use-migration", "clwhy explain app.clwhy first-use-migration",
        "clwhy explain app.clwhy blur", "clwhy explain app.clwhy blur --measured 18ms"},
       run_explain});
}

}  // namespace clwhy::cli
