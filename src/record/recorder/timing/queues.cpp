#include "record/recorder/timing/queues.hpp"

#include "record/recorder/properties/query.hpp"
#include "record/recorder/timing/watcher.hpp"

namespace clwhy::recorder {
namespace {

// Released queues are remembered until there are this many records.
constexpr size_t queues_before_reuse = 256;

SpinLock queues_lock;
Queue queue_records[4096];
std::atomic<size_t> queues_used{0};
size_t next_queue_to_reuse;

bool is_spare(const Queue& queue) { return queue.references <= 0 && queue.backlog() == 0; }

Queue* find_spare_queue() {
  const size_t used = queues_used;
  for (Queue& queue : all_queues())
    if (!queue.handle && is_spare(queue)) return &queue;
  for (size_t tried = 0; used >= queues_before_reuse && tried < used; tried++)
    if (Queue& queue = queue_records[next_queue_to_reuse++ % used]; is_spare(queue)) return &queue;
  return used < std::size(queue_records) ? &queue_records[queues_used++] : nullptr;
}

}  // namespace

Queue* reserve_queue() {
  const Locked locked(queues_lock);
  Queue* queue = find_spare_queue();
  if (!queue) return nullptr;
  queue->handle = nullptr;
  queue->references = 1;
  queue->hides_profiling = false;
  queue->has_replaced_properties = false;
  return queue;
}

void open_queue(Queue& queue, const Library& library, cl_command_queue handle) {
  if (!handle) {
    queue.references = 0;
    return;
  }
  const Query about(library, Api::clGetCommandQueueInfo, handle);
  const auto properties = about.get<cl_command_queue_properties>(CL_QUEUE_PROPERTIES);
  queue.library = &library;
  queue.is_profiling = properties & CL_QUEUE_PROFILING_ENABLE;
  queue.is_out_of_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  queue.device = about.get<cl_device_id>(CL_QUEUE_DEVICE);
  const DriverTraits traits = traits_of(library, queue.device);
  queue.status_is_passive = traits.status_is_passive;
  queue.events_fill_queue = traits.events_fill_queue;
  queue.may_switch = traits.switches_profiling && queue.hides_profiling &&
                     settings().timing == trace::process::Timing::automatic;
  queue.is_switched_off = false;
  queue.switcher = nullptr;
  if (queue.is_profiling && settings().timing != trace::process::Timing::off) start_watcher();

  const Locked locked(queues_lock);
  if (Queue* former = search_queues(handle)) {
    former->handle = nullptr;
    former->references = 0;
  }
  queue.handle = handle;
}

Queue* search_queues(cl_command_queue handle) {
  for (Queue& queue : all_queues())
    if (handle && queue.handle == handle) return &queue;
  return nullptr;
}

QueueRange all_queues() { return {queue_records, queue_records + queues_used}; }

void reset_queues_after_fork() {
  queues_lock.unlock();
  for (Queue& queue : all_queues()) {
    queue.arrivals_lock.unlock();
    queue.claim.unlock();
    queue.switch_lock.unlock();
    queue.is_watched = false;
    queue.arrivals = queue.outstanding = {};
    queue.spares = nullptr;
    queue.spare_count = 0;
    queue.retired = static_cast<uint64_t>(queue.enqueued);
  }
}

}  // namespace clwhy::recorder
