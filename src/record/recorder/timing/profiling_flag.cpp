#include "record/recorder/timing/profiling_flag.hpp"

#include <algorithm>

#include "record/recorder/calls/answer.hpp"
#include "record/recorder/calls/attachments.hpp"
#include "record/recorder/properties/query.hpp"
#include "record/recorder/support/own_work.hpp"
#include "record/recorder/timing/queues.hpp"

namespace clwhy::recorder {
namespace {

constexpr int queue_properties_at = 2;
constexpr cl_command_queue_properties profiling_bit = CL_QUEUE_PROFILING_ENABLE;
constexpr size_t longest_property_list = sizeof Queue::given_properties / sizeof(cl_ulong);

Relaxed<bool> any_profiling_hidden;

// The host enqueues nothing on a device-side queue.
bool takes_profiling(cl_command_queue_properties flags) {
  return !(flags & (profiling_bit | CL_QUEUE_ON_DEVICE));
}

// Fills the zeroed `list` with the program's properties and the flag. False if that is not to be.
bool extend_property_list(const Call& call, Queue& queue, cl_queue_properties* list) {
  const auto* given = call.argument<const cl_queue_properties*>(queue_properties_at);
  const size_t length =
      given ? property_list_length(call.thread->readable, given, sizeof *given) : 0;
  if (length >= longest_property_list) return false;
  std::copy_n(given, length, list);
  std::copy_n(list, length + 1, queue.given_properties);
  queue.has_given_properties = given;
  size_t at = 0;
  while (at < length && list[at] != CL_QUEUE_PROPERTIES) at += 2;
  if (!takes_profiling(list[at + 1])) return false;
  list[at] = CL_QUEUE_PROPERTIES;
  list[at + 1] |= profiling_bit;
  return true;
}

Queue* queue_hiding_profiling(const Call& call, cl_command_queue handle) {
  Queue* queue = find_queue(call.thread->timing, handle);
  return queue && queue->hides_profiling ? queue : nullptr;
}

// Drivers differ in how much of a property list they give back. A queue made from the program's own
// list has the very answer.
bool ask_plain_twin(const Queue& queue, const Answer& answer, cl_int& status) {
  const Library& library = *queue.library;
  const Query about(library, Api::clGetCommandQueueInfo, queue.handle);
  if (size_t size = 0; about.ask(CL_QUEUE_PROPERTIES_ARRAY, 0, nullptr, &size) != CL_SUCCESS)
    return false;
  cl_command_queue twin = library.create<Api::clCreateCommandQueueWithProperties>(
      about.get<cl_context>(CL_QUEUE_CONTEXT), static_cast<cl_device_id>(queue.device),
      queue.has_given_properties ? queue.given_properties : nullptr);
  if (!twin) return false;
  status = Query(library, Api::clGetCommandQueueInfo, twin)
               .ask(CL_QUEUE_PROPERTIES_ARRAY, answer.capacity, answer.value, answer.size_out);
  library.call<Api::clReleaseCommandQueue>(twin);
  return true;
}

// Tries a marker on a queue without the flag. It polls, since a callback must not wait.
bool probe_unasked_stamps(const Library& library, cl_context context, cl_device_id device) {
  constexpr int most_polls = 1000;
  const OwnWork work("trying a queue without profiling");
  cl_command_queue queue = library.create<Api::clCreateCommandQueue>(context, device, 0);
  if (!queue) return false;
  bool has_stamps = false;
  if (cl_event marker{}; library.call<Api::clEnqueueMarker>(queue, &marker) == CL_SUCCESS) {
    library.call<Api::clFlush>(queue);
    const Query about(library, Api::clGetEventInfo, marker);
    for (int i = 0; i < most_polls && about.get<cl_int>(CL_EVENT_COMMAND_EXECUTION_STATUS) > 0; i++)
      nap();
    cl_ulong stamp = 0;
    has_stamps = library.call<Api::clGetEventProfilingInfo>(
                     marker, CL_PROFILING_COMMAND_END, sizeof stamp, &stamp, nullptr) == CL_SUCCESS;
    library.call<Api::clReleaseEvent>(marker);
  }
  library.call<Api::clReleaseCommandQueue>(queue);
  return has_stamps;
}

// Some drivers give stamps without the flag, against the specification, and programs rely on it.
bool gives_unasked_stamps(const Queue& queue, const Query& about_event) {
  enum Verdict : uint16_t { unknown, no, yes };
  static HintTable<64> verdicts;
  const uint64_t device = to_word<cl_device_id>(queue.device);
  if (const uint16_t known = verdicts.get(device)) return known == yes;
  const bool gives = probe_unasked_stamps(
      *queue.library, about_event.get<cl_context>(CL_EVENT_CONTEXT), queue.device);
  verdicts.set(device, gives ? yes : no);
  return gives;
}

// Under the queue's `switch_lock`.
void set_switch(Queue& queue, bool on) {
  if (queue.is_switched_off != on) return;
  const Library& library = *queue.library;
  if (library.call<Api::clSetCommandQueueProperty>(static_cast<cl_command_queue>(queue.handle),
                                                   profiling_bit, static_cast<cl_bool>(on),
                                                   nullptr) == CL_SUCCESS)
    queue.is_switched_off = !on;
  else
    queue.may_switch = false;
}

}  // namespace

void stop_switching(Queue& queue) {
  const Locked locked(queue.switch_lock);
  set_switch(queue, true);
  queue.may_switch = false;
}

void switch_profiling(Queue& queue, const Thread& thread, bool on) {
  if (queue.switcher == &thread && queue.is_switched_off != on) return;
  {
    const Locked locked(queue.switch_lock);
    if (!queue.switcher) queue.switcher = &thread;
    if (queue.may_switch && queue.switcher == &thread) return set_switch(queue, on);
  }
  stop_switching(queue);
}

uint64_t create_profiling_queue(Call& call) {
  Queue* queue = call.timing.queue = reserve_queue();
  if (!queue || settings().timing == trace::process::Timing::off) return call.forward();
  cl_queue_properties list[longest_property_list + 2] = {};
  const bool is_list = call.api() != Api::clCreateCommandQueue;
  if (is_list ? !extend_property_list(call, *queue, list)
              : !takes_profiling(call.given[queue_properties_at]))
    return call.forward();
  call.forwarded[queue_properties_at] =
      is_list ? to_word(list) : call.given[queue_properties_at] | profiling_bit;
  if (const uint64_t handle = call.forward()) {
    queue->has_replaced_properties = is_list;
    queue->hides_profiling = true;
    any_profiling_hidden = true;
    return handle;
  }
  if (call.error_out != CL_INVALID_QUEUE_PROPERTIES && call.error_out != CL_INVALID_VALUE) return 0;
  call.forwarded[queue_properties_at] = call.given[queue_properties_at];
  call.error_out = CL_SUCCESS;
  return call.forward();
}

uint64_t get_queue_info(Call& call) {
  auto* handle = call.argument<cl_command_queue>(0);
  const auto name = call.argument<cl_uint>(1);
  const Queue* queue = find_queue(call.thread->timing, handle);
  const Answer answer{call.argument<size_t>(2), call.argument<void*>(3), call.argument<size_t*>(4)};
  if (queue && name == CL_QUEUE_PROPERTIES_ARRAY && queue->has_replaced_properties)
    if (cl_int status = 0; ask_plain_twin(*queue, answer, status)) return to_word(status);
  const uint64_t status = call.forward();
  if (status == CL_SUCCESS && queue && queue->hides_profiling && name == CL_QUEUE_PROPERTIES &&
      answer.value)
    *static_cast<uint8_t*>(answer.value) &= ~profiling_bit;
  return status;
}

uint64_t set_queue_property(Call& call) {
  Queue* queue = find_queue(call.thread->timing, call.argument<cl_command_queue>(0));
  if (!queue) return call.forward();
  if (queue->may_switch) stop_switching(*queue);
  const uint64_t flags = call.given[1];
  const bool enable = call.given[2], was_hidden = queue->hides_profiling;
  const bool keeps_profiling =
      !enable && queue->is_profiling && settings().timing != trace::process::Timing::off;
  if (keeps_profiling) call.forwarded[1] &= ~profiling_bit;
  const uint64_t status = call.forward();
  if (status != CL_SUCCESS) return status;
  if (auto* former = call.argument<cl_command_queue_properties*>(3); former && was_hidden)
    *former &= ~profiling_bit;
  if (flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) queue->is_out_of_order = enable;
  if (flags & profiling_bit) {
    queue->is_profiling = enable || keeps_profiling;
    queue->hides_profiling = keeps_profiling;
    if (keeps_profiling) any_profiling_hidden = true;
  }
  return status;
}

// If the event is no event, the question fails as the program's would, and inside its call.
uint64_t get_profiling_info(Call& call) {
  auto* event = call.argument<cl_event>(0);
  if (!any_profiling_hidden || !event) return call.forward();
  const Query about(*call.library, Api::clGetEventInfo, event);
  const Queue* queue =
      queue_hiding_profiling(call, about.get<cl_command_queue>(CL_EVENT_COMMAND_QUEUE));
  return queue && !gives_unasked_stamps(*queue, about) ? to_word(CL_PROFILING_INFO_NOT_AVAILABLE)
                                                       : call.forward();
}

cl_command_queue_properties visible_properties(const Library& library, cl_command_queue queue) {
  const Queue* known = search_queues(queue);
  const auto properties = Query(library, Api::clGetCommandQueueInfo, queue)
                              .get<cl_command_queue_properties>(CL_QUEUE_PROPERTIES);
  return known && known->hides_profiling ? properties & ~profiling_bit : properties;
}

}  // namespace clwhy::recorder
