#include "record/recorder/calls/evidence.hpp"

#include <algorithm>

#include "record/recorder/calls/call.hpp"
#include "record/recorder/entry/linker.hpp"
#include "record/recorder/support/own_work.hpp"
#include "record/recorder/support/slots.hpp"
#include "record/recorder/support/system.hpp"
#include "record/recorder/timing/timing.hpp"

namespace clwhy::recorder {
namespace {

constexpr uint64_t slow_call_ns = 100'000;
constexpr uint64_t always_explained_ns = 1'000'000;
constexpr uint64_t fresh_baseline_ns = 100'000, oldest_baseline_ns = 2'000'000;
constexpr uint64_t time_per_reading_cost = 100;      // readings take 1% of a busy thread's time
constexpr uint64_t reading_credit_ns = 100'000'000;  // after a first millisecond's worth
constexpr int32_t threads_with_own_allowance = 32, allowances_of_a_crowd = 2;
constexpr char reading_counters[] = "reading the thread's counters";

// The kernel adds up a process's usage over all its threads, and libraries are counted under the
// dynamic linker's lock. Many threads would queue up for both, so they share a recent answer.
Relaxed<uint64_t> libraries_loaded;
system::Usage shared_process_usage(uint64_t now) {
  static Relaxed<uint64_t> stale_at, faults, user_ns, system_ns;
  if (thread_count() > threads_with_own_allowance && now < stale_at)
    return {.known = true, .faults = faults, .user_ns = user_ns, .system_ns = system_ns};
  stale_at = now + ns_to_ticks(oldest_baseline_ns);
  const system::Usage usage = system::process_usage();
  libraries_loaded = linker_counts().loaded;
  faults = usage.faults;
  user_ns = usage.user_ns;
  system_ns = usage.system_ns;
  return usage;
}

}  // namespace

// Replaces the baseline, and gives the time after that.
uint64_t Evidence::read_counters(uint64_t now) {
  namespace known = trace::evidence;
  Counters next = baseline_;
  // First, because the kernel may notice here that the thread's turn is over.
  next.cpu_ns = system::thread_cpu_ns();
  next.known = known::libraries | (baseline_.known & known::run_queue);
  const system::Usage thread = system::thread_usage(), process = shared_process_usage(now);
  if (thread.known && process.known) next.known |= known::usage;
  next.libraries = std::max<uint64_t>(next.libraries, libraries_loaded);
  next.voluntary = thread.voluntary_switches;
  next.involuntary = thread.involuntary_switches;
  next.thread_faults = thread.faults;
  next.process_faults = std::max(next.process_faults, process.faults);
  next.process_user_ns = std::max(next.process_user_ns, process.user_ns);
  next.process_system_ns = std::max(next.process_system_ns, process.system_ns);
  // The delay can only have grown if the thread left its core.
  if (!baseline_.time || next.voluntary != baseline_.voluntary ||
      next.involuntary != baseline_.involuntary) {
    next.known &= ~known::run_queue;
    if (system::read_run_queue_delay(next.run_queue_ns)) next.known |= known::run_queue;
    run_queue_seen_ns_ = next.run_queue_ns;
  }
  next.time = ticks();
  baseline_ = next;

  // A reading that was interrupted says nothing about the next one's cost.
  cost_ = std::min(next.time - now, cost_ ? cost_ * 2 : ns_to_ticks(10'000));
  // Many threads cannot all be running, so they share the allowance of a few.
  const int32_t threads = thread_count();
  const uint64_t crowding =
      threads > threads_with_own_allowance ? threads / allowances_of_a_crowd : 1;
  const uint64_t price = cost_ * time_per_reading_cost * crowding;
  paid_until_ = std::max(paid_until_, now) + price;
  const bool has_credit = paid_until_ < now + ns_to_ticks(reading_credit_ns);
  const uint64_t lasts =
      has_credit ? ns_to_ticks(fresh_baseline_ns) : ns_to_ticks(oldest_baseline_ns);
  stale_at_ = next.time + (has_credit ? lasts : std::max(lasts, price));
  slow_ticks_ = ns_to_ticks(has_credit ? slow_call_ns : always_explained_ns);
  return ticks();
}

// A thread whose turn is nearly over tends to lose its core in the reading. The program sees that
// wait as part of its call, so the call then starts before it, from the counters as they were.
uint64_t Evidence::renew_baseline(uint64_t now) {
  const OwnWork work(nullptr);
  const uint64_t delay_before_ns = run_queue_seen_ns_, end = read_counters(now);
  if (ticks_to_ns(end - now) < slow_call_ns) return end;
  const uint64_t elapsed_ns = ticks_to_ns(read_counters(end) - now);
  const uint64_t waited_ns = std::min(run_queue_seen_ns_ - delay_before_ns, elapsed_ns);
  if (waited_ns < elapsed_ns / 2) {
    note_own_work(reading_counters, elapsed_ns - waited_ns);
    return ticks();
  }
  baseline_.time = now;
  baseline_.run_queue_ns -= waited_ns;
  baseline_.involuntary -= baseline_.involuntary > 0;
  return now;
}

uint64_t Evidence::read_run_queue_total() {
  system::read_run_queue_delay(run_queue_seen_ns_);
  return run_queue_seen_ns_;
}

void Evidence::write(Stream& stream, const Call* command) {
  const OwnWork work(reading_counters);
  cl_int status = 0;
  const bool has_status = command && status_at_return(*command, status);
  const Counters before = baseline_;
  const uint64_t now = read_counters(work.began());
  const Counters& after = baseline_;
  const uint8_t known = (before.known & after.known) | (has_status ? trace::evidence::status : 0);
  stream.write(
      slot::evidence, trace::Kind::evidence, now,
      {known, ticks_to_ns(after.time - before.time), after.cpu_ns - before.cpu_ns,
       known & trace::evidence::run_queue ? after.run_queue_ns - before.run_queue_ns : 0,
       after.voluntary - before.voluntary, after.involuntary - before.involuntary,
       after.thread_faults - before.thread_faults, after.process_faults - before.process_faults,
       after.process_faults, after.libraries - before.libraries, after.libraries, to_word(status),
       after.process_user_ns - before.process_user_ns,
       after.process_system_ns - before.process_system_ns});
}

}  // namespace clwhy::recorder
