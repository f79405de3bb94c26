#include "os/clock.hpp"

#include <cstring>
#include <ctime>

#include "os/file.hpp"

namespace clwhy::os {

uint64_t monotonic_ns() {
  timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<uint64_t>(now.tv_sec) * 1'000'000'000 + now.tv_nsec;
}

void sleep_ns(uint64_t span) {
  const timespec time{static_cast<time_t>(span / 1'000'000'000),
                      static_cast<long>(span % 1'000'000'000)};
  nanosleep(&time, nullptr);
}

bool cycle_counter_is_trusted() {
  // The kernel strikes a counter off this list when it stops, drifts or differs between cores.
  char trusted[256] = " ";
  read_front("/sys/devices/system/clocksource/clocksource0/available_clocksource",
             std::span(trusted).subspan(1));
  return strstr(trusted, " tsc ") || strstr(trusted, " arch_sys_counter ");
}

}  // namespace clwhy::os
