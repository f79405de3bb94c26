#include <fmt/core.h>

#include "diagnose/rules/late/late.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::late {

const Rule low_parallelism{
    .id = "low-parallelism",
    .symptom = "A long launch has too few work-items to keep the device busy",
    .background =
        "A device is fast only by doing many things at once. A work-group runs on one compute "
        "unit, and one work-item of a GPU is far slower than a CPU's core. A launch of one "
        "work-item, such as clEnqueueTask makes, leaves nearly all of a GPU idle.",
    .fix =
        "Launch more work-items, for example by turning the kernel's outer loop into work-items.",
    .limits = "clwhy does not know whether the work is serial by nature, so it predicts no gain.",
    .example = "example-performance low-parallelism",
    .remedy = Remedy::change_sizes,
    .measure = CostInterval::start_to_end,
    .run_remark = "It has too few work-items to fill the device: see low-parallelism."};

namespace {

constexpr Duration shortest_long_launch = 500us, least_serial_time = 5ms;
constexpr uint64_t much_data_for_an_item = 1024, usual_lanes = 32;
// The launch uses at most this part of the device.
constexpr double idle_cpu = 0.5, idle_gpu = 0.125;

struct DeviceShare {
  uint64_t items = 0, groups = 0, units = 0;
  bool is_cpu = false;

  // Without a local size, the driver may spread the work-items as thinly as it likes.
  DeviceShare(const Model& model, const Shape& shape)
      : items(opencl::product(shape.size.global, shape.size.dimensions)),
        units(model.device(shape.device).properties.number(CL_DEVICE_MAX_COMPUTE_UNITS)),
        is_cpu(model.device(shape.device).is_cpu) {
    const opencl::WorkSize& size = shape.size;
    const uint64_t group = size.local ? opencl::product(*size.local, size.dimensions)
                           : is_cpu   ? 1
                                      : usual_lanes;
    groups = opencl::divide_up(items, std::max<uint64_t>(group, 1));
  }

  bool is_low() const {
    return items == 1 || (items && static_cast<double>(groups) <=
                                       (is_cpu ? idle_cpu : idle_gpu) * static_cast<double>(units));
  }
};

uint64_t largest_buffer(const Model& model, CommandId launch) {
  uint64_t largest = 0;
  for (const Argument& argument : model.arguments_of(launch))
    if (argument.object &&
        (argument.form == Argument::Form::memory || argument.form == Argument::Form::pointer))
      largest = std::max(largest, model.memory(argument.object).size);
  return largest;
}

bool reads_global_size(const Function& function) {
  return function.facts.features[kernel::Kernel::global_size].shown();
}

void describe_parallelism(const Model& model, Finding& finding, const Occurrence& worst) {
  const Shape& shape = model.shapes[model.commands[worst.command].shape()];
  const Function& function = model.functions[shape.function];
  const DeviceShare share(model, shape);
  finding.headline = fmt::format("`{}` ran in only {}, for {} in {}", function.name,
                                 share.items > usual_lanes && shape.size.local
                                     ? text::count(share.groups, "work-group")
                                     : text::count(share.items, "work-item"),
                                 cost_in_words, count_in_words("launch"));
  finding.explanation = fmt::format(
      "With {}, it can use {} of the device's {}{}. Its largest buffer has {}.",
      opencl::to_string(shape.size), text::count(std::min(share.groups, share.units)),
      text::count(share.units, "compute unit"), share.items == 1 ? ", and one lane of that" : "",
      text::bytes(largest_buffer(model, worst.command)));
  finding.remedy =
      reads_global_size(function)
          ? "launch more work-items, if the kernel shares its work out by the global size that it "
            "reads."
      : share.items >= share.units * usual_lanes
          ? "use smaller work-groups, so that every compute unit gets some."
          : "turn the kernel's outer loop into work-items, so that there are many for each compute "
            "unit.";
  finding.gain = "only an experiment can tell, and none if each step needs the one before.";
  finding.evidence = {{"work_items", static_cast<int64_t>(share.items)},
                      {"work_groups", static_cast<int64_t>(share.groups)},
                      {"compute_units", static_cast<int64_t>(share.units)}};
}

}  // namespace

void find_low_parallelism(const Graph& graph, std::vector<Finding>& findings) {
  const Model& model = graph.model;
  std::vector<bool> is_low(model.shapes.size());
  bool any = false;
  for (const ShapeId id : model.shapes.ids())
    if (const Shape& shape = model.shapes[id];
        shape.first && shape.device && DeviceShare(model, shape).is_low())
      any = is_low[id.index()] = true;
  if (!any) return;
  FindingGroups groups(model);
  for (const CommandId id : model.commands.ids()) {
    const Command& command = model.commands[id];
    if (command.kind != CommandKind::launch || !command.shape() || !is_low[command.shape().index()])
      continue;
    const opencl::WorkSize& size = model.shapes[command.shape()].size;
    const Duration run = graph.run_time(id).value_or(Duration());
    if (run < shortest_long_launch || (largest_buffer(model, id) / much_data_for_an_item <
                                           opencl::product(size.global, size.dimensions) &&
                                       !reads_global_size(*model.function_of(id))))
      continue;
    groups.add(
        low_parallelism, {command.call, id, {}, run},
        [&model](Finding& finding, const Occurrence& worst) {
          describe_parallelism(model, finding, worst);
        },
        model.function_of(id)->name_index);
  }
  groups.finish(findings);
  std::erase_if(findings, [&](Finding& it) {
    return it.rule == low_parallelism.id && falls_short(model, it, least_serial_time);
  });
}

}  // namespace clwhy::diagnose::late
