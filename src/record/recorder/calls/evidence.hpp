// What the kernel knows of why a call was slow: CPU time, waits for a core, and page faults.
//
// Reading the counters takes microseconds. So a baseline is taken before a call only when the last
// one has grown stale, and the cost of both readings is held to a small share of the thread's time.
#pragma once

#include <cstdint>

#include "record/recorder/transport/stream.hpp"

namespace clwhy::recorder {

struct Call;

// Belongs to one thread, and starts as zeros.
class Evidence {
 public:
  // The time at which the call starts.
  [[gnu::always_inline]] uint64_t start_call() {
    const uint64_t now = ticks();
    if (now < stale_at_) [[likely]]
      return now;
    return renew_baseline(now);
  }

  // `command` is the call if it enqueued one, or else null.
  [[gnu::always_inline]] void end_call(Stream& stream, uint64_t duration, const Call* command) {
    if (duration >= slow_ticks_) [[unlikely]]
      write(stream, command);
  }

  // When the thread's latest call returned, or 0.
  uint64_t latest() const { return latest_; }
  void set_latest(uint64_t time) { latest_ = time; }

  // The thread's waits for a core, in all: as last read, and afresh. 0 if the kernel does not say.
  uint64_t run_queue_total() const { return run_queue_seen_ns_; }
  uint64_t read_run_queue_total();

 private:
  struct Counters {
    uint64_t time, cpu_ns, run_queue_ns, voluntary, involuntary;
    uint64_t thread_faults, process_faults, libraries;
    uint64_t process_user_ns, process_system_ns;
    uint8_t known;
  };

  uint64_t renew_baseline(uint64_t now);
  void write(Stream& stream, const Call* command);
  uint64_t read_counters(uint64_t now);

  uint64_t stale_at_, slow_ticks_, latest_;
  uint64_t cost_;        // of a reading, in ticks
  uint64_t paid_until_;  // the time by which the readings so far will have been a small share
  uint64_t run_queue_seen_ns_;
  Counters baseline_;
};

}  // namespace clwhy::recorder
