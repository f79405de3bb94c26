#include "os/machine.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "os/file.hpp"
#include "os/linux/c_library.hpp"

namespace clwhy::os {
namespace {

// Copies the value in the first line of the form `key: value` or `key="value"`.
bool copy_value(const char* text, const char* key, std::span<char> into) {
  for (const char* line = text; line; line = strchr(line, '\n'), line += line != nullptr) {
    if (strncmp(line, key, strlen(key)) != 0) continue;
    const char* value = line + strlen(key);
    value += strspn(value, " \t");
    if (*value != ':' && *value != '=') continue;
    value += 1 + strspn(value + 1, " \t\"");
    const int size = static_cast<int>(strcspn(value, "\"\n"));
    return snprintf(into.data(), into.size(), "%.*s", size, value) > 0;
  }
  return false;
}

uint64_t number_or_most(const char* text) {
  return *text >= '0' && *text <= '9' ? strtoull(text, nullptr, 10) : UINT64_MAX;
}

// The least limit of a control group and its parents. Most of what a group uses may be files'
// pages, which give way, so its limit alone counts.
uint64_t group_limit(const char* groups, const char* controller, const char* root,
                     const char* file) {
  const char* line = strstr(groups, controller);
  if (!line) return UINT64_MAX;
  line = strchr(line, '/');
  uint64_t least = UINT64_MAX;
  for (std::string_view group(line, strcspn(line, "\n"));; group = {line, group.rfind('/')}) {
    Path text;
    snprintf(text, sizeof text, "%s%.*s/%s", root, static_cast<int>(group.size()), line, file);
    least = std::min(least, number_or_most(read_front(text, text).data()));
    if (group.empty()) return least;
  }
}

// Android keeps its names in the C library, and has none of the usual files.
void describe_c_library(Machine& machine) {
  if (c_library() == CLibrary::glibc) {
    snprintf(machine.c_library, sizeof machine.c_library, "glibc %s", extra::glibc_version());
    return;
  }
  const bool is_android = c_library() == CLibrary::bionic;
  snprintf(machine.c_library, sizeof machine.c_library, "%s", is_android ? "bionic" : "musl");
  if (!is_android) return;
  char value[92] = "";
  const char* space = extra::system_property("ro.build.version.release", value) ? " " : "";
  snprintf(machine.system, sizeof machine.system, "Android%s%s", space, value);
  if (extra::system_property("ro.product.model", value))
    snprintf(machine.board, sizeof machine.board, "%s", value);
  if (extra::system_property("ro.soc.model", value))
    snprintf(machine.processor, sizeof machine.processor, "%s", value);
}

}  // namespace

Machine this_machine() {
  Machine machine{};
  utsname system{};
  uname(&system);
  snprintf(machine.host, sizeof machine.host, "%s", system.nodename);
  snprintf(machine.kernel, sizeof machine.kernel, "%s %s %s", system.sysname, system.release,
           system.machine);
  read_front("/proc/device-tree/model", machine.board);
  char text[4096];
  read_front("/proc/cpuinfo", text);
  if (!copy_value(text, "model name", machine.processor) &&
      !copy_value(text, "Processor", machine.processor))
    memcpy(machine.processor, machine.board, sizeof machine.board);
  if (read_front("/etc/os-release", text).empty()) read_front("/usr/lib/os-release", text);
  copy_value(text, "PRETTY_NAME", machine.system);
  describe_c_library(machine);
  machine.memory = static_cast<uint64_t>(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return machine;
}

size_t usable_cores() {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed)
                                                             : sysconf(_SC_NPROCESSORS_ONLN);
}

uint64_t available_memory() {
  char text[4096], free_kib[32] = "";
  copy_value(read_front("/proc/meminfo", text).data(), "MemAvailable", free_kib);
  read_front("/proc/self/cgroup", text);
  uint64_t least =
      std::min({std::min(number_or_most(free_kib), UINT64_MAX >> 10) << 10,
                group_limit(text, "0::/", "/sys/fs/cgroup", "memory.max"),
                group_limit(text, ":memory:/", "/sys/fs/cgroup/memory", "memory.limit_in_bytes")});
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA})
    if (rlimit limit{}; getrlimit(resource, &limit) == 0)
      least = std::min<uint64_t>(least, limit.rlim_cur);
  return least;
}

}  // namespace clwhy::os
