#include "diagnose/diagnosis.hpp"

#include <future>

#include "diagnose/accounting/critical_path.hpp"
#include "diagnose/rule.hpp"
#include "diagnose/what_if/savings.hpp"

namespace clwhy::diagnose {

// Each is defined in its folder of rules/.
extern const Family stall_family, late_family, waste_family, timing_family, wrong_family,
    kernel_family;

std::span<const Family* const> families() {
  static constexpr const Family* all[] = {
      &stall_family, &late_family, &waste_family, &timing_family, &wrong_family, &kernel_family,
  };
  return all;
}

Diagnosis diagnose(const model::Model& model) {
  Diagnosis diagnosis;
  std::vector<Finding>& findings = diagnosis.findings;
  // Each window has a core of its own.
  const std::launch policy =
      model.run.is_window ? std::launch::deferred : std::launch::async | std::launch::deferred;
  // Mistakes have no bearing on the accounting, so a second core can look for them meanwhile.
  auto mistakes = std::async(policy, [&model] {
    std::vector<Finding> found;
    wrong_family.find(model, found);
    kernel_family.find(model, found);
    return found;
  });
  // Before the schedule exists, so that the memory of the two does not add up.
  for (const Family* family : families())
    if (family->find && family != &wrong_family && family != &kernel_family)
      family->find(model, findings);
  constexpr size_t many_commands = 4'000'000;
  if (model.commands.size() > many_commands) mistakes.wait();
  diagnosis.schedule = schedule_commands(model);
  auto statistics =
      std::async(policy, [&] { return compute_statistics(model, diagnosis.schedule.clocks); });
  const Graph graph(model, diagnosis.schedule);
  for (const Family* family : families())
    if (family->find_in_graph) family->find_in_graph(graph, findings);

  // The findings say what a stalled call waited for, and what a late start went on.
  const Labels labels(model, findings);
  for (const Family* family : families())
    for (const Rule* rule : family->rules)
      if (rule->review) rule->review(graph, labels, findings);
  auto device_use = std::async(policy, [&] { return measure_device_use(graph, labels); });
  const Links links(graph, findings);
  diagnosis.accounting = follow_critical_path(graph, links, labels);
  diagnosis.accounting.devices = device_use.get();
  diagnosis.statistics = statistics.get();
  // The times of a checked run are not the program's.
  if (model.checks.asked) findings.clear();
  for (Finding& mistake : mistakes.get()) findings.push_back(std::move(mistake));
  predict_savings(graph, links, diagnosis.accounting, findings);
  if (!model.run.is_window) conclude(diagnosis);
  return diagnosis;
}

void conclude(Diagnosis& diagnosis) {
  for (Finding& finding : diagnosis.findings) {
    settle_words(finding, diagnosis.accounting.wall);
    word_gain(diagnosis.accounting, finding);
  }
  rank_findings(diagnosis.accounting, diagnosis.findings);
}

}  // namespace clwhy::diagnose
