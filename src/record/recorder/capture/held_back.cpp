#include "record/recorder/capture/held_back.hpp"

#include <algorithm>

#include "record/recorder/support/spin_lock.hpp"
#include "record/recorder/timing/queues.hpp"

namespace clwhy::recorder::capture {
namespace {

// An event or a queue that cannot get past `gate`, or else the source of a command that cannot.
struct Held {
  uint64_t gate, handle;
  Region source;
};

// Beyond these, a source is captured only when it is enqueued.
constexpr size_t max_held = 4096, max_gates_of_command = 16;

SpinLock held_lock;
Held held[max_held];
size_t held_count;

void hold(const Held& added) {
  const auto same = [&](const Held& it) {
    return it.gate == added.gate && it.handle == added.handle &&
           it.source.address == added.source.address && it.source.bytes() == added.source.bytes();
  };
  if (held_count < max_held && std::none_of(held, held + held_count, same))
    held[held_count++] = added;
}

void forget_gate(uint64_t gate) {
  const auto is_its = [gate](const Held& it) { return it.gate == gate; };
  held_count = std::remove_if(held, held + held_count, is_its) - held;
}

// Visits each user event that holds the command back. The lock must be held.
template <class Visit>
size_t for_each_gate(const Call& call, const Visit& visit) {
  if (!held_count) return 0;
  // A wait list and its length come just before the event.
  const int list = call.api() == Api::clEnqueueWaitForEvents ? 2 : call.layout->event - 1;
  const cl_event* waits = list >= 2 ? call.argument<const cl_event*>(list) : nullptr;
  size_t length = waits ? call.argument<cl_uint>(list - 1) : 0;
  if (length && !call.can_read_list(waits, length * sizeof(cl_event))) length = 0;
  uint64_t gates[max_gates_of_command];
  size_t count = 0;
  for (const Held* it = held; it != held + held_count && count < max_gates_of_command; it++)
    if (it->handle && !std::count(gates, gates + count, it->gate) &&
        (it->handle == call.given[0] ||
         std::count(waits, waits + length, from_word<cl_event>(it->handle))))
      gates[count++] = it->gate;
  std::for_each(gates, gates + count, visit);
  return count;
}

}  // namespace

void add_user_event(uint64_t event) {
  const Locked locked(held_lock);
  forget_gate(event);  // an earlier one there was released without being set
  hold({event, event});
}

void note_command(const Call& call) {
  const Layout& layout = *call.layout;
  const bool holds_queue = layout.action == Action::barrier ||
                           (call.timing.queue && !call.timing.queue->is_out_of_order);
  const Locked locked(held_lock);
  for_each_gate(call, [&](uint64_t gate) {
    if (holds_queue) hold({gate, call.given[0]});
    if (layout.event != no_parameter && call.given[layout.event])
      hold({gate, to_word(*call.argument<cl_event*>(layout.event))});
  });
}

bool note_source(const Call& call, const Region& source) {
  const Locked locked(held_lock);
  return for_each_gate(call, [&](uint64_t gate) { hold({gate, 0, source}); });
}

void release_held_back(Stream& stream, uint64_t user_event) {
  const Locked locked(held_lock);
  for (const Held* it = held; it != held + held_count; it++)
    if (it->gate == user_event) write_content(stream, it->source, trace::content::provisional);
  forget_gate(user_event);
}

void reset_held_back_after_fork() {
  held_count = 0;
  held_lock.unlock();
}

}  // namespace clwhy::recorder::capture
