// Decides when the program's memory holds the bytes that a call moves. Sources are read once the
// driver has accepted the call, and so the pointer; a mapping is read before its unmap takes it
// away.
#include "record/recorder/capture/capture.hpp"

#include <cstdlib>

#include "record/recorder/capture/arrivals.hpp"
#include "record/recorder/capture/held_back.hpp"
#include "record/recorder/support/own_work.hpp"
#include "record/recorder/support/spin_lock.hpp"

namespace clwhy::recorder::capture {
namespace {

// Regions that a call handed to the program, and a later one takes back.
class RegionList {
 public:
  void add(uint64_t owner, const Region& region) {
    auto* node = static_cast<Node*>(std::malloc(sizeof(Node)));
    if (!node) return;
    const Locked locked(lock_);
    *node = {first_, owner, region};
    first_ = node;
  }

  // Empty if there is none.
  Region take(uint64_t owner, uint64_t address) {
    const Locked locked(lock_);
    for (Node** link = &first_; *link; link = &(*link)->next) {
      const Node node = **link;
      if (node.owner != owner || node.region.address != address) continue;
      std::free(*link);
      *link = node.next;
      return node.region;
    }
    return {};
  }

  bool holds(uint64_t address) {
    const Locked locked(lock_);
    for (const Node* node = first_; node; node = node->next)
      if (address - node->region.address < node->region.span()) return true;
    return false;
  }

  void reset_after_fork() {
    first_ = nullptr;
    lock_.unlock();
  }

 private:
  struct Node {
    Node* next;
    uint64_t owner;
    Region region;
  };
  SpinLock lock_;
  Node* first_ = nullptr;
};

RegionList writable_mappings, shared_allocations;

// Far from the tickets that timing hands out.
constexpr uint64_t first_capture_ticket = uint64_t{1} << 48;
Relaxed<uint64_t> capture_tickets;

bool copies_pointers(const Call& call) {
  return call.api() == Api::clEnqueueSVMMemcpy || call.api() == Api::clEnqueueMemcpyINTEL;
}

uint64_t map_flags(const Call& call) { return call.given[call.layout->blocking + 1]; }

bool fills_host_memory(const Call& call) {
  if (copies_pointers(call)) return !shared_allocations.holds(call.given[2]);
  if (call.layout->action == Action::map) return map_flags(call) & CL_MAP_READ;
  return call.layout->action == Action::read;
}

Region copied_region(const Call& call, int pointer) {
  return {call.argument<uintptr_t>(pointer), call.argument<size_t>(4)};
}

// What a pending read is to fill, it fills in a replay too. The other bytes there are the host's.
void send(const Call& call, const Region& region, bool is_held_unmap = false) {
  if (!is_arriving(region) && !is_held_unmap)
    write_content(*call.stream, region, Direction::to_device);
  else if (settings().capture)
    write_content(*call.stream, region, trace::content::provisional);
}

void before_unmap(const Call& call) {
  const bool is_svm = call.api() == Api::clEnqueueSVMUnmap;
  const uint64_t address = call.given[is_svm ? 1 : 2];
  const Region region = writable_mappings.take(is_svm ? 0 : call.given[1], address);
  send(call, region, settings().capture && note_source(call, region));
  abandon_arrivals({static_cast<uintptr_t>(address), 1});
}

// An arrival needs an event to ask about and a ticket to be named by, timed or not.
void prepare_arrival(Call& call) {
  if (!call.timing.queue || call.timing.ticket) return;
  call.timing.ticket = first_capture_ticket + capture_tickets.add(1);
  if (call.given[call.layout->event]) return;
  call.added_event = nullptr;
  call.forwarded[call.layout->event] = to_word(&call.added_event);
}

void receive(Call& call, const Region& region) {
  if (call.given[call.layout->blocking]) {
    abandon_arrivals(region);
    return write_content(*call.stream, region, Direction::to_host);
  }
  const uint64_t ticket = call.timing.ticket;
  if (!ticket) return;
  const bool is_own_ticket = ticket > first_capture_ticket;
  if (is_own_ticket) call.timing.ticket = 0;
  cl_event event = *from_word<const cl_event*>(call.forwarded[call.layout->event]);
  if (!event) return;
  if (!is_own_ticket || call.given[call.layout->event])
    call.library->call<Api::clRetainEvent>(event);
  expect_arrival(*call.library, event, ticket, region);
}

void after_success(Call& call) {
  const Action action = call.layout->action;
  if (action == Action::allocate && call.result)
    shared_allocations.add(
        0, {from_word<uintptr_t>(call.result), call.argument<size_t>(call.layout->size)});
  if (action == Action::free) shared_allocations.take(0, call.given[1]);
  if (call.api() == Api::clEnqueueSVMFree)
    for (cl_uint i = 0; i < call.argument<cl_uint>(1); i++)
      shared_allocations.take(0, to_word(call.argument<void**>(2)[i]));
  if (call.api() == Api::clGetEventInfo && call.given[1] == CL_EVENT_REFERENCE_COUNT &&
      call.given[3] && holds_event(call.argument<cl_event>(0)))
    --*call.argument<cl_uint*>(3);

  const Region source = action == Action::create || action == Action::write ? host_region(call)
                        : copies_pointers(call) && !shared_allocations.holds(call.given[3])
                            ? copied_region(call, 3)
                            : Region();
  if (source.bytes()) send(call, source);
  if (source.bytes() && enqueues(action) && settings().capture) note_source(call, source);
  if (action == Action::map && map_flags(call) & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION))
    writable_mappings.add(call.api() == Api::clEnqueueSVMMap ? 0 : call.given[1],
                          host_region(call));
  if (fills_host_memory(call))
    receive(call, copies_pointers(call) ? copied_region(call, 2) : host_region(call));
}

bool may_reveal_completion(const Call& call) {
  const Layout& layout = *call.layout;
  return layout.action == Action::wait || call.api() == Api::clGetEventInfo ||
         call.api() == Api::clGetEventProfilingInfo ||
         (layout.blocking != no_parameter && call.given[layout.blocking]);
}

}  // namespace

void before_call(Call& call) {
  if (call.api() == Api::clSetUserEventStatus) release_held_back(*call.stream, call.given[0]);
  if (call.layout->action == Action::unmap) before_unmap(call);
  if (fills_host_memory(call) && !call.given[call.layout->blocking]) prepare_arrival(call);
}

void after_call(Call& call) {
  const Action action = call.layout->action;
  if (settings().capture && call.status == CL_SUCCESS) {
    if (call.api() == Api::clCreateUserEvent) add_user_event(call.result);
    if (enqueues(action)) note_command(call);
  }
  if (action == Action::set_argument || action == Action::launch) return;
  const OwnWork work("capturing a transfer's data");
  if (call.status == CL_SUCCESS) after_success(call);
  if (may_reveal_completion(call)) take_in_arrivals(*call.stream);
}

void before_callback(Stream& stream) {
  if (settings().capture || settings().hash_transfers) take_in_arrivals(stream);
}

void reset_after_fork() {
  writable_mappings.reset_after_fork();
  shared_allocations.reset_after_fork();
  reset_arrivals_after_fork();
  reset_held_back_after_fork();
}

}  // namespace clwhy::recorder::capture
