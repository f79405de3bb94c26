#include "record/recorder/timing/harvest.hpp"

#include "record/recorder/calls/own_cost.hpp"
#include "record/recorder/support/own_work.hpp"
#include "record/recorder/support/slots.hpp"
#include "record/recorder/timing/profiling_flag.hpp"
#include "record/recorder/timing/shapes.hpp"

namespace clwhy::recorder {
namespace {

cl_int read_stamp(const Queue& queue, cl_event event, cl_profiling_info name, cl_ulong& stamp) {
  const Library& library = *queue.library;
  return library.call<Api::clGetEventProfilingInfo>(event, name, sizeof stamp, &stamp, nullptr);
}

void write_stamps(Stream& stream, uint64_t now, const Command& command, cl_int status) {
  cl_ulong stamps[4] = {};
  cl_int error = CL_SUCCESS;
  for (cl_uint i = 0; i < 4 && error == CL_SUCCESS; i++)
    error = read_stamp(*command.queue, command.event, CL_PROFILING_COMMAND_QUEUED + i, stamps[i]);
  // In case a driver looks at the flag as it is now, and not as it was.
  if (error && status == CL_COMPLETE && command.queue->is_switched_off)
    stop_switching(*command.queue);
  const auto [queued, submit, start, end] = stamps;
  stream.write(slot::stamps, trace::Kind::stamps, now,
               {command.ticket, to_word(status), to_word(error), queued, submit - queued,
                start - submit, end - start});
  if (command.shape)
    learn_duration(*command.shape, command.shape_tag, !error && end > start ? end - start : 0);
}

// A driver's thread has just written the event, on another core. No address can make this fault.
void prefetch_event(cl_event event) {
  constexpr size_t line = 64, lines = 4;
  for (size_t i = 0; i < lines; i++)
    __builtin_prefetch(from_word<const void*>(to_word(event) + i * line));
}

// One pass over a queue's outstanding commands, by the holder of its claim.
class Sweep {
 public:
  size_t patience = 1;  // how many unfinished commands end it
  uint64_t enqueued_before = UINT64_MAX, stuck_before = 0;
  bool releases = true;

  explicit Sweep(Queue& queue) : queue_(queue) {
    const Locked locked(queue.arrivals_lock);
    if (!queue.arrivals.first) return;
    CommandList& list = queue.outstanding;
    (list.first ? list.last->next : list.first) = queue.arrivals.first;
    list.last = queue.arrivals.last;
    queue.arrivals = {};
  }

  // The number of commands that it retired.
  uint64_t run() {
    uint64_t retired = 0;
    Command *kept = nullptr, *gone = nullptr;
    began_ = ticks();
    for (Command** link = &queue_.outstanding.first; *link && patience > 0;) {
      Command* command = *link;
      if (command->enqueued_at >= enqueued_before) break;
      if (command->next) prefetch_event(command->next->event);
      if (!settle(*command) || !releases) {
        kept = command;
        link = &command->next;
        continue;
      }
      *link = command->next;
      if (!*link) queue_.outstanding.last = kept;
      release_event_of(*command);
      command->next = std::exchange(gone, command);
      retired++;
    }
    if (retired) retire_commands(queue_, gone, retired);
    return retired;
  }

 private:
  // True once there is nothing more to learn of the command.
  bool settle(Command& command) {
    if (command.is_stamped || command.is_abandoned) return true;
    cl_int status = CL_QUEUED;
    const bool known = read_status(queue_, command.event, command.number <= queue_.flushed, status);
    if (known && status <= CL_COMPLETE) {
      if (Stream* stream = this_stream()) write_stamps(*stream, began_, command, status);
      return command.is_stamped = true;
    }
    patience--;
    if (known && command.enqueued_at < stuck_before && status != command.reported_status) {
      command.reported_status = static_cast<int8_t>(status);
      if (Stream* stream = this_stream())
        stream->write(slot::rare, trace::Kind::command_status, ticks(),
                      {command.ticket, to_word(status)});
    }
    return false;
  }

  Queue& queue_;
  uint64_t began_ = 0;
};

// The holder may be stuck in the driver, or be this very thread further up its stack. The watcher
// is always waited for: it leaves the latest commands out, and the program may be about to end.
bool claim_queue(Queue& queue, Harvest how) {
  constexpr int most_naps = 100;
  for (int naps = 0; !queue.claim.try_lock(); naps++) {
    if ((how == Harvest::quick && !queue.is_watched) || naps == most_naps) return false;
    nap();
  }
  return true;
}

// Out of order, a command may end long before those ahead of it. Searching the whole queue only
// when its backlog has doubled keeps the cost for each command constant.
size_t patience_for(const Queue& queue, Harvest how) {
  constexpr size_t unfinished_to_pass = 8;
  if (!queue.is_out_of_order) return 1;
  if (queue.backlog() >= queue.next_full_scan) return SIZE_MAX;
  return how == Harvest::thorough ? unfinished_to_pass * 32 : unfinished_to_pass;
}

}  // namespace

constinit Relaxed<bool> awaits_destructors;

bool read_status(const Queue& queue, cl_event event, bool may_flush, cl_int& status) {
  const Library& library = *queue.library;
  cl_ulong end = 0;
  // Only a command that has ended has stamps, though not every driver keeps to that.
  if (!may_flush && !queue.status_is_passive &&
      read_stamp(queue, event, CL_PROFILING_COMMAND_END, end) != CL_SUCCESS)
    return false;
  return library.call<Api::clGetEventInfo>(event, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status,
                                           &status, nullptr) == CL_SUCCESS;
}

void harvest(Queue& queue, Harvest how) {
  if (queue.backlog() == 0) return;
  const OwnWork work("reading device stamps");
  if (!claim_queue(queue, how)) return;
  queue.polled_at = work.began();
  queue.enqueued_when_polled = static_cast<uint64_t>(queue.enqueued);
  Sweep sweep(queue);
  sweep.patience = patience_for(queue, how);
  const bool is_full_scan = sweep.patience == SIZE_MAX;
  const uint64_t retired = sweep.run();
  if (is_full_scan || queue.backlog() * 2 < queue.next_full_scan)
    queue.next_full_scan = queue.backlog() * 2;
  queue.claim.unlock();
  if (retired && current_stream())
    add_timing_cost(*current_stream(), ticks() - work.began(), retired);
}

void harvest_overdue(Queue& queue, uint64_t enqueued_before, uint64_t stuck_before) {
  constexpr size_t statuses_in_order = 64;
  if (queue.backlog() == 0 || !queue.claim.try_lock()) return;
  const OwnWork work(nullptr);  // it holds up no thread of the program's
  queue.is_watched = true;
  Sweep sweep(queue);
  sweep.patience = queue.is_out_of_order ? SIZE_MAX : statuses_in_order;
  sweep.enqueued_before = enqueued_before;
  sweep.stuck_before = stuck_before;
  // Not every driver's reference counts are safe from a second thread. But no other may come by,
  // while the events keep alive a released queue's context, or a buffer whose end is awaited.
  sweep.releases = (queue.references <= 0 || awaits_destructors) && stuck_before != 0;
  sweep.run();
  queue.is_watched = false;
  queue.claim.unlock();
}

}  // namespace clwhy::recorder
