#include <fmt/core.h>

#include <algorithm>

#include "diagnose/profile/launches.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::profile {
namespace {

constexpr size_t outliers_kept = 5;

Duration time_of(const Graph& graph, CommandId id) {
  return graph.delay(id) + graph.schedule[id].run();
}

std::string differing_scalar(const Model& model, CommandId id, CommandId usual) {
  const auto own = model.arguments_of(id), others = model.arguments_of(usual);
  const Function& function = *model.function_of(id);
  for (size_t i = 0; i < std::min(own.size(), others.size()); i++)
    if (own[i].form == Argument::Form::scalar && own[i].size <= 8 && own[i] != others[i])
      return fmt::format("{} was {}, against {} in a usual launch", name_parameter(function, i),
                         describe_argument(model, function, i, own[i]),
                         describe_argument(model, function, i, others[i]));
  return "";
}

std::string cause_of(const Launches& launches, CommandId id, CommandId usual) {
  const Graph& graph = launches.graph;
  const Model& model = graph.model;
  const Duration compiling = launches.labels.compiling(id), touching = launches.labels.touching(id);
  if (compiling > touching) return "the driver compiled it first, for " + text::duration(compiling);
  if (touching > 0ns) return "it touched new memory, for about " + text::duration(touching);
  const bool is_first = model.shapes[model.commands[id].shape()].first == id;
  const Duration later = graph.delay(id) - graph.delay(usual);
  if (later > graph.schedule[id].run() - graph.schedule[usual].run())
    return fmt::format("{} started {} later than usual",
                       is_first ? "as the first of its shape, it" : "it", text::duration(later));
  if (const CommandId companion = launches.sharing.companion(id))
    return "it shared the device with " + describe_command(model, companion);
  if (std::string scalar = differing_scalar(model, id, usual); !scalar.empty()) return scalar;
  if (const auto share = launches.sharing.starved_share(id))
    return fmt::format("it got only {} of its cores", text::percent(*share));
  if (is_first) return "it was the first of its shape";
  const Device* device = model.device_of(id);
  return device && device->is_cpu ? "no cause in the trace; other programs may have had the cores"
                                  : "no cause in the trace";
}

}  // namespace

void find_outliers(const Launches& launches, KernelProfile& profile) {
  const Graph& graph = launches.graph;
  struct Candidate {
    Outlier outlier;
    CommandId usual;
  };
  std::vector<Candidate> worst;
  for (const ShapeLaunches& shape : launches.shapes) {
    if (!graph.schedule.measured(shape.steady.front())) continue;
    std::vector<std::pair<Duration, CommandId>> sample;
    for (const CommandId id : shape.steady) sample.emplace_back(time_of(graph, id), id);
    std::sort(sample.begin(), sample.end());
    const auto [usual, usual_launch] = sample[(sample.size() - 1) / 2];
    const Duration lower = sample[(sample.size() - 1) / 4].first,
                   upper = sample[(sample.size() - 1) * 3 / 4].first;
    const Duration fence = std::max({upper + 3 * (upper - lower), usual * 3 / 2, usual + 50us});
    for (const CommandId id : shape.all) {
      if (!graph.schedule.measured(id) || time_of(graph, id) <= fence) continue;
      profile.outlier_count++;
      const Outlier found{id, 0, time_of(graph, id), usual};
      const auto place = std::find_if(worst.begin(), worst.end(), [&](const Candidate& other) {
        return other.outlier.took - other.outlier.usual < found.took - found.usual;
      });
      worst.insert(place, {found, usual_launch});
      if (worst.size() > outliers_kept) worst.pop_back();
    }
  }
  for (Candidate& candidate : worst) {
    Outlier& outlier = candidate.outlier;
    outlier.number = std::upper_bound(launches.all.begin(), launches.all.end(), outlier.launch) -
                     launches.all.begin();
    outlier.cause = cause_of(launches, outlier.launch, candidate.usual);
    profile.outliers.push_back(std::move(outlier));
  }
}

}  // namespace clwhy::diagnose::profile
