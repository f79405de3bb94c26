#include "record/collect/memory.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "record/collect/failure.hpp"
#include "record/collect/files.hpp"
#include "record/drain/system.hpp"

namespace clwhy::collect {
namespace {

// The number after `label` in a small file; the largest number if there is none.
uint64_t number_in_file(const std::string& path, std::string_view label = "") {
  char text[4096];
  const size_t at = drain::read_front(path.c_str(), text).find(label);
  if (at == std::string_view::npos) return UINT64_MAX;
  char* end = nullptr;
  const uint64_t number = strtoull(text + at + label.size(), &end, 10);
  return end == text + at + label.size() ? UINT64_MAX : number;
}

// Most of what a group uses may be files' pages, which give way, so its limit alone counts.
uint64_t control_group_limit() {
  uint64_t least = UINT64_MAX;
  drain::Path groups;
  for (const std::string& line : split_at(drain::read_front("/proc/self/cgroup", groups), "\n")) {
    const bool is_unified = line.starts_with("0::/");
    if (!is_unified && line.find(":memory:/") == std::string::npos) continue;
    for (std::string group = line.substr(line.find('/'));; group = folder_of(group)) {
      least = std::min(least, number_in_file(is_unified ? "/sys/fs/cgroup" + group + "/memory.max"
                                                        : "/sys/fs/cgroup/memory" + group +
                                                              "/memory.limit_in_bytes"));
      if (group == "/") break;
    }
  }
  return least;
}

[[noreturn]] void work_as_expendable(const std::function<void()>& work) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  // The parent's handlers pass signals on to a program that may still run.
  for (int number = 1; number < SIGRTMIN; number++)
    if (signal(number, SIG_DFL) == SIG_IGN) signal(number, SIG_IGN);
  dprintf(drain::open_file("/proc/self/oom_score_adj", O_WRONLY).get(), "1000");
  work();
  fflush(nullptr);
  _exit(0);
}

}  // namespace

uint64_t available_memory() {
  const uint64_t free_kib = number_in_file("/proc/meminfo", "MemAvailable:");
  uint64_t least = std::min(control_group_limit(), std::min(free_kib, UINT64_MAX >> 10) << 10);
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA})
    if (rlimit limit{}; getrlimit(resource, &limit) == 0)
      least = std::min<uint64_t>(least, limit.rlim_cur);
  return least;
}

int run_expendably(const std::function<void()>& work) {
  fflush(nullptr);
  const pid_t child = fork();
  if (child < 0) fail("cannot start a process");
  if (child == 0) work_as_expendable(work);
  int status = 0;
  waitpid(child, &status, 0);
  return WIFSIGNALED(status) ? WTERMSIG(status) : 0;
}

}  // namespace clwhy::collect
