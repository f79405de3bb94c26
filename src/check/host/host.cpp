// What each call means for the claims on host memory.
#include "check/host/host.hpp"

#include <atomic>
#include <mutex>

#include "check/host/mappings.hpp"
#include "check/host/watches.hpp"
#include "os/thread.hpp"

namespace clwhy::check::host {
namespace {

using trace::Action;
using trace::Type;

struct State {
  // Never held while the driver runs. A thread that ends a claim holds it until the memory is
  // hashed, so that no other thread returns to the program with the same news before that.
  std::mutex mutex;
  Claims claims;
  Mappings mappings{claims};
  std::map<uint64_t, unsigned> retained;  // references beyond the first, to queues and memory
  // A kernel can then tell the program how far its queue has come.
  bool kernels_reach_host = false;
  // A program may enqueue an unmap behind one of these, and use the mapping until it sets it.
  std::set<uint64_t> unset_user_events;
};

std::atomic<State*> current_state;

std::atomic<bool> has_failed;

// After a failure, a claim may have lost its place in the order, and none can be trusted.
template <class Step>
void attempt(Step step) {
  try {
    if (!has_failed && wanted_checks() & trace::checks::host) step();
  } catch (const std::exception&) {
    has_failed = true;
    constexpr std::string_view gap = "host memory, from when the checker ran out of memory";
    const uint64_t asked = wanted_checks();
    const recorder::CheckerAttachment text{trace::checks_begin::gap, gap.data(), gap.size()};
    services().write(trace::Kind::checks_begin, &asked, 1, &text, 1);
  }
}

template <class Step>
void with_state(Step step) {
  const os::ThreadStateGuard guard;
  State& state = *current_state;
  const std::lock_guard lock(state.mutex);
  attempt([&] { step(state); });
}

void start_once() {
  [[maybe_unused]] static const bool has_started = [] {
    current_state = new State;
    os::on_forked_child([] {
      const os::ThreadStateGuard guard;
      forget_watches_after_fork();
      current_state = new State;
    });
    on_exit_of_watched_thread([](void*) {
      with_state([](State& state) { state.claims.report_hits(), close_watches(); });
    });
    return os::on_process_exit(
        [](int, void*) { with_state([](State& state) { state.claims.abandon_all(); }); });
  }();
}

// A callback of the program's, and what it learns by being called.
struct Callback {
  uint64_t function, user_data;
  std::optional<Serials> covered;  // nothing if that is not known
};

template <class... Arguments>
void run_callback(Arguments... arguments, void* given) {
  const Callback callback = *std::unique_ptr<Callback>(static_cast<Callback*>(given));
  with_state([&](State& state) {
    if (callback.covered) return state.claims.end(*callback.covered);
    state.claims.give_up(state.claims.order.all());
  });
  recorder::from_word<void (*)(Arguments..., void*)>(callback.function)(
      arguments..., recorder::from_word<void*>(callback.user_data));
}

void set_callback(Call& call, uint64_t* arguments) {
  uint64_t* notify = arguments + call.signature.find("notify");
  if (!notify[0]) return;
  auto* callback = new Callback{notify[0], notify[1], {}};
  const uint64_t given[] = {notify[0], notify[1]};
  const bool is_event = call.api == Api::clSetEventCallback;
  if (is_event)
    with_state(
        [&](State& state) { callback->covered = state.claims.order.at_end_of(call.first()); });
  notify[0] = is_event ? recorder::to_word(&run_callback<cl_event, cl_int>)
                       : recorder::to_word(&run_callback<void*>);
  notify[1] = recorder::to_word(callback);
  call.forward();
  std::ranges::copy(given, notify);
  if (!call.succeeded()) delete callback;
}

bool is_host_side(const Call& call, const char* side) {
  return call.has(side) && !call.is_handle(side);
}

void let_kernels_reach_host(State& state) {
  state.kernels_reach_host = true;
  state.claims.note_written_by_commands(0, UINT64_MAX);
}

bool is_counted(const Call& call) {
  const Type type = call.signature.parameters[0].type;
  return type == Type::queue || type == Type::mem;
}

void before_release(State& state, const Call& call) {
  if (const auto found = state.retained.find(call.first()); found != state.retained.end()) {
    if (!--found->second) state.retained.erase(found);
    return;
  }
  // Some drivers finish a queue here, and programs count on that.
  state.claims.give_up(state.claims.order.in_queue(call.first()));
  state.mappings.before_release(call.first());
}

void before_enqueue(State& state, const Call& call) {
  Claims& claims = state.claims;
  const Action action = call.signature.action;
  if (call.api == Api::clEnqueueNativeKernel || call.api == Api::clEnqueueCommandBufferKHR)
    let_kernels_reach_host(state);
  // Such a command runs the program's code, or signals to another API.
  if (action == Action::other_command || (action == Action::launch && state.kernels_reach_host))
    claims.give_up(claims.order.all());
  if (const auto* pointers = call.get<void* const*>("pointers");
      pointers && call.api == Api::clEnqueueSVMFree)
    for (cl_uint i = 0; i < call.get<cl_uint>("pointer_count"); i++)
      state.mappings.before_free(recorder::to_word(pointers[i]));
  if (action == Action::unmap) state.mappings.before_unmap(call);
  if (!is_host_side(call, "dst")) return;
  // The command may rightly overwrite the source of an earlier one.
  const uint64_t target = call.get("dst");
  const Serials sources = claims.overlapping(
      target, call.has("region") ? UINT64_MAX : target + call.get("size"), HostRole::source);
  if (!sources.empty() && !call.get<cl_bool>("blocking")) claims.note_gap(Gap::unhashed);
  claims.end(sources);
}

void after_allocation(State& state, const Call& call) {
  const bool is_private =
      call.api == Api::clDeviceMemAllocINTEL ||
      (call.api == Api::clSVMAlloc && !(call.get("flags") & CL_MEM_SVM_FINE_GRAIN_BUFFER));
  state.kernels_reach_host |= !is_private;
  state.mappings.add_allocation(call.result, call.get("size"), is_private);
}

void after_other_call(State& state, const Call& call) {
  Claims& claims = state.claims;
  const Action action = call.signature.action;
  if (action == Action::retain && is_counted(call)) state.retained[call.first()]++;
  if (action == Action::allocate) after_allocation(state, call);
  if (call.signature.result == Type::event) claims.order.forget_event(call.result);
  if (call.api == Api::clCreateUserEvent) state.unset_user_events.insert(call.result);
  if (call.api == Api::clSetUserEventStatus) state.unset_user_events.erase(call.first());
  if (action == Action::set_argument && call.get("pointer") &&
      !state.mappings.is_private(call.get("pointer")))
    let_kernels_reach_host(state);
  const auto name = call.api == Api::clSetKernelExecInfo || call.api == Api::clGetEventInfo
                        ? call.get<cl_uint>("name")
                        : 0;
  if (name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM) let_kernels_reach_host(state);
  if (name == CL_EVENT_COMMAND_EXECUTION_STATUS && call.get("value")) {
    const cl_int status = *call.get<const cl_int*>("value");
    if (status == CL_RUNNING) claims.end(claims.order.at_start_of(call.first()));
    if (status <= CL_COMPLETE) claims.end(claims.order.at_end_of(call.first()));
  }
  if (call.api == Api::clGetEventProfilingInfo) claims.end(claims.order.at_end_of(call.first()));
  if (call.api == Api::clFinish) claims.end(claims.order.in_queue(call.first()));
  if (call.api == Api::clMemBlockingFreeINTEL) claims.give_up(claims.order.all());
}

// Kernels write the host memory that an object was made over.
void after_memory_object(const Call& call) {
  const uint64_t begin =
      call.get("flags") & CL_MEM_USE_HOST_PTR ? call.get("host") : call.get("memory");
  if (!begin) return;
  const uint64_t end =
      begin + ask<size_t, Api::clGetMemObjectInfo>(
                  call.driver, recorder::from_word<cl_mem>(call.result), CL_MEM_SIZE);
  with_state([&](State& state) {
    state.claims.note_written_by_commands(begin, end);
    state.claims.give_up(state.claims.overlapping(begin, end, HostRole::source));
  });
}

}  // namespace

CallCheck::CallCheck(Call& call, uint64_t* arguments) : call_(call), arguments_(arguments) {
  attempt([&] { before(); });
}

void CallCheck::after_call() {
  attempt([&] { after(); });
}

void CallCheck::before() {
  start_once();
  const Action action = call_.signature.action;
  with_state([&](State& state) {
    Claims& claims = state.claims;
    claims.report_hits();
    if (!confirm_watches()) claims.note_gap(Gap::unwatched);
    // Now, since the call may put its own event where the list was.
    if (!claims.order.is_empty() && call_.has("waits") && call_.has_plausible_waits())
      for (const cl_event event : call_.waits())
        awaited_ = claims.order.unite(awaited_, claims.order.at_end_of(recorder::to_word(event)));
    if (action == Action::release && is_counted(call_)) before_release(state, call_);
    if (action == Action::free) state.mappings.before_free(call_.get("pointer"));
    if (trace::enqueues(action)) before_enqueue(state, call_);
    if (call_.api == Api::clSetUserEventStatus && call_.get<cl_int>("status") < 0)
      claims.give_up(claims.order.all());
  });
  if (call_.api == Api::clSetEventCallback || call_.api == Api::clSetMemObjectDestructorCallback ||
      call_.api == Api::clSetContextDestructorCallback)
    set_callback(call_, arguments_);
}

void CallCheck::after() {
  const Action action = call_.signature.action;
  if (!call_.succeeded()) {
    // A wait that fails may mean that the commands have failed, and so are over.
    if (action == Action::wait || call_.get<cl_bool>("blocking"))
      with_state([](State& state) { state.claims.give_up(state.claims.order.all()); });
  } else if (trace::enqueues(action)) {
    after_enqueue();
  } else if (call_.signature.result == Type::mem) {
    after_memory_object(call_);
  } else {
    with_state([&](State& state) {
      state.claims.end(awaited_);
      after_other_call(state, call_);
    });
  }
}

void CallCheck::after_enqueue() {
  const Action action = call_.signature.action;
  const bool blocks = call_.get<cl_bool>("blocking"), is_map = action == Action::map;
  const bool has_source = !blocks && !is_map && is_host_side(call_, "src"),
             has_target = !blocks && is_host_side(call_, "dst");
  const auto source = has_source ? transferred_region(call_, "src") : std::nullopt,
             target = has_target ? transferred_region(call_, "dst") : std::nullopt,
             mapped = is_map ? mapped_region(call_) : std::nullopt;
  const bool outlasts_unmap = mapped && Mappings::outlasts_unmap(call_);
  const auto queue = call_.get<cl_command_queue>("queue");
  const bool is_in_order = !queue || !(ask<cl_bitfield, Api::clGetCommandQueueInfo>(
                                           call_.driver, queue, CL_QUEUE_PROPERTIES) &
                                       CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
  const auto* event = call_.get<const cl_event*>("event");
  const bool is_fence = action == Action::marker || action == Action::barrier;
  Order::Command command{.queue = recorder::to_word(queue),
                         .event = event ? recorder::to_word(*event) : 0,
                         .follows_all = is_in_order || (is_fence && !call_.get<cl_uint>("count")),
                         .holds_back = is_in_order || action == Action::barrier,
                         .awaited = awaited_};

  with_state([&](State& state) {
    Claims& claims = state.claims;
    const auto claim = [&](HostRole role, const Region& region) {
      if (role == HostRole::mapping || !state.mappings.is_private(region.begin))
        command.own.push_back(claims.open(role, region));
    };
    if (call_.has("region") &&
        ((has_source && !source) || (has_target && !target) || (is_map && !mapped))) {
      claims.note_written_by_commands(0, UINT64_MAX);
      claims.note_gap(Gap::given_up);
      claims.end(claims.overlapping(0, UINT64_MAX));
    }
    for (const auto& written : {target, blocks ? std::nullopt : mapped})
      if (written) claims.note_written_by_commands(written->begin, written->end());
    if (target) claim(HostRole::target, *target);
    if (source) claim(HostRole::source, *source);
    if (mapped && state.mappings.add_mapping(call_, *mapped, outlasts_unmap) && !blocks)
      claim(HostRole::mapping, *mapped);
    if (action == Action::unmap)
      state.mappings.after_unmap(call_, !state.unset_user_events.empty());
    if (claims.order.is_empty() && command.own.empty()) return;
    const Serials covered = claims.order.add(command);
    if (blocks) claims.end(covered);
  });
}

}  // namespace clwhy::check::host
