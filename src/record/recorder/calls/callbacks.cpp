#include "record/recorder/calls/callbacks.hpp"

#include <cstdlib>

#include "record/recorder/calls/attachments.hpp"
#include "record/recorder/capture/capture.hpp"
#include "record/recorder/properties/describe.hpp"
#include "record/recorder/support/own_work.hpp"
#include "record/recorder/support/slots.hpp"
#include "record/recorder/support/tables.hpp"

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

// The time during which the driver has handed control back to the program.
class InCallback {
 public:
  InCallback(void* kept, const void* handle, cl_int status)
      : closure_(*static_cast<Closure*>(kept)), library_(local.library), inside_(local.inside) {
    if (runs_once(closure_.api)) std::free(kept);
    stream_ = this_stream();
    if (stream_ && !in_window(ticks())) stream_ = nullptr;
    // A build that ends after its call has returned has no other place to be looked at.
    if (stream_ && !inside_ && handle && action_of(closure_.api) == Action::build) {
      local.inside = true;
      describe_failed_build({*closure_.library, *stream_}, from_word<cl_program>(to_word(handle)));
    }
    if (stream_ && closure_.api == Api::clSetEventCallback) {
      local.inside = true;
      capture::before_callback(*stream_);
    }
    if (stream_)
      stream_->write(slot::callback, trace::Kind::callback_begin, ticks(),
                     {index_of(closure_.api), to_word(handle), to_word(status)});
    local.inside = false;
    local.library = closure_.library;
  }

  ~InCallback() {
    local.inside = inside_;
    local.library = library_;
    if (stream_) stream_->write(slot::callback_end, trace::Kind::callback_end, ticks(), {});
  }
  InCallback(const InCallback&) = delete;
  InCallback& operator=(const InCallback&) = delete;

  template <class... Arguments>
  void run(Arguments... arguments) const {
    reinterpret_cast<void (*)(Arguments..., void*)>(closure_.function)(arguments...,
                                                                       closure_.user_data);
  }

 private:
  Closure closure_;
  const Library* library_;
  bool inside_;
  Stream* stream_;
};

void on_object(void* object, void* closure) { InCallback(closure, object, 0).run(object); }

void on_event(cl_event event, cl_int status, void* closure) {
  InCallback(closure, event, status).run(event, status);
}

void on_svm_free(cl_command_queue queue, cl_uint count, void** pointers, void* closure) {
  InCallback(closure, queue, 0).run(queue, count, pointers);
}

void on_context_error(const char* message, const void* details, size_t size, void* closure) {
  if (!OwnWork::is_under_way()) InCallback(closure, nullptr, 0).run(message, details, size);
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
