#include <fmt/core.h>

#include <algorithm>

#include "diagnose/rules/stall/stall.hpp"
#include "model/describe.hpp"
#include "opencl/cl.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::stall {
namespace {

// Drivers reserve some private memory from the start, and report small amounts for any kernel.
constexpr uint64_t min_private_bytes = 256, nominal_private_bytes = 1024;
// Allocating a reserve of gigabytes takes milliseconds.
constexpr Duration max_reserve_time = 20ms;

struct Growth {
  uint64_t needs = 0, before = 0;
};

// What the launch needs for each work-item, and the most that any earlier one on its device did.
Growth private_growth(const Stall& stall) {
  const Model& model = stall.model;
  const auto needs_of = [&](const model::Shape& shape) {
    const auto* value =
        model.work_group_value(shape.function, shape.device, CL_KERNEL_PRIVATE_MEM_SIZE);
    return value ? value->number : 0;
  };
  const auto context_of = [&](CommandId id) {
    return model.objects[model.commands[id].queue].context;
  };
  const model::Shape& own = model.shapes[model.commands[stall.command].shape()];
  if (own.first != stall.command || needs_of(own) < min_private_bytes) return {};
  Growth growth{needs_of(own)};
  for (const model::Shape& shape : model.shapes)
    if (shape.first < stall.command && shape.device == own.device &&
        context_of(shape.first) == context_of(stall.command))
      growth.before = std::max(growth.before, needs_of(shape));
  return growth;
}

bool stamped_before_stall(const Stall& stall) {
  return stall.own && stall.own->stages_known &&
         stall.own->queued < stall.call.begin + stall.duration / 2;
}

void describe_growth(Finding& finding, const Stall& stall) {
  const Growth growth = private_growth(stall);
  const bool waited = stall.earlier.last || stall.earlier.untimed;
  finding.explanation = fmt::format(
      "{} needs {} of private memory for each work-item, and no earlier kernel needed more than "
      "{}. The driver enlarges "
      "its reserve inside the enqueue{}.",
      describe_command(stall.model, stall.command), text::bytes(growth.needs),
      text::bytes(growth.before),
      waited ? ", once all running work has ended: " + stall.describe_wait() : "");
  finding.remedy =
      "launch this kernel once during set-up, while the device is idle, or make its private arrays "
      "smaller.";
  finding.confidence = !stall.earlier.last || stall.earlier.untimed ? Confidence::possible
                       : stamped_before_stall(stall)                ? Confidence::certain
                                                                    : Confidence::likely;
  if (!waited) finding.severity = Severity::note;
  finding.evidence.emplace_back("private_bytes", static_cast<int64_t>(growth.needs));
  finding.evidence.emplace_back("earlier_private_bytes", static_cast<int64_t>(growth.before));
}

}  // namespace

const Rule private_memory_growth{
    .id = "private-memory-growth",
    .symptom = "An enqueue waits while the driver enlarges its reserve of private memory",
    .background =
        "A GPU keeps large private arrays in device memory, reserved for every work-item that can "
        "run at once. When a kernel needs more than any before it, NVIDIA's driver waits for the "
        "device to go idle and then enlarges the reserve, inside the enqueue. Later launches of "
        "that kernel are instant.",
    .fix = "Launch the kernel once during set-up, or make its private arrays smaller.",
    .limits =
        "It relies on the CL_KERNEL_PRIVATE_MEM_SIZE that the driver reports. With `--timing=off` "
        "the wait for the device cannot be seen, and the finding is only `possible`.",
    .example = "example-stalls private-memory",
    .remedy = Remedy::move_to_setup,
    .measure = CostInterval::call,
    .part = Part::allocation};

bool find_private_memory_growth(const Stall& stall) {
  if (stall.is_brief() || !stall.is(CommandKind::launch) || !stall.device) return false;
  const Growth growth = private_growth(stall);
  if (growth.needs <= growth.before) return false;
  // CPU runtimes report one nominal size for all small kernels, so the first is no new high.
  if (stall.on_cpu() && !growth.before && growth.needs <= nominal_private_bytes) return false;
  if (!first_used_host_objects(stall).empty() && !stamped_before_stall(stall)) return false;

  const bool waited = stall.waited_for_device(max_reserve_time) || stall.may_have_waited();
  const bool allocated = !stall.on_cpu() && !stall.earlier.last &&
                         stall.duration <= max_reserve_time && growth.needs > nominal_private_bytes;
  if (!waited && !allocated) return false;
  // A first launch on an idle device is the remedy itself, so it is named only if it is costly.
  if (!waited && stall.duration < max_reserve_time / 2) return true;
  return stall.report(private_memory_growth, stall.waiting(), describe_growth);
}

}  // namespace clwhy::diagnose::stall
