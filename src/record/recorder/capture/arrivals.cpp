#include "record/recorder/capture/arrivals.hpp"

#include "record/recorder/support/own_work.hpp"
#include "record/recorder/support/spin_lock.hpp"

namespace clwhy::recorder::capture {
namespace {

struct Arrival {
  cl_event event;  // null for a free entry
  const Library* library;
  uint64_t ticket;
  Region region;
  uint32_t visitors;  // threads that are asking the driver about the event, without the lock
  bool settled;       // nothing more is to be recorded
};

// Reads beyond these go without a checksum.
constexpr size_t max_arrivals = 4096;

SpinLock arrivals_lock;
Arrival arrivals[max_arrivals];
size_t arrivals_end;  // all entries from here on are free

void settle_overlapping(const Region& region) {
  for (size_t i = 0; i < arrivals_end; i++)
    if (arrivals[i].event && arrivals[i].region.overlaps(region)) arrivals[i].settled = true;
}

// Each thread looks for itself, so that none returns to the program while another is still hashing.
void visit_arrival(Stream& stream, Arrival& arrival, const Arrival& seen) {
  cl_int status = CL_QUEUED;
  if (!seen.settled)
    seen.library->call<Api::clGetEventInfo>(seen.event, CL_EVENT_COMMAND_EXECUTION_STATUS,
                                            sizeof status, &status, nullptr);
  {
    const Locked locked(arrivals_lock);
    if (status == CL_COMPLETE && !arrival.settled)
      write_content(stream, arrival.region, Direction::to_host, arrival.ticket);
    arrival.settled |= status <= CL_COMPLETE;
    if (--arrival.visitors || !arrival.settled) return;
    arrival.event = nullptr;
    while (arrivals_end && !arrivals[arrivals_end - 1].event) arrivals_end--;
  }
  seen.library->call<Api::clReleaseEvent>(seen.event);
}

}  // namespace

void expect_arrival(const Library& library, cl_event event, uint64_t ticket, const Region& region) {
  {
    const Locked locked(arrivals_lock);
    settle_overlapping(region);
    size_t free = 0;
    while (free < arrivals_end && arrivals[free].event) free++;
    if (free < max_arrivals) {
      arrivals[free] = {event, &library, ticket, region};
      if (free == arrivals_end) arrivals_end++;
      return;
    }
  }
  library.call<Api::clReleaseEvent>(event);
}

bool is_arriving(const Region& region) {
  const Locked locked(arrivals_lock);
  for (size_t i = 0; i < arrivals_end; i++)
    if (arrivals[i].event && !arrivals[i].settled && arrivals[i].region.overlaps(region))
      return true;
  return false;
}

void abandon_arrivals(const Region& region) {
  const Locked locked(arrivals_lock);
  settle_overlapping(region);
}

bool holds_event(cl_event event) {
  const Locked locked(arrivals_lock);
  for (size_t i = 0; i < arrivals_end; i++)
    if (arrivals[i].event == event) return true;
  return false;
}

void take_in_arrivals(Stream& stream) {
  const OwnWork work("capturing a transfer's data");
  for (size_t i = 0;; i++) {
    Arrival seen;
    {
      const Locked locked(arrivals_lock);
      while (i < arrivals_end && !arrivals[i].event) i++;
      if (i >= arrivals_end) return;
      arrivals[i].visitors++;
      seen = arrivals[i];
    }
    visit_arrival(stream, arrivals[i], seen);
  }
}

void reset_arrivals_after_fork() {
  arrivals_end = 0;
  arrivals_lock.unlock();
}

}  // namespace clwhy::recorder::capture
