#include <fmt/core.h>

#include "diagnose/rules/late/late.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::diagnose::late {

const Rule awkward_work_size{
    .id = "awkward-work-size",
    .symptom = "A launch's sizes allow only tiny or narrow work-groups",
    .background =
        "When you leave the local size to the driver, it must pick one that divides the global "
        "size. A prime global size leaves it only 1, so each work-item becomes a work-group. A GPU "
        "then uses one lane in 32 or 64, a CPU cannot vectorize, and the launch runs many times "
        "slower than one of the next size. A tiny local size of your own has the same effect, and "
        "so does a row length without a good divisor.",
    .fix =
        "Round the global size up to a multiple of a good local size, and have the kernel skip the "
        "extra work-items. The finding gives the sizes.",
    .limits = "It judges the sizes alone, so it predicts no gain. `clwhy tune` measures that.",
    .example = "example-performance awkward-work-size",
    .remedy = Remedy::change_sizes,
    .measure = CostInterval::start_to_end,
    .run_remark =
        "Its sizes allow only tiny work-groups, which is likely most of that: see "
        "awkward-work-size."};

namespace {

constexpr uint64_t many_items = 16384, largest_tiny_group = 4, min_lanes_per_item = 8;
// A work-item that takes longer loops over a block of its own: a good work-group for a CPU.
constexpr Duration longest_trifle = 50ns;

struct SizeProblem {
  std::string problem, remedy;
};

std::optional<SizeProblem> problem_of(const Graph& graph, const Shape& shape) {
  const Model& model = graph.model;

  const opencl::WorkSize& size = shape.size;
  const uint64_t group = size.local ? opencl::product(*size.local, size.dimensions) : 1;
  if (!group || group > largest_tiny_group) return std::nullopt;
  const opencl::Limits limits = model.limits(shape.function, shape.device);
  if (const auto awkward = opencl::awkward_size(size, limits))
    return SizeProblem{awkward->problem, awkward->remedy};
  const uint64_t lanes = limits.kernel.preferred_multiple;
  const uint64_t items = opencl::product(size.global, size.dimensions);
  if (!size.local || limits.kernel.required_local[0] || items < many_items) return std::nullopt;
  if (model.device(shape.device).is_cpu) {
    if (graph.run_time(shape.first).value_or(Duration::max()) /
            static_cast<int64_t>(std::min<uint64_t>(items / group, INT64_MAX)) >
        longest_trifle)
      return std::nullopt;
    return SizeProblem{fmt::format("a work-group has only {}, so the device spends its time on "
                                   "starting groups, and cannot vectorise",
                                   text::count(group, "short work-item")),
                       "use a local size of 64 or more"};
  }
  if (lanes < min_lanes_per_item * group) return std::nullopt;
  return SizeProblem{fmt::format("a work-group has only {}, but the device runs {} at a time",
                                 text::count(group, "work-item"), lanes),
                     fmt::format("use a local size that is a multiple of {}", lanes)};
}

void describe_size(const Graph& graph, Finding& finding, const Occurrence& worst) {
  const Model& model = graph.model;
  const Shape& shape = model.shapes[model.commands[worst.command].shape()];
  const SizeProblem found = problem_of(graph, shape).value_or(SizeProblem());
  const std::string& kernel = model.functions[shape.function].name;
  finding.headline = fmt::format("`{}` ran in {} work-groups, for {} in {}", kernel,
                                 shape.size.dimensions > 1 && !shape.size.local ? "narrow" : "tiny",
                                 cost_in_words, count_in_words("launch"));
  finding.explanation = text::capitalized(found.problem) + ".";
  finding.remedy = found.remedy + ".";
  finding.gain = fmt::format(
      "only an experiment can tell: record with --capture, then try `clwhy tune TRACE {}`.",
      kernel);
  finding.evidence = {{"work_size", opencl::to_string(shape.size)}};
}

}  // namespace

void find_awkward_work_sizes(const Graph& graph, std::vector<Finding>& findings) {
  FindingGroups groups(graph.model);
  const Model& model = graph.model;
  std::vector<bool> awkward(model.shapes.size());
  bool any = false;
  for (const ShapeId id : model.shapes.ids()) {
    const Shape& shape = model.shapes[id];
    if (shape.first && shape.device && problem_of(graph, shape)) any = awkward[id.index()] = true;
  }
  if (!any) return;
  for (const CommandId id : model.commands.ids()) {
    const Command& command = model.commands[id];
    if (command.kind != CommandKind::launch || !command.shape() ||
        !awkward[command.shape().index()])
      continue;
    groups.add(
        awkward_work_size, {command.call, id, {}, graph.schedule[id].run()},
        [&graph](Finding& finding, const Occurrence& worst) {
          describe_size(graph, finding, worst);
        },
        model.function_of(id)->name_index);
  }
  groups.finish(findings);
}

}  // namespace clwhy::diagnose::late
