#include <fmt/core.h>

#include <algorithm>

#include "diagnose/rules/stall/stall.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::stall {
namespace {

constexpr Duration min_pageable_stall_on_cpu = 20ms;

void describe_pageable(Finding& finding, const Stall& stall) {
  const uint64_t bytes = stall.model.transfer_of(stall.command)->bytes();
  const bool waited = stall.earlier.last || stall.earlier.untimed;
  finding.explanation = fmt::format(
      "It is non-blocking, but its {} of host memory lie in no mapped buffer. The device cannot "
      "reach such pageable memory "
      "by itself, so the driver copies it inside the call{}.",
      text::bytes(bytes),
      waited
          ? fmt::format(", after waiting up to {} for earlier work", text::duration(stall.wait()))
          : "");
  finding.remedy =
      "use pinned memory: create a buffer with CL_MEM_ALLOC_HOST_PTR, map it once, and transfer "
      "from or to the mapped pointer.";
  finding.confidence = stall.own && !stall.on_cpu() ? Confidence::likely : Confidence::possible;
  finding.evidence.emplace_back("bytes", static_cast<int64_t>(bytes));
}

}  // namespace

const Rule pageable_transfer{
    .id = "pageable-transfer",
    .symptom = "A non-blocking transfer blocks, because its host memory is not pinned",
    .background =
        "A GPU can copy only from and to pinned host memory. Ordinary memory goes through a "
        "staging area of limited size, 32 MiB on NVIDIA. A larger transfer therefore holds the "
        "call until its turn has come and most of it is done, even though you asked it not to "
        "block.",
    .fix =
        "Create a buffer with CL_MEM_ALLOC_HOST_PTR, map it, and transfer from or to that pointer.",
    .limits =
        "Only mapped buffers and SVM are known to be pinned. Memory that another API has pinned "
        "looks ordinary.",
    .example = "example-stalls pageable",
    .remedy = Remedy::pin_memory,
    .measure = CostInterval::call,
    .part = Part::transfers};

bool find_pageable_transfer(const Stall& stall) {
  if (stall.is_brief() || !stall.command || !stall.should_be_instant() ||
      !has_transfer(stall.model.commands[stall.command].kind))
    return false;
  if (stall.is(CommandKind::map) || stall.is(CommandKind::unmap)) return false;
  const model::Transfer transfer = *stall.model.transfer_of(stall.command);
  const auto is_pageable = [](const model::Endpoint& side) {
    return side.offset && !side.memory && !side.pinned_by;
  };
  if (!is_pageable(transfer.src) && !is_pageable(transfer.dst)) return false;

  const Duration copy = slowest_copy(transfer.bytes());
  const bool ran_in_call = stall.own && stall.own->start < stall.call.end && stall.earlier.drained;
  const bool explained = stall.waited_for_device(copy) || stall.duration <= copy;
  const bool untimed =
      !stall.own && !stall.on_cpu() && copy >= noticeable && (stall.may_have_waited() || explained);
  // On a CPU device, any delay of the caller lets a transfer start, so more must fit.
  const bool fits = stall.on_cpu()
                        ? stall.waited_for_device(copy) && stall.slept() && copy >= noticeable &&
                              stall.duration >= min_pageable_stall_on_cpu
                        : explained;
  return ((ran_in_call && fits) || untimed) &&
         stall.report(pageable_transfer, stall.waiting(), describe_pageable);
}

}  // namespace clwhy::diagnose::stall
