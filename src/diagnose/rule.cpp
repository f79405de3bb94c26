#include "diagnose/rule.hpp"

#include <algorithm>

#include "text/units.hpp"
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

std::string_view summary_of(const Rule& rule) {
  return rule.background.substr(0, rule.background.find('\n'));
}

std::string full_text(const Rule& rule) {
  std::string whole(rule.background);
  const auto add = [&](std::string_view before, std::string_view part, std::string_view after) {
    if (!part.empty()) whole.append("\n\n").append(before).append(part).append(after);
  };
  add("How to fix it: ", rule.fix, "");
  add("What it cannot see: ", rule.limits, "");
  add("Its `evidence` in JSON: ", rule.evidence, "");
  add("Example, in clwhy's build folder: `", rule.example,
      "`. Append `-fixed` to run it with the fix.");
  return whole;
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

// No UTF-8 text has the byte that sets these off.
std::string count_in_words(std::string_view noun) { return "\xFFn" + std::string(noun) + "\xFF"; }

void settle_words(Finding& finding, model::Duration wall) {
  if (finding.count == 1 && !finding.headline_of_one.empty())
    finding.headline = finding.headline_of_one;
  for (std::string* words : {&finding.headline, &finding.explanation})
    for (size_t at = 0, end = 0; (at = words->find('\xFF', at)) != std::string::npos &&
                                 (end = words->find('\xFF', at + 1)) != std::string::npos;
         at++) {
      const std::string mark = words->substr(at + 1, end - at - 1);
      const std::string figure =
          mark == "t"   ? text::duration(finding.cost)
          : mark == "s" ? text::percent(1.0 * finding.cost / std::max(wall, model::Duration(1)))
          : mark == "n" ? text::count(finding.count)
          : mark.starts_with('n') ? text::count(finding.count, mark.substr(1))
                                  : "";
      if (!figure.empty()) words->replace(at, end + 1 - at, figure);
    }
}

bool falls_short(const model::Model& model, Finding& finding, model::Duration least_cost) {
  finding.least_cost = least_cost;
  return !model.run.is_window && finding.cost < least_cost;
}

// By the later of its call and its command, since only that part of the run has both in view.
bool FindingGroups::covers(const Occurrence& occurrence) const {
  model::CallId call =
      occurrence.command ? model_.commands[occurrence.command].call : model::CallId();
  if (!call || (occurrence.call && occurrence.call > call)) call = occurrence.call;
  return !call || model_.covers(call);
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
  if (!latest_ || latest_->first != key) latest_ = &*groups_.try_emplace(key).first;
  Group& group = latest_->second;
  const bool added = group.finding.rule.empty();
  Finding& finding = group.finding;
  finding.rule = rule.id;
  finding.count = added ? 1 : finding.count + 1;
  finding.cost += occurrence.cost;
  if (finding.occurrences.size() < (!occurrence.cost.count() ? max_free_occurrences
                                    : model_.run.is_window   ? max_occurrences_in_window
                                                             : max_occurrences))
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
    const auto& [rule, place, call, cause] = key;
    if (group.finding.count < rule->min_count && !model_.run.is_window) continue;
    Finding& finding = findings.emplace_back(std::move(group.finding));
    finding.call = group.worst.call;
    finding.key = {place.index(), call, cause};
    for (const uint32_t name : group.kernel_names)
      finding.kernels.push_back(model_.kernel_names[name]);
    group.describe(finding, group.worst);
    // The merge compares windows by their worst.
    const auto is_worst = [&](const Occurrence& each) { return each.call == finding.call; };
    if (model_.run.is_window && std::ranges::none_of(finding.occurrences, is_worst))
      finding.occurrences.push_back(group.worst);
  }
  latest_ = nullptr;
  groups_.clear();
  // The map's order depends on where the rules lie in memory.
  std::stable_sort(findings.begin() + first, findings.end(),
                   [](const Finding& a, const Finding& b) {
                     return std::tie(a.call, a.rule) < std::tie(b.call, b.rule);
                   });
}

}  // namespace clwhy::diagnose
