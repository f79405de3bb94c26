#include "launch/callbacks.hpp"

#include "launch/command.hpp"

namespace clwhy::detail {
namespace {

// Callbacks that have yet to run. For a command whose condition failed, PoCL 3.1 and rusticl never
// call back, and PoCL 7.1 reports success.
class Callbacks {
 public:
  // Never destroyed, since a driver may call back while the process exits.
  static Callbacks& all() {
    static Callbacks& callbacks = *new Callbacks;
    return callbacks;
  }

  void add(const Event& event, std::function<void(EventStatus)> function) {
    std::unique_lock lock(mutex_);
    const std::uintptr_t id = ++last_id_;
    pending_[id] = {event, std::move(function)};
    lock.unlock();
    const auto queue = state_of(event).queue();
    const bool can_ask = !queue || !queue->context->device.locks_event_in_callback;
    const cl_int status = clSetEventCallback(event.get(), CL_COMPLETE,
                                             can_ask ? from_driver<true> : from_driver<false>,
                                             reinterpret_cast<void*>(id));
    if (status != CL_SUCCESS) take(id);
    check(status, "cannot set a callback");
    if (events_may_fail && has_failed(event.get())) run(id, true);
  }

  void run_failed() {
    std::vector<std::pair<std::uintptr_t, Event>> waiting;
    std::unique_lock lock(mutex_);
    for (const auto& [id, callback] : pending_) waiting.emplace_back(id, callback.event);
    lock.unlock();
    for (const auto& [id, event] : waiting) {
      if (event.get() != running_callback.event && has_failed(event.get())) run(id, true);
    }
  }

 private:
  struct Callback {
    Event event;
    std::function<void(EventStatus)> function;
  };
  using Pending = std::map<std::uintptr_t, Callback>;

  template <bool CanAsk>
  static void CL_CALLBACK from_driver(cl_event event, cl_int status, void* id) noexcept {
    all().run(reinterpret_cast<std::uintptr_t>(id),
              status < 0 || (CanAsk && events_may_fail && has_failed(event)));
  }

  static bool has_failed(cl_event event) {
    cl_int status = CL_COMPLETE;
    clGetEventInfo(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, nullptr);
    return status < 0;
  }

  Pending::node_type take(std::uintptr_t id) {
    const std::lock_guard lock(mutex_);
    return pending_.extract(id);
  }

  void run(std::uintptr_t id, bool failed) noexcept {
    const Pending::node_type taken = take(id);
    if (!taken) return;
    if (!failed) state_of(taken.mapped().event).note_end();
    const RunningCallback outer =
        std::exchange(running_callback, {taken.mapped().event.get(), failed ? -1 : CL_COMPLETE});
    taken.mapped().function(failed ? EventStatus::failed : EventStatus::complete);
    running_callback = outer;
  }

  std::mutex mutex_;
  std::uintptr_t last_id_ = 0;
  Pending pending_;
};

}  // namespace

thread_local RunningCallback running_callback;

void add_callback(const Event& event, std::function<void(EventStatus)> function) {
  Callbacks::all().add(event, std::move(function));
}

void run_failed_callbacks() { Callbacks::all().run_failed(); }

}  // namespace clwhy::detail
