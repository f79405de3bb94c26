#include "record/recorder/calls/evidence.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "record/recorder/calls/call.hpp"
#include "record/recorder/entry/module_list.hpp"
#include "record/recorder/support/own_work.hpp"
#include "record/recorder/support/slots.hpp"
#include "record/recorder/timing/timing.hpp"

namespace clwhy::recorder {
namespace {

constexpr uint64_t slow_call_ns = 100'000;
constexpr uint64_t always_explained_ns = 1'000'000;
constexpr uint64_t fresh_baseline_ns = 100'000, oldest_baseline_ns = 2'000'000;
constexpr uint64_t time_per_reading_cost = 100;      // readings take 1% of a busy thread's time
constexpr uint64_t reading_credit_ns = 100'000'000;  // after a first millisecond's worth
constexpr char reading_counters[] = "reading the thread's counters";

// Opened anew each time, since a descriptor that stayed open would be the program's to see, close
// or reuse. The raw calls are no cancellation points.
bool read_run_queue_delay(uint64_t& delay_ns) {
  char text[96];
  std::snprintf(text, sizeof text, "/proc/self/task/%ld/schedstat", syscall(SYS_gettid));
  const long file = syscall(SYS_openat, AT_FDCWD, text, O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const long size = syscall(SYS_read, file, text, sizeof text - 1);
  syscall(SYS_close, file);
  text[std::max(size, 0L)] = '\0';
  const char* second_field = std::strchr(text, ' ');
  if (!second_field || text[0] == '0') return false;  // zeros: the kernel keeps no statistics
  delay_ns = std::strtoull(second_field, nullptr, 10);
  return true;
}

uint64_t faults_in(const rusage& usage) { return usage.ru_minflt + usage.ru_majflt; }

uint64_t nanoseconds_in(const timeval& time) {
  return (uint64_t{1'000'000} * time.tv_sec + time.tv_usec) * 1000;
}

}  // namespace

// Replaces the baseline, and gives the time after that.
uint64_t Evidence::read_counters(uint64_t now) {
  namespace known = trace::evidence;
  Counters next = baseline_;
  rusage thread{}, process{};
  timespec cpu{};
  // First, because the kernel may notice here that the thread's turn is over.
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
  next.known = known::libraries | (baseline_.known & known::run_queue);
  next.libraries = linker_counts().loaded;
  if (getrusage(RUSAGE_THREAD, &thread) == 0 && getrusage(RUSAGE_SELF, &process) == 0)
    next.known |= known::usage;
  next.voluntary = thread.ru_nvcsw;
  next.involuntary = thread.ru_nivcsw;
  next.thread_faults = faults_in(thread);
  next.process_faults = faults_in(process);
  next.process_user_ns = nanoseconds_in(process.ru_utime);
  next.process_system_ns = nanoseconds_in(process.ru_stime);
  // The delay can only have grown if the thread left its core.
  if (!baseline_.time || next.voluntary != baseline_.voluntary ||
      next.involuntary != baseline_.involuntary) {
    next.known &= ~known::run_queue;
    if (read_run_queue_delay(next.run_queue_ns)) next.known |= known::run_queue;
    run_queue_seen_ns_ = next.run_queue_ns;
  }
  next.time = ticks();
  next.cpu_ns = uint64_t{1'000'000'000} * cpu.tv_sec + cpu.tv_nsec;
  baseline_ = next;

  // A reading that was interrupted says nothing about the next one's cost.
  cost_ = std::min(next.time - now, cost_ ? cost_ * 2 : ns_to_ticks(10'000));
  paid_until_ = std::max(paid_until_, now) + cost_ * time_per_reading_cost;
  const bool has_credit = paid_until_ < now + ns_to_ticks(reading_credit_ns);
  const uint64_t lasts =
      has_credit ? ns_to_ticks(fresh_baseline_ns) : ns_to_ticks(oldest_baseline_ns);
  stale_at_ = next.time + (has_credit ? lasts : std::max(lasts, cost_ * time_per_reading_cost));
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
  read_run_queue_delay(run_queue_seen_ns_);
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
