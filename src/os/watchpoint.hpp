// The processor's watchpoints. They change no memory and no page's rights, and see only what one
// thread's own instructions do: neither other threads, nor a device, nor a system call.
#pragma once

#include <cstddef>
#include <cstdint>

namespace clwhy::os {

inline constexpr size_t watchpoints_per_thread = 4;

// Runs as a signal handler, in the thread that made the access, before its next instruction.
using WatchpointHandler = void(int watchpoint, const void* next_instruction);

// Whether a hit in this thread would now reach `handler`. Hits come as a signal that is ignored by
// default. It is left to a program that handles or blocks it, so ask again before trusting a hit.
bool listen_for_watchpoints(WatchpointHandler* handler);

class Watchpoint {
 public:
  // The first call ties it to the calling thread. `bytes` is 1, 2, 4 or 8, and divides `address`.
  bool watch(uintptr_t address, size_t bytes, bool loads_too);
  void stop() const;  // from any thread, or the handler
  void close();
  int id() const { return descriptor_; }

 private:
  int descriptor_ = -1;
  uint64_t identity_ = 0;
};

// The C library's string functions load whole vectors, up to this far outside their strings.
inline constexpr size_t widest_overread = 256;
bool is_in_c_library(const void* instruction);

// False, rather than a crash, if the memory is not there. It hits no watchpoint.
bool copy_if_readable(void* to, uintptr_t from, size_t size);

}  // namespace clwhy::os
