#include <fmt/core.h>

#include <algorithm>

#include "diagnose/rules/stall/stall.hpp"
#include "model/describe.hpp"
#include "opencl/cl.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::diagnose::stall {
namespace {

constexpr uint64_t fastest_bytes_per_ns = 100;
constexpr size_t max_named_buffers = 3;

void describe_migration(Finding& finding, const Stall& stall, bool waited) {
  const std::vector<ObjectId> objects = first_used_host_objects(stall);
  std::vector<std::string> named;
  for (const ObjectId object : objects) named.push_back(describe_object(stall.model, object));
  finding.evidence.emplace_back("first_used", named);
  if (named.size() > max_named_buffers) {
    named.resize(2);
    named.push_back(text::count(objects.size() - 2, "other"));
  }
  finding.explanation = fmt::format("It was the first use of {}. ", text::join_and(named));
  if (waited) {
    finding.explanation +=
        fmt::format("The driver waits for all running work before it uploads such a buffer: {}.",
                    stall.describe_wait());
    finding.remedy =
        "create the buffer empty and fill it with a non-blocking write, or migrate it during "
        "set-up, while the device is idle.";
  } else {
    finding.explanation +=
        "The driver put off uploading it until this call, and no earlier work held it up.";
    finding.remedy =
        "upload it during set-up with clEnqueueMigrateMemObjects, or from pinned memory with a "
        "non-blocking write.";
    finding.severity = Severity::note;
  }
  // This driver stamps the command only once the upload is over.
  const bool stamped_late = stall.own && stall.own->stages_known &&
                            stall.own->queued > stall.call.begin + stall.duration / 2;
  finding.evidence.emplace_back("queued_after_stall", stamped_late);
  finding.confidence = waited && stall.earlier.untimed ? Confidence::possible
                       : waited && stamped_late        ? Confidence::certain
                                                       : Confidence::likely;
}

}  // namespace

const Rule first_use_migration{
    .id = "first-use-migration",
    .symptom = "An enqueue waits while the driver uploads a buffer made from host memory",
    .background =
        "A buffer created with CL_MEM_COPY_HOST_PTR or CL_MEM_USE_HOST_PTR need not reach the "
        "device until a command uses it. NVIDIA's driver uploads it inside that command's enqueue, "
        "and first waits for all running work on every queue, however small the buffer is. So one "
        "enqueue takes as long as the kernels before it, and the others are instant.",
    .fix =
        "Create the buffer empty and fill it with a non-blocking write, or call "
        "clEnqueueMigrateMemObjects during set-up. Migrating it while the device is busy stalls "
        "just the same.",
    .limits =
        "With `--timing=off` the wait for the device cannot be seen, and the finding is only "
        "`possible`.",
    .example = "example-stalls five-kernels",
    .remedy = Remedy::move_to_setup,
    .measure = CostInterval::call,
    .part = Part::transfers};

std::vector<ObjectId> first_used_host_objects(const Stall& stall) {
  std::vector<ObjectId> objects;
  if (!stall.command) return objects;
  stall.model.for_each_memory(stall.command, [&](ObjectId used) {
    const ObjectId root = stall.model.root_of(used);
    const model::Memory& memory = stall.model.memory(root);
    if (memory.first_use == stall.command && stall.model.objects[root].created &&
        memory.flags & (CL_MEM_COPY_HOST_PTR | CL_MEM_USE_HOST_PTR) &&
        std::find(objects.begin(), objects.end(), root) == objects.end())
      objects.push_back(root);
  });
  return objects;
}

bool find_first_use_migration(const Stall& stall) {
  uint64_t bytes = 0;
  for (const ObjectId object : first_used_host_objects(stall))
    bytes += stall.model.memory(object).size;
  if (!bytes || stall.is_brief()) return false;
  const bool waited = stall.waited_for_device(slowest_copy(bytes)) ||
                      (stall.may_have_waited() && stall.should_be_instant());
  const bool uploaded = stall.should_be_instant() && !stall.on_cpu() &&
                        stall.duration >= Duration(bytes / fastest_bytes_per_ns) &&
                        stall.duration <= slowest_copy(bytes);
  if (!waited && !uploaded) return false;
  // A migration on an idle device is the remedy itself, and takes as long as the upload must.
  if (!waited && stall.is(CommandKind::migrate)) return true;
  // The upload must happen somewhere, so only the wait is lost time.
  Occurrence occurrence = stall.waiting();
  if (waited && stall.duration - stall.wait() > noticeable) occurrence.cost = stall.wait();
  return stall.report(first_use_migration, occurrence,
                      [waited](Finding& finding, const Stall& worst) {
                        describe_migration(finding, worst, waited);
                      });
}

}  // namespace clwhy::diagnose::stall
