#include "os/machine.hpp"

#include <cpuid.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "os/windows/win32.hpp"

namespace clwhy::os {
namespace {

MEMORYSTATUSEX memory_status() {
  MEMORYSTATUSEX status{.dwLength = sizeof status};
  GlobalMemoryStatusEx(&status);
  return status;
}

void name_processor(std::span<char> name) {
  constexpr unsigned first_part = 0x8000'0002;
  unsigned words[3][4] = {};
  for (unsigned i = 0; i < std::size(words); i++)
    __get_cpuid(first_part + i, &words[i][0], &words[i][1], &words[i][2], &words[i][3]);
  int size = snprintf(name.data(), name.size(), "%.48s", reinterpret_cast<char*>(words));
  while (size > 0 && name[size - 1] == ' ') name[--size] = '\0';
}

}  // namespace

Machine this_machine() {
  Machine machine{.memory = memory_status().ullTotalPhys};
  wchar_t host[MAX_COMPUTERNAME_LENGTH + 1];
  if (DWORD size = std::size(host); GetComputerNameW(host, &size))
    to_utf8({host, size}, machine.host);
  name_processor(machine.processor);
  // GetVersionEx answers with the newest version that the program has heard of.
  OSVERSIONINFOW version{.dwOSVersionInfoSize = sizeof version};
  system_function<LONG(OSVERSIONINFOW*)>(L"ntdll", "RtlGetVersion")(&version);
  auto* wine = system_function<const char*()>(L"ntdll", "wine_get_version");
  snprintf(machine.system, sizeof machine.system, "Windows %lu.%lu.%lu%s%s", version.dwMajorVersion,
           version.dwMinorVersion, version.dwBuildNumber, wine ? " under Wine " : "",
           wine ? wine() : "");
  return machine;
}

size_t usable_cores() {
  DWORD_PTR ours = 0, all = 0;
  GetProcessAffinityMask(GetCurrentProcess(), &ours, &all);
  return ours == all ? GetActiveProcessorCount(ALL_PROCESSOR_GROUPS) : __builtin_popcountll(ours);
}

uint64_t available_memory() {
  const MEMORYSTATUSEX status = memory_status();
  return std::min(status.ullAvailPhys, status.ullAvailPageFile);
}

}  // namespace clwhy::os
