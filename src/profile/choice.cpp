#include "profile/choice.hpp"

#include <algorithm>

#include "diagnose/rule.hpp"

namespace clwhy::profile {

std::vector<std::string> hot_kernels(const diagnose::Statistics& statistics) {
  constexpr double enough = 0.9, too_little = 0.05;
  constexpr size_t most_kernels = 5;
  model::Duration all{}, taken{};
  for (const diagnose::KernelStatistics& kernel : statistics.kernels) all += kernel.estimated_total;
  std::vector<std::string> names;
  for (const diagnose::KernelStatistics& kernel : statistics.kernels) {
    if (names.size() == most_kernels || taken > diagnose::scaled(all, enough) ||
        (!names.empty() && kernel.estimated_total < diagnose::scaled(all, too_little)))
      break;
    names.push_back(kernel.name);
    taken += kernel.estimated_total;
  }
  return names;
}

std::optional<uint64_t> typical_launch(const model::Model& model, const std::string& kernel) {
  constexpr double alike = 0.7;
  struct Timed {
    uint64_t number;
    model::Duration time;
  };
  std::vector<Timed> launches;
  uint64_t number = 0;
  model::Duration left{};
  for (const model::CommandId id : model.commands.ids()) {
    const model::Function* function = model.function_of(id);
    if (!function || function->name != kernel) continue;
    number++;
    if (const auto time = model.run_time(id);
        time && model.commands[id].kind == model::CommandKind::launch) {
      launches.push_back({number, *time});
      left += *time / 2;
    }
  }
  std::vector<Timed> by_time = launches;
  std::ranges::sort(by_time, {}, &Timed::time);
  const auto middle = std::ranges::find_if(
      by_time, [&](const Timed& it) { return (left -= it.time).count() <= 0; });
  if (middle == by_time.end()) return std::nullopt;
  return std::ranges::find_if(launches,
                              [&](const Timed& it) {
                                return it.time >= diagnose::scaled(middle->time, alike) &&
                                       diagnose::scaled(it.time, alike) <= middle->time;
                              })
      ->number;
}

}  // namespace clwhy::profile
