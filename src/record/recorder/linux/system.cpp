#include "record/recorder/support/system.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "os/linux/c_library.hpp"
#include "record/recorder/support/spin_lock.hpp"
#include "record/recorder/support/valgrind.hpp"
#include "record/recorder/transport/stream.hpp"

bool clwhy::recorder::nap() {
  const int saved = errno;
  const long pause[2] = {0, 20'000};
  syscall(SYS_nanosleep, pause, nullptr);
  errno = saved;
  return true;
}

namespace clwhy::recorder::system {
namespace {

uint64_t faults_in(const rusage& usage) { return usage.ru_minflt + usage.ru_majflt; }

uint64_t nanoseconds_in(const timeval& time) {
  return (uint64_t{1'000'000} * time.tv_sec + time.tv_usec) * 1000;
}

template <class Who>
Usage usage_of(Who who) {
  rusage usage{};
  const bool known = getrusage(who, &usage) == 0;
  return {known,
          faults_in(usage),
          nanoseconds_in(usage.ru_utime),
          nanoseconds_in(usage.ru_stime),
          static_cast<uint64_t>(usage.ru_nvcsw),
          static_cast<uint64_t>(usage.ru_nivcsw)};
}

// At exit, Android runs no library's destructors. The first handler to be registered runs last.
[[gnu::constructor]] void stand_in_for_destructor() {
  if (os::c_library() == os::CLibrary::bionic) std::atexit(end_process);
}

}  // namespace

void* sparse_pages(size_t size) {
  const int saved = errno;
  void* memory = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  // Neighbouring mappings merge, and a huge page would make all of them resident.
  if (memory != MAP_FAILED) madvise(memory, size, MADV_NOHUGEPAGE);
  errno = saved;
  return memory == MAP_FAILED ? nullptr : memory;
}

// The kernel copies the signal set in before it rejects the operation, so this changes nothing and
// fails in one of two ways. Sandboxes allow the call, unlike process_vm_readv.
bool can_read(uintptr_t address) {
  constexpr int no_such_operation = -1;
  constexpr size_t signal_set_bytes = 8;
  const int saved = errno;
  errno = 0;
  char byte = 0;
  const iovec to{&byte, 1}, from{reinterpret_cast<void*>(address), 1};
  if (valgrind::is_running)  // which would complain of the other
    syscall(SYS_process_vm_readv, getpid(), &to, 1, &from, 1, 0);
  else
    syscall(SYS_rt_sigprocmask, no_such_operation, address, nullptr, signal_set_bytes);
  const bool readable = errno != EFAULT;
  errno = saved;
  return readable;
}

bool is_exit_orderly() { return true; }  // a signal runs no destructor

uintptr_t heap_end() { return reinterpret_cast<uintptr_t>(sbrk(0)); }

Usage thread_usage() { return usage_of(RUSAGE_THREAD); }
Usage process_usage() { return usage_of(RUSAGE_SELF); }

uint64_t thread_cpu_ns() {
  timespec cpu{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &cpu);
  return uint64_t{1'000'000'000} * cpu.tv_sec + cpu.tv_nsec;
}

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

String trace_path_of(std::string_view path) { return String(path); }

String working_directory() {
  char* path = getcwd(nullptr, 0);
  String directory(path ? path : "");
  std::free(path);
  return directory;
}

// The raw calls are no cancellation points.
ReadResult read_file(const char* path, size_t most_bytes, String& contents) {
  struct stat about {};
  if (stat(path, &about) != 0 || !S_ISREG(about.st_mode)) return ReadResult::absent;
  if (static_cast<uint64_t>(about.st_size) > most_bytes) return ReadResult::too_large;
  const long file = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (file < 0) return ReadResult::failed;
  const auto size = static_cast<size_t>(about.st_size);
  size_t done = 0;
  for (char* bytes = contents.grow(size); bytes && done < size;) {
    const long count = syscall(SYS_read, file, bytes + done, size - done);
    if (count > 0)
      done += count;
    else if (count == 0 || errno != EINTR)
      break;
  }
  syscall(SYS_close, file);
  return done == size ? ReadResult::read : ReadResult::failed;
}

void* load_function(const char* library, const char* name) {
  void* handle = dlopen(library, RTLD_NOW | RTLD_LOCAL);
  return handle ? dlsym(handle, name) : nullptr;
}

}  // namespace clwhy::recorder::system
