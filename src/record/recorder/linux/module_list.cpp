#include "record/recorder/linux/module_list.hpp"

#include <pthread.h>

#include <atomic>

#include "record/recorder/entry/linker.hpp"
#include "record/recorder/linux/dynamic_section.hpp"
#include "record/recorder/support/spin_lock.hpp"

namespace clwhy::recorder {
namespace {

// Either side may hold a lock that the other needs, so neither waits longer than about a second.
constexpr int most_naps_at_fork = 15'000;

std::atomic<int> walks_under_way, forks_under_way;

void before_fork() {
  forks_under_way++;
  for (int naps = 0; walks_under_way > 0 && naps < most_naps_at_fork; naps++) nap();
}

[[gnu::constructor]] void watch_forks() {
  pthread_atfork(
      before_fork, [] { forks_under_way--; }, [] { walks_under_way = forks_under_way = 0; });
}

}  // namespace

ForkDelay::ForkDelay() {
  walks_under_way++;
  for (int naps = 0; forks_under_way > 0 && naps < most_naps_at_fork; naps++) {
    walks_under_way--;
    nap();
    walks_under_way++;
  }
}

ForkDelay::~ForkDelay() { walks_under_way--; }

LinkerCounts linker_counts() {
  LinkerCounts counts{};
  find_module([&counts](const dl_phdr_info& module) {
    counts = {module.dlpi_adds, module.dlpi_subs};
    return true;
  });
  return counts;
}

void* first_definition_of(const char* name) {
  void* found = nullptr;
  find_module([&](const dl_phdr_info& module) {
    found = DynamicSection(module).definition_of(name);
    return found != nullptr;
  });
  return found;
}

}  // namespace clwhy::recorder
