#include "tune/launches.hpp"

#include <numeric>
#include <set>
#include <tuple>

namespace clwhy::tune {
namespace {

// What some launches have in common. A launch that changes this is one that a condition may fail.
struct LaunchSummary {
  kernel::Extent divisor{}, largest{};
  std::set<uint32_t> dimensions;
  bool has_other_local = false, has_other_offset = false;
  std::set<size_t> varying_arguments;
  std::map<size_t, uint64_t> largest_buffers;
  // For two arguments: whether they overlap, and whether they start together.
  std::set<std::tuple<uint32_t, uint32_t, bool, bool>> relations;

  void add(const kernel::Launch& launch, const kernel::Launch& first) {
    using Kind = kernel::Condition::Kind;
    for (size_t d = 0; d < divisor.size(); d++) {
      divisor[d] = std::gcd(divisor[d], launch.range.global[d]);
      largest[d] = std::max(largest[d], std::bit_ceil(launch.range.global[d]));
    }
    dimensions.insert(launch.range.dimensions);
    has_other_local |= launch.range.local != first.range.local;
    has_other_offset |= launch.range.offset != first.range.offset;
    for (uint32_t i = 0; i < launch.arguments.size(); i++) {
      const kernel::Launch::Argument& argument = launch.arguments[i];
      if (argument.value != first.arguments[i].value) varying_arguments.insert(i);
      largest_buffers[i] = std::max(largest_buffers[i], argument.size + argument.pointer);
      for (uint32_t j = 0; argument.memory && j < i; j++)
        relations.emplace(i, j, kernel::Condition{Kind::separate, {i, j}}.holds(launch),
                          kernel::Condition{Kind::same_memory, {i, j}}.holds(launch));
    }
  }
  bool operator==(const LaunchSummary&) const = default;
};

}  // namespace

std::vector<model::CommandId> launches_like(const experiment::Subject& subject) {
  const model::Model& model = subject.model;
  const std::string source = model.source_of(model.function_of(subject.launch)->program);
  std::map<const model::Function*, bool> is_alike;
  std::vector<model::CommandId> found;
  for (const model::CommandId id : model.commands.ids()) {
    const model::Function* function = model.function_of(id);
    if (!function || model.commands[id].kind != model::CommandKind::launch) continue;
    if (!is_alike.contains(function))
      is_alike[function] = function->name == subject.kernel && function->program &&
                           model.source_of(function->program) == source;
    if (is_alike[function] && model.arguments_of(id).size() == subject.arguments.size())
      found.push_back(id);
  }
  return found;
}

std::vector<kernel::Launch> telling_launches(const experiment::Subject& subject) {
  const model::Model& model = subject.model;
  std::vector<kernel::Launch> kept{launch_of(model, subject.launch)};
  LaunchSummary summary;
  summary.add(kept[0], kept[0]);
  std::set<std::pair<model::ShapeId, model::ArgumentsId>> seen;
  for (const model::CommandId id : launches_like(subject)) {
    if (!seen.emplace(model.commands[id].shape(), model.commands[id].arguments).second) continue;
    const LaunchSummary before = summary;
    kernel::Launch launch = launch_of(model, id);
    summary.add(launch, kept[0]);
    if (summary != before) kept.push_back(std::move(launch));
  }
  return kept;
}

}  // namespace clwhy::tune
