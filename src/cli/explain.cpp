#include "cli/command.hpp"
#include "cli/summary.hpp"
#include "report/findings.hpp"
#include "report/summary.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::cli {
namespace {

[[noreturn]] void refuse_subject(const std::string& typed) {
  std::vector<std::string> names;
  for (const diagnose::Family* family : diagnose::families())
    for (const diagnose::Rule* rule : family->rules) names.emplace_back(rule->id);
  const auto meant = text::nearest(typed, names);
  throw text::BadInput("there is no rule `" + typed + "`" +
                       (meant ? "; did you mean `" + *meant + "`?" : ""));
}

int run_explain(const Arguments& arguments) {
  const model::Model model = load_trace(arguments.get("TRACE"));
  const diagnose::Rule* rule = diagnose::find_rule(arguments.get("SUBJECT"));
  if (!rule) refuse_subject(arguments.get("SUBJECT"));
  const diagnose::Diagnosis diagnosis = diagnose::diagnose(model);
  if (arguments.has("--json")) {
    fputs(report::rule_json_text(model, diagnosis, *rule).c_str(), stdout);
    return success;
  }
  report::Page page(stdout);
  report::write_missing(page, model.run);
  report::write_rule(page, model, diagnosis, *rule);
  page.print();
  return success;
}

}  // namespace

Command explain_command() {
  return {"explain",
          "Give every occurrence of a rule, with its evidence and background",
          "",
          {{"TRACE", "", "A trace from `clwhy run`"},
           {"SUBJECT", "", "A rule's id"},
           {"--json", "", "Print JSON instead"}},
          {"clwhy explain app.clwhy first-use-migration"},
          run_explain};
}

}  // namespace clwhy::cli
