#include "record/recorder/support/system.hpp"

#include <algorithm>

#include "os/clock.hpp"
#include "os/windows/win32.hpp"
#include "record/recorder/support/spin_lock.hpp"
#include "record/recorder/support/valgrind.hpp"

// clang-format off
#include <psapi.h>
// clang-format on

extern "C" BOOLEAN NTAPI RtlDllShutdownInProgress();  // NOLINT(readability-identifier-naming)

namespace clwhy::recorder {

bool nap() {
  if (RtlDllShutdownInProgress()) return false;
  // The shortest sleep lasts 15.6 ms. This yields even to a thread of lower priority.
  constexpr uint64_t nap_ns = 70'000;
  for (const uint64_t end = os::monotonic_ns() + nap_ns; os::monotonic_ns() < end;)
    SwitchToThread();
  return true;
}

bool valgrind::is_running = false;
void valgrind::change_reporting(bool /*enable*/) {}

namespace system {

void* sparse_pages(size_t size) {
  return VirtualAlloc(nullptr, size, MEM_RESERVE | MEM_COMMIT, PAGE_READWRITE);
}

// Without a fault, which the program's handlers would see. VirtualQuery takes as long as the region
// is large, so it is kept for pages that are not resident.
bool can_read(uintptr_t address) {
  const auto allows = [](DWORD rights) {
    return rights && !(rights & (PAGE_NOACCESS | PAGE_GUARD));
  };
  PSAPI_WORKING_SET_EX_INFORMATION page{reinterpret_cast<void*>(address)};
  if (K32QueryWorkingSetEx(GetCurrentProcess(), &page, sizeof page) && page.VirtualAttributes.Valid)
    return allows(page.VirtualAttributes.Win32Protection);
  MEMORY_BASIC_INFORMATION region{};
  return VirtualQuery(page.VirtualAddress, &region, sizeof region) && region.State == MEM_COMMIT &&
         allows(region.Protect);
}

uintptr_t heap_end() { return 0; }  // no part of the heap is sure to stay

// Windows counts processor time in ticks of 15.6 ms, and tells nothing of waits for a core.
Usage thread_usage() { return {}; }
Usage process_usage() { return {}; }
uint64_t thread_cpu_ns() { return 0; }
bool read_run_queue_delay(uint64_t& /*delay_ns*/) { return false; }

String trace_path_of(std::string_view path) {
  String converted(path.size() > 1 && path[1] == ':' ? "/" : "");
  converted += path;
  std::replace(converted.begin(), converted.end(), '\\', '/');
  return converted;
}

String working_directory() {
  os::Path path;
  return os::resolve_path(".", path) ? trace_path_of(path) : String();
}

ReadResult read_file(const char* path, size_t most_bytes, String& contents) {
  if (path[0] == '/' && path[1] && path[2] == ':') path++;
  const os::FileStatus status = os::status_of(path);
  if (status.kind != os::FileStatus::Kind::regular) return ReadResult::absent;
  if (status.size > most_bytes) return ReadResult::too_large;
  const os::File file = os::File::open(path, os::File::Mode::read);
  char* bytes = contents.grow(status.size);
  return file && (!status.size || (bytes && file.read({bytes, status.size}) == status.size))
             ? ReadResult::read
             : ReadResult::failed;
}

void* load_function(const char* library, const char* name) {
  const HMODULE module = LoadLibraryW(os::Wide(library));
  return module ? reinterpret_cast<void*>(GetProcAddress(module, name)) : nullptr;
}

}  // namespace system
}  // namespace clwhy::recorder
