#include "record/recorder/calls/callbacks.hpp"

#include <cstdlib>

#include "record/recorder/calls/abandoned.hpp"
#include "record/recorder/calls/attachments.hpp"
#include "record/recorder/capture/capture.hpp"
#include "record/recorder/properties/describe.hpp"
#include "record/recorder/support/own_work.hpp"
#include "record/recorder/support/slots.hpp"
#include "record/recorder/support/tables.hpp"
#include "record/recorder/support/valgrind.hpp"

namespace clwhy::recorder {
namespace {

struct Closure {
  void* function;
  void* user_data;
  const Library* library;
  Api api;
};

// A context's callback may run any number of times, and drivers differ on whether a failed build's
// runs at all. Those closures are shared and kept; all others run exactly once.
SpinLock lasting_closures_lock;
GrowingMap<Closure, 16384> lasting_closures;

bool reports_errors(Api api) {
  return api == Api::clCreateContext || api == Api::clCreateContextFromType;
}
bool runs_once(Api api) { return !reports_errors(api) && action_of(api) != Action::build; }

Closure* keep_closure(const Closure& closure) {
  if (runs_once(closure.api)) {
    auto* copy = static_cast<Closure*>(std::malloc(sizeof closure));
    if (copy) *copy = closure;
    return copy;
  }
  const Locked locked(lasting_closures_lock);
  Closure* kept = lasting_closures.find_or_add(
      mix(mix(mix(index_of(closure.api), to_word(closure.library)), to_word(closure.function)),
          to_word(closure.user_data)));
  if (kept && !kept->function) *kept = closure;
  return kept;
}

// Puts on record that the driver hands control back to the program.
void begin_callback(const Closure& closure, OpenCallback& open, const void* handle, cl_int status) {
  local().inside = true;
  local().frame = nullptr;
  Stream* stream = this_stream();
  open.open_calls = stream ? stream->open_calls() : 0;
  open.stream = stream && in_window(ticks()) ? stream : nullptr;
  if (open.stream) {
    valgrind::pause_reports();
    // A build that ends after its call has returned has no other place to be looked at.
    if (!open.inside && handle && action_of(closure.api) == Action::build)
      describe_failed_build({*closure.library, *stream}, from_word<cl_program>(to_word(handle)));
    if (closure.api == Api::clSetEventCallback) capture::before_callback(*stream);
    stream->write(slot::callback, trace::Kind::callback_begin, ticks(),
                  {index_of(closure.api), to_word(handle), to_word(status)});
    valgrind::resume_reports();
  }
  local().inside = false;
  local().library = closure.library;
  local().callback = &open;
}

template <class... Arguments>
[[gnu::noinline]] void run_callback(void* kept, const void* handle, cl_int status,
                                    Arguments... arguments) {
  const Closure closure = *static_cast<Closure*>(kept);
  if (runs_once(closure.api)) std::free(kept);
  OpenCallback open{.outer = local().callback,
                    .frame = __builtin_frame_address(0),
                    .call_frame = local().frame,
                    .library = local().library,
                    .inside = local().inside};
  begin_callback(closure, open, handle, status);
  CLWHY_ON_UNWIND(clwhy_callback_unwinds);
  reinterpret_cast<void (*)(Arguments..., void*)>(closure.function)(arguments...,
                                                                    closure.user_data);
  open.end();
}

void on_object(void* object, void* closure) { run_callback(closure, object, 0, object); }

void on_event(cl_event event, cl_int status, void* closure) {
  run_callback(closure, event, status, event, status);
}

void on_svm_free(cl_command_queue queue, cl_uint count, void** pointers, void* closure) {
  run_callback(closure, queue, 0, queue, count, pointers);
}

void on_context_error(const char* message, const void* details, size_t size, void* closure) {
  if (!OwnWork::is_under_way()) run_callback(closure, nullptr, 0, message, details, size);
}

uint64_t trampoline_for(Api api) {
  if (reports_errors(api)) return to_word(&on_context_error);
  if (api == Api::clSetEventCallback) return to_word(&on_event);
  if (api == Api::clEnqueueSVMFree) return to_word(&on_svm_free);
  return to_word(&on_object);
}

// With cl_arm_printf, a second callback among the context's properties gets the same user data.
bool shares_user_data(const Call& call) {
  const auto* list = call.argument<const cl_context_properties*>(0);
  if (!reports_errors(call.api()) || !list) return false;
  const size_t length = property_list_length(call.thread->readable, list, sizeof *list);
  for (size_t i = 0; length != SIZE_MAX && i < length; i += 2)
    if (list[i] == CL_PRINTF_CALLBACK_ARM) return true;
  return false;
}

}  // namespace

void wrap_callback(Call& call) {
  const int at = call.layout->notify;
  if (!call.given[at] || shares_user_data(call)) return;
  const Closure* closure = keep_closure(
      {call.argument<void*>(at), call.argument<void*>(at + 1), call.library, call.api()});
  if (!closure) return;
  call.forwarded[at] = trampoline_for(call.api());
  call.forwarded[at + 1] = to_word(closure);
}

void discard_unregistered_callback(const Call& call) {
  const int at = call.layout->notify;
  if (call.status != CL_SUCCESS && runs_once(call.api()) && call.forwarded[at] != call.given[at])
    std::free(from_word<void*>(call.forwarded[at + 1]));
}

void reset_callbacks_after_fork() { lasting_closures_lock.unlock(); }

}  // namespace clwhy::recorder
