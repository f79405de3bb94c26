#include "record/drain/system.hpp"

#include <fcntl.h>
#include <linux/futex.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <cstdlib>
#include <cstring>

namespace clwhy::drain {

Descriptor open_file(const char* path, int flags) {
  Descriptor file(open(path, flags | O_CLOEXEC | O_NOCTTY, 0600));
  if (!file || file.get() > STDERR_FILENO) return file;
  return Descriptor(fcntl(file.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

std::string_view read_front(const char* path, std::span<char> buffer) {
  const Descriptor file = open_file(path, O_RDONLY | O_NONBLOCK);
  size_t size = 0;
  for (ssize_t got; file && (got = read(file.get(), &buffer[size], buffer.size() - 1 - size)) > 0;)
    size += got;
  buffer[size] = '\0';
  return {buffer.data(), size};
}

bool has_main_thread_ended() {
  char first;
  return readlink("/proc/self/exe", &first, 1) < 0 && errno == ENOENT;
}

uint64_t file_size_limit() {
  rlimit limit{};
  return getrlimit(RLIMIT_FSIZE, &limit) == 0 ? limit.rlim_cur : UINT64_MAX;
}

bool wait_for_change(const std::atomic<uint32_t>& word, uint32_t seen, uint64_t timeout_ns) {
  // Not a timespec: on 32-bit systems, that may be wider than this system call expects.
  const long timeout[] = {static_cast<long>(timeout_ns / 1'000'000'000),
                          static_cast<long>(timeout_ns % 1'000'000'000)};
  return syscall(SYS_futex, &word, FUTEX_WAIT, seen, timeout) == 0 || errno != ETIMEDOUT;
}

void announce_change(std::atomic<uint32_t>& word) {
  word++;
  syscall(SYS_futex, &word, FUTEX_WAKE, INT_MAX);
}

trace::TickSource choose_tick_source() {
  const char* asked = getenv("CLWHY_CLOCK");
  if (asked && strcasecmp(asked, "monotonic") == 0) return trace::TickSource::monotonic;
  // The kernel strikes a counter off this list when it stops, drifts or differs between cores.
  char trusted[256] = " ";
  read_front("/sys/devices/system/clocksource/clocksource0/available_clocksource",
             std::span(trusted).subspan(1));
  const bool is_x86 = trace::native_counter == trace::TickSource::x86_counter;
  return strstr(trusted, is_x86 ? " tsc " : " arch_sys_counter ") ? trace::native_counter
                                                                  : trace::TickSource::monotonic;
}

trace::Mark take_mark(trace::TickSource source) {
  if (source == trace::TickSource::monotonic) {
    const uint64_t now = trace::monotonic_ns();
    return {now, now};
  }
  // An interrupt between the readings would skew the pair, so the tightest of a few wins.
  trace::Mark best;
  uint64_t tightest = UINT64_MAX;
  for (int attempt = 0; attempt < 5; attempt++) {
    const uint64_t before = trace::read_ticks(source), ns = trace::monotonic_ns();
    const uint64_t width = trace::read_ticks(source) - before;
    if (width < tightest) tightest = width, best = {before + width / 2, ns};
  }
  return best;
}

}  // namespace clwhy::drain
