#include "diagnose/rule.hpp"

#include <algorithm>

#include "text/words.hpp"

namespace clwhy::diagnose {

std::string_view name_of(Severity severity) {
  constexpr std::string_view names[] = {"note", "warning", "error"};
  return names[static_cast<size_t>(severity)];
}

std::string_view name_of(Confidence confidence) {
  constexpr std::string_view names[] = {"possible", "likely", "certain"};
  return names[static_cast<size_t>(confidence)];
}

std::string_view name_of(Remedy remedy) {
  constexpr std::string_view names[] = {
      "investigate", "correct-call", "order-commands", "flush",   "release",
      "edit-kernel", "change-sizes", "move-to-setup",  "overlap", "pin-memory",
      "batch",       "reuse",        "change-system",  "warm-up", "fix-timing"};
  static_assert(std::size(names) == static_cast<size_t>(Remedy::fix_timing) + 1);
  return names[static_cast<size_t>(remedy)];
}

std::string_view name_of(Relation relation) {
  constexpr std::string_view names[] = {"waited-for", "races", "idle-after", "depends-on", "chain"};
  return names[static_cast<size_t>(relation)];
}

const Rule& rule_of(const Finding& finding) {
  static const Rule blank;
  const Rule* rule = find_rule(finding.rule);
  return rule ? *rule : blank;
}

const Rule* find_rule(std::string_view id) {
  const std::string wanted = text::lower_case(id);
  for (const Family* family : families())
    for (const Rule* rule : family->rules)
      if (rule->id == wanted) return rule;
  return nullptr;
}

FindingGroups::Describe* FindingGroups::count(const Rule& rule, const Occurrence& occurrence,
                                              uint64_t cause) {
  const model::Call* call = occurrence.call ? &model_.calls[occurrence.call] : nullptr;
  const model::CommandId command = occurrence.command ? occurrence.command
                                   : call             ? call->command()
                                                      : model::CommandId();
  const model::Function* function = command ? model_.function_of(command) : nullptr;
  Key key{&rule, {}, 0, cause};
  if (call && !rule.anywhere) {
    // Without a line, as in Java, one address makes every call: tell them apart by other means.
    const model::Site& site = model_.sites[call->site];
    std::get<1>(key) = site.place;
    if (!site.shown.line)
      std::get<2>(key) =
          function ? trace::api_count + function->name_index : static_cast<size_t>(call->api);
  }
  const auto [found, added] = groups_.try_emplace(key);
  Group& group = found->second;
  Finding& finding = group.finding;
  finding.rule = rule.id;
  finding.count = added ? 1 : finding.count + 1;
  finding.cost += occurrence.cost;
  if (finding.occurrences.size() <
      (occurrence.cost.count() ? max_occurrences : max_free_occurrences))
    finding.occurrences.push_back(occurrence);
  auto& names = group.kernel_names;
  if (function && std::find(names.begin(), names.end(), function->name_index) == names.end())
    names.push_back(function->name_index);
  if (!added && occurrence.cost <= group.worst.cost) return nullptr;
  group.worst = occurrence;
  return &group.describe;
}

void FindingGroups::finish(std::vector<Finding>& findings) {
  const auto first = static_cast<ptrdiff_t>(findings.size());
  for (auto& [key, group] : groups_) {
    if (group.finding.count < std::get<const Rule*>(key)->min_count) continue;
    Finding& finding = findings.emplace_back(std::move(group.finding));
    finding.call = group.worst.call;
    for (const uint32_t name : group.kernel_names)
      finding.kernels.push_back(model_.kernel_names[name]);
    group.describe(finding, group.worst);
  }
  groups_.clear();
  // The map's order depends on where the rules lie in memory.
  std::stable_sort(findings.begin() + first, findings.end(),
                   [](const Finding& a, const Finding& b) {
                     return std::tie(a.call, a.rule) < std::tie(b.call, b.rule);
                   });
}

}  // namespace clwhy::diagnose
