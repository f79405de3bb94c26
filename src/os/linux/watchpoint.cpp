#include "os/watchpoint.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <ucontext.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <csignal>
#include <string_view>

#include "os/thread.hpp"

namespace clwhy::os {
namespace {

constexpr int watchpoint_signal = SIGURG;
std::atomic<WatchpointHandler*> watchpoint_handler;

// Other processors stop before the access, and have not been tried.
#ifdef __x86_64__
constexpr bool has_watchpoints = true;
greg_t instruction_of(const ucontext_t& context) { return context.uc_mcontext.gregs[REG_RIP]; }
#else
constexpr bool has_watchpoints = false;
uintptr_t instruction_of(const ucontext_t&) { return 0; }
#endif

void on_watchpoint_signal(int, siginfo_t* info, void* context) {
  if (info->si_code != POLL_IN) return;
  const int saved = errno;
  watchpoint_handler.load()(
      info->si_fd, reinterpret_cast<void*>(instruction_of(*static_cast<ucontext_t*>(context))));
  errno = saved;
}

}  // namespace

bool listen_for_watchpoints(WatchpointHandler* handler) {
  sigset_t blocked;
  struct sigaction action {};
  if (!has_watchpoints || pthread_sigmask(SIG_BLOCK, nullptr, &blocked) != 0 ||
      sigismember(&blocked, watchpoint_signal) ||
      sigaction(watchpoint_signal, nullptr, &action) != 0)
    return false;
  if (action.sa_handler != SIG_DFL) return action.sa_sigaction == on_watchpoint_signal;
  watchpoint_handler = handler;
  action.sa_sigaction = on_watchpoint_signal;
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  sigfillset(&action.sa_mask);
  return sigaction(watchpoint_signal, &action, nullptr) == 0;
}

bool Watchpoint::watch(uintptr_t address, size_t bytes, bool loads_too) {
  perf_event_attr event{};
  event.type = PERF_TYPE_BREAKPOINT;
  event.size = sizeof event;
  event.sample_period = 1;
  event.bp_type = loads_too ? HW_BREAKPOINT_RW : HW_BREAKPOINT_W;
  event.bp_addr = address;
  event.bp_len = bytes;
  // A signal from inside a system call could cut that call short.
  event.exclude_kernel = event.exclude_hv = 1;
  if (descriptor_ >= 0) return ioctl(descriptor_, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &event) == 0;

  descriptor_ =
      static_cast<int>(syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC));
  if (descriptor_ < 0) return false;
  const f_owner_ex owner{F_OWNER_TID, static_cast<pid_t>(thread_id())};
  if (ioctl(descriptor_, PERF_EVENT_IOC_ID, &identity_) == 0 &&
      fcntl(descriptor_, F_SETOWN_EX, &owner) == 0 &&
      fcntl(descriptor_, F_SETSIG, watchpoint_signal) == 0 &&
      fcntl(descriptor_, F_SETFL, O_ASYNC) == 0)
    return true;
  ::close(descriptor_);
  descriptor_ = -1;
  return false;
}

void Watchpoint::stop() const { ioctl(descriptor_, PERF_EVENT_IOC_DISABLE, 0); }

void Watchpoint::close() {
  // The program may have closed the descriptor, and opened a file of its own under that number.
  uint64_t identity = 0;
  if (ioctl(descriptor_, PERF_EVENT_IOC_ID, &identity) == 0 && identity == identity_)
    ::close(descriptor_);
  descriptor_ = -1;
}

bool is_in_c_library(const void* instruction) {
  Dl_info module{};
  if (!dladdr(instruction, &module) || !module.dli_fname) return false;
  std::string_view name = module.dli_fname;
  name.remove_prefix(name.rfind('/') + 1);
  return name.starts_with("libc.") || name.starts_with("libc-") || name.starts_with("ld-");
}

bool copy_if_readable(void* to, uintptr_t from, size_t size) {
  const iovec target{to, size}, source{reinterpret_cast<void*>(from), size};
  return syscall(SYS_process_vm_readv, thread_id(), &target, 1, &source, 1, 0) ==
         static_cast<long>(size);
}

}  // namespace clwhy::os
