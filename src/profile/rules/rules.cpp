#include "profile/rules/rules.hpp"

#include <set>

#include <algorithm>
#include "profile/profile.hpp"
#include "text/words.hpp"

namespace clwhy::profile {

std::span<const Rule* const> rules() {
#define CLWHY_RULE_ADDRESS(name) &(name),
  static constexpr const Rule* all[] = {CLWHY_PROFILE_RULES(CLWHY_RULE_ADDRESS)};
  return all;
}

std::vector<const Rule*> all_rules() {
  std::vector<const Rule*> all;
  for (const diagnose::Family* family : diagnose::families())
    all.insert(all.end(), family->rules.begin(), family->rules.end());
  all.insert(all.end(), rules().begin(), rules().end());
  return all;
}

const Rule* find_rule(std::string_view id) {
  std::string wanted = text::lower_case(id);
  for (char& c : wanted)
    if (c == '_' || c == ' ') c = '-';
  const auto found = std::ranges::find(rules(), wanted, &Rule::id);
  return found != rules().end() ? *found : diagnose::find_rule(wanted);
}

std::vector<Suspicion> suspect(const Measures& measures) {
  std::vector<Suspicion> suspicions;
#define CLWHY_SUSPECT(name) suspect_##name(measures, suspicions);
  CLWHY_PROFILE_RULES(CLWHY_SUSPECT)
  constexpr double worth_a_try = 1.03;
  std::erase_if(suspicions, [](const Suspicion& it) { return it.estimate < worth_a_try; });
  std::ranges::stable_sort(suspicions, std::greater(), &Suspicion::estimate);
  return suspicions;
}

void Culprits::add(size_t access, double its_cost) {
  accesses.insert(its_cost > worst_ ? accesses.begin() : accesses.end(), access);
  worst_ = std::max(worst_, its_cost);
  cost += its_cost;
}

Suspicion Culprits::suspicion(const Measures& measures, const Rule& rule) const {
  const Outline::Access& first = measures.outline.accesses[accesses[0]];
  return {.rule = &rule,
          .line = first.line,
          .column = first.column,
          .estimate = measures.gain_without(cost),
          .is_on_one_line = std::ranges::all_of(
              accesses, [&](size_t i) { return measures.outline.accesses[i].line == first.line; })};
}

std::vector<uint32_t> Culprits::objects(const Measures& measures) const {
  std::vector<uint32_t> all;
  for (const size_t i : accesses)
    if (const uint32_t object = measures.outline.accesses[i].object;
        !std::ranges::count(all, object))
      all.push_back(object);
  return all;
}

std::string Culprits::names(const Measures& measures) const {
  std::vector<std::string> all;
  for (const uint32_t object : objects(measures))
    all.push_back("`" + measures.outline.objects[object].name + "`");
  return text::join_and(all);
}

std::string Culprits::others(const Measures& measures) const {
  constexpr size_t most_named = 3;
  const auto describe = [&](size_t i) {
    const Outline::Access& access = measures.outline.accesses[i];
    return fmt::format("{} (line {})", quoted(access), measures.lines[access.line].line);
  };
  std::set<std::string> seen{describe(accesses[0])};
  std::vector<std::string> all;
  for (const size_t i : accesses)
    if (seen.insert(describe(i)).second && all.size() < most_named) all.push_back(describe(i));
  if (seen.size() - 1 > all.size())
    all.push_back(fmt::format("{} more", seen.size() - 1 - all.size()));
  return all.empty() ? "" : fmt::format(" The same goes for {}.", text::join_and(all));
}

std::string quoted(const Outline::Access& access) {
  constexpr size_t longest = 60;
  const std::string& words = access.expression;
  return "`" + (words.size() > longest ? words.substr(0, longest) + "..." : words) + "`";
}

std::optional<opencl::WorkSize> regrouped(const Measures& measures, uint64_t items) {
  const Subject& subject = measures.subject;
  const model::Shape& shape = subject.model.shapes[subject.model.commands[subject.launch].shape()];
  if (measures.outline.sees_groups ||
      subject.model.limits(shape.function, shape.device).kernel.required_local[0])
    return std::nullopt;
  opencl::WorkSize size = subject.size;
  size.local = {1, 1, 1};
  for (unsigned axis = 0; axis < std::min(size.dimensions, 2U); axis++)
    items /= (*size.local)[axis] = opencl::largest_divisor(size.global[axis], items);
  return *size.local != measures.counts.local ? std::optional(size) : std::nullopt;
}

}  // namespace clwhy::profile
