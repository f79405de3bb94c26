#include "os/clock.hpp"

#include <cpuid.h>

#include "os/windows/win32.hpp"

namespace clwhy::os {

uint64_t monotonic_ns() {
  constexpr int64_t second = 1'000'000'000;
  LARGE_INTEGER count, rate;
  QueryPerformanceCounter(&count);
  QueryPerformanceFrequency(&rate);
  return count.QuadPart / rate.QuadPart * second +
         count.QuadPart % rate.QuadPart * second / rate.QuadPart;
}

void sleep_ns(uint64_t span) { Sleep(milliseconds_in(span)); }

bool cycle_counter_is_trusted() {
  constexpr unsigned power_management = 0x8000'0007, invariant_counter = 1 << 8;
  unsigned a = 0, b = 0, c = 0, d = 0;
  return __get_cpuid(power_management, &a, &b, &c, &d) && d & invariant_counter;
}

}  // namespace clwhy::os
