#include "record/recorder/timing/timing.hpp"

#include "record/recorder/properties/describe.hpp"
#include "record/recorder/properties/query.hpp"
#include "record/recorder/support/own_work.hpp"
#include "record/recorder/timing/harvest.hpp"
#include "record/recorder/timing/profiling_flag.hpp"
#include "record/recorder/timing/shapes.hpp"

namespace clwhy::recorder {
namespace {

using trace::process::Timing;

// A program that never waits still has its stamps read, and its events freed, this often.
constexpr uint64_t poll_after_commands = 256, poll_after_ns = 2'000'000;

uint64_t take_ticket(ThreadTiming& thread) {
  constexpr uint64_t block = 1024;
  static Relaxed<uint64_t> handed_out;
  if (thread.next_ticket == thread.last_ticket) {
    thread.last_ticket = handed_out.add(block);
    thread.next_ticket = thread.last_ticket - block;
  }
  return ++thread.next_ticket;
}

// A command buffer may be enqueued without naming the queue that it was made for.
HintTable<256> command_buffer_queues;

Queue* queue_of_command(const Call& call) {
  ThreadTiming& thread = call.thread->timing;
  if (call.api() != Api::clEnqueueCommandBufferKHR)
    return find_queue(thread, call.argument<cl_command_queue>(0));
  const auto* queues = call.argument<const cl_command_queue*>(1);
  if (call.given[0] && call.can_read_list(queues, sizeof *queues))
    return find_queue(thread, *queues);
  const uint16_t number = command_buffer_queues.get(call.given[2]);
  return number ? all_queues().begin() + number - 1 : nullptr;
}

void note_command_buffer(const Call& call) {
  if (Queue* queue = find_queue(call.thread->timing, *call.argument<const cl_command_queue*>(1)))
    command_buffer_queues.set(call.result, static_cast<uint16_t>(queue - all_queues().begin() + 1));
}

// Where events take room in the driver's queue, few of ours are outstanding: past the first limit
// commands are sampled, and past the second none is timed.
bool has_room_for_event(const Call& call, Queue& queue) {
  constexpr uint64_t all_timed = 32, most_timed = 48, sampling_interval = 64;
  if (!queue.events_fill_queue || queue.backlog() < all_timed) return true;
  const bool is_sample = queue.crowded_commands.add(1) % sampling_interval == 0;
  if (is_sample || call.thread->evidence.latest() > queue.polled_at + ns_to_ticks(poll_after_ns))
    harvest(queue, Harvest::quick);
  return queue.backlog() < (is_sample ? most_timed : all_timed);
}

bool is_blocking(const Call& call) {
  return call.layout->blocking != no_parameter && call.given[call.layout->blocking];
}

void note_flush(Queue* queue) {
  if (queue) queue->flushed = static_cast<uint64_t>(queue->enqueued);
}

cl_event event_of(const Call& call) {
  return *from_word<const cl_event*>(call.forwarded[call.layout->event]);
}

// A wait on one queue also ends the commands on others that it depended on.
void harvest_recent_queues(const Call& call) {
  for (Queue* queue : call.thread->timing.recent_queues)
    if (queue) harvest(*queue, Harvest::quick);
}

void harvest_all_queues() {
  for (Queue& queue : all_queues()) harvest(queue, Harvest::thorough);
}

[[gnu::cold]] void adopt_queue(const Call& call) {
  if (call.layout->fields[0].type != Type::queue || !call.given[0]) return;
  const OwnWork work("asking the driver about its objects");
  Queue* queue = reserve_queue();
  if (!queue) return;
  open_queue(*queue, *call.library, call.argument<cl_command_queue>(0));
  if (call.recorded) describe_queue({*call.library, *call.stream}, queue->handle);
}

// Keeps the last few queues among the thread's recent ones, which are harvested after the wait.
void note_awaited_events(const Call& call) {
  const auto count = call.argument<cl_uint>(0);
  const auto* events = call.argument<const cl_event*>(1);
  if (count > 1 << 20 || !call.can_read_list(events, count * sizeof *events)) return;
  for (cl_uint i = 0; i < count; i++)
    if (const Queue* queue = note_event_awaited(events[i]))
      find_queue(call.thread->timing, queue->handle);
}

bool asks_for_reference_count(const Call& call) {
  switch (call.api()) {
    case Api::clGetContextInfo: return call.given[1] == CL_CONTEXT_REFERENCE_COUNT;
    case Api::clGetCommandQueueInfo: return call.given[1] == CL_QUEUE_REFERENCE_COUNT;
    case Api::clGetMemObjectInfo: return call.given[1] == CL_MEM_REFERENCE_COUNT;
    case Api::clGetProgramInfo: return call.given[1] == CL_PROGRAM_REFERENCE_COUNT;
    case Api::clGetKernelInfo: return call.given[1] == CL_KERNEL_REFERENCE_COUNT;
    case Api::clGetEventInfo: return call.given[1] == CL_EVENT_REFERENCE_COUNT;
    default: return false;
  }
}

bool saw_command_end(const Call& call) {
  const auto* status = call.argument<const cl_int*>(3);
  return call.given[1] == CL_EVENT_COMMAND_EXECUTION_STATUS && status && *status <= CL_COMPLETE;
}

void count_queue_reference(const Call& call, int32_t change) {
  Queue* queue = find_queue(call.thread->timing, call.argument<cl_command_queue>(0));
  if (!queue) return;
  if (queue->references.add(change) <= 0) {
    note_flush(queue);
    harvest(*queue, Harvest::thorough);
  }
}

bool is_to_be_timed(Call& call, Queue& queue) {
  const Layout& layout = *call.layout;
  if (!call.recorded || !queue.is_profiling || settings().timing == Timing::off) return false;
  if (layout.event == no_parameter || !has_room_for_command(queue)) return false;
  // Where the program asks for an event itself, the larger part of the cost is already paid, unless
  // that is the cost of our flag.
  if (call.given[layout.event]) return !queue.may_switch || is_worth_timing(call);
  if (layout.api == Api::clEnqueueMarker) return false;  // which must fail without one
  return settings().timing != Timing::automatic ||
         (is_worth_timing(call) && has_room_for_event(call, queue));
}

}  // namespace

void before_command(Call& call) {
  Queue* queue = queue_of_command(call);
  call.timing = {.queue = queue};
  if (!queue) return;
  if (is_blocking(call)) note_flush(queue);
  const bool is_timed = is_to_be_timed(call, *queue);
  if (queue->may_switch) switch_profiling(*queue, *call.thread, is_timed);
  if (!is_timed) return;
  if (!call.given[call.layout->event]) {
    call.added_event = nullptr;
    call.forwarded[call.layout->event] = to_word(&call.added_event);
  }
  call.timing.ticket = take_ticket(call.thread->timing);
}

void after_command(Call& call) {
  if (call.status != CL_SUCCESS) return;
  Queue* queue = call.timing.queue;
  if (!queue) return adopt_queue(call);
  if (has_unseen_objects && call.recorded) describe_unseen_arguments(call);
  if (call.timing.ticket && event_of(call))
    track_command(call, event_of(call), call.given[call.layout->event]);
  if (is_blocking(call)) {
    note_flush(queue);
    harvest_recent_queues(call);
  } else if (call.timing.ticket &&
             (queue->enqueued - queue->enqueued_when_polled >= poll_after_commands ||
              call.returned > queue->polled_at + ns_to_ticks(poll_after_ns))) {
    harvest(*queue, Harvest::quick);
  }
}

void before_other_call(Call& call) {
  switch (call.api()) {
    case Api::clFlush:
    case Api::clFinish:
      return note_flush(find_queue(call.thread->timing, call.argument<cl_command_queue>(0)));
    case Api::clWaitForEvents: return note_awaited_events(call);
    case Api::clReleaseEvent: return note_event_released(call.argument<cl_event>(0));
    // Held events must not put off the end of a buffer, queue or context.
    case Api::clReleaseMemObject: return harvest_recent_queues(call);
    case Api::clSetMemObjectDestructorCallback: return void(awaits_destructors = true);
    case Api::clReleaseCommandQueue: return count_queue_reference(call, -1);
    case Api::clReleaseContext: return harvest_all_queues();
    default:
      if (asks_for_reference_count(call)) harvest_all_queues();
  }
}

void after_other_call(Call& call) {
  if (call.layout->action == Action::wait) return harvest_recent_queues(call);
  if (call.layout->result == Type::queue && call.timing.queue) {
    const OwnWork work("setting up a queue's timing");
    return open_queue(*call.timing.queue, *call.library, from_word<cl_command_queue>(call.result));
  }
  if (call.status != CL_SUCCESS) return;
  switch (call.api()) {
    case Api::clRetainEvent: return note_event_retained(call.argument<cl_event>(0));
    case Api::clRetainCommandQueue: return count_queue_reference(call, 1);
    case Api::clCreateCommandBufferKHR: return note_command_buffer(call);
    case Api::clGetEventInfo:
      if (saw_command_end(call)) harvest_recent_queues(call);
      return;
    default: return;
  }
}

uint64_t get_event_info(Call& call) {
  const bool hides_reference =
      call.given[1] == CL_EVENT_REFERENCE_COUNT && is_event_held(call.argument<cl_event>(0));
  const uint64_t status = call.forward();
  if (auto* count = call.argument<cl_uint*>(3); hides_reference && status == CL_SUCCESS && count)
    --*count;
  return status;
}

bool status_at_return(const Call& call, cl_int& status) {
  if (!call.timing.ticket || !event_of(call)) return false;
  if (!read_status(*call.timing.queue, event_of(call), is_blocking(call), status))
    status = CL_QUEUED;
  return true;
}

}  // namespace clwhy::recorder
