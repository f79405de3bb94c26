#include "record/recorder/linux/module_list.hpp"

#include <sys/auxv.h>

#include <atomic>
#include <cstddef>
#include <span>

#include "os/linux/c_library.hpp"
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
  os::on_fork(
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

bool walk_modules(ModuleVisit* visit, void* state) {
  struct Walk {
    ModuleVisit* visit;
    void* state;
    uintptr_t main_program;
  } walk{visit, state, getauxval(AT_PHDR)};
  const ForkDelay delay;
  return dl_iterate_phdr(
      [](dl_phdr_info* given, size_t size, void* data) -> int {
        const Walk& walk = *static_cast<Walk*>(data);
        const bool is_main = reinterpret_cast<uintptr_t>(given->dlpi_phdr) == walk.main_program;
        dl_phdr_info module{given->dlpi_addr, is_main || !given->dlpi_name ? "" : given->dlpi_name,
                            given->dlpi_phdr, given->dlpi_phnum};
        if (size > offsetof(dl_phdr_info, dlpi_subs)) {
          module.dlpi_adds = given->dlpi_adds;
          module.dlpi_subs = given->dlpi_subs;
        }
        return walk.visit(module, walk.state);
      },
      &walk);
}

const ElfW(Phdr) * segment_at(const dl_phdr_info& module, uintptr_t address) {
  for (const ElfW(Phdr) & part : std::span(module.dlpi_phdr, module.dlpi_phnum))
    if (part.p_type == PT_LOAD && address - module.dlpi_addr - part.p_vaddr < part.p_memsz)
      return &part;
  return nullptr;
}

LinkerCounts linker_counts() {
  LinkerCounts counts{};
  find_module([&counts](const dl_phdr_info& module) {
    // Android keeps no counts before version 11. The length of the list changes when they would.
    const bool is_counted = module.dlpi_adds || module.dlpi_subs;
    counts = is_counted ? LinkerCounts{module.dlpi_adds, module.dlpi_subs}
                        : LinkerCounts{counts.loaded + 1, counts.unloaded - 1};
    return is_counted;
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
