// Small things from the kernel that both sides of a pool use.
#pragma once

#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <utility>

#include "trace/file.hpp"
#include "trace/ticks.hpp"

namespace clwhy::drain {

using Path = char[PATH_MAX];

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    const int error = errno;
    if (number_ >= 0) close(number_);
    errno = error;
  }
  int get() const { return number_; }
  explicit operator bool() const { return number_ >= 0; }

 private:
  int number_;
};

// Closes on exec, is private if created, and never takes the place of a closed stdin, stdout or
// stderr, where the program's or our own messages would land in it.
Descriptor open_file(const char* path, int flags);

// As much of the file's front as fits; empty if it is unreadable. A NUL follows it.
std::string_view read_front(const char* path, std::span<char> buffer);

// After pthread_exit in main, /proc/self no longer says what the process runs.
bool has_main_thread_ended();
inline const char* own_executable() {
  return has_main_thread_ended() ? "/proc/thread-self/exe" : "/proc/self/exe";
}

// Growing a file beyond this raises SIGXFSZ.
uint64_t file_size_limit();

// Sleeps while `word` is `seen`. False if the time ran out.
bool wait_for_change(const std::atomic<uint32_t>& word, uint32_t seen, uint64_t timeout_ns);
// Counts `word` up and wakes its sleepers. Safe in a signal handler.
void announce_change(std::atomic<uint32_t>& word);

// The cycle counter if the kernel trusts it, unless CLWHY_CLOCK is `monotonic`.
trace::TickSource choose_tick_source();
trace::Mark take_mark(trace::TickSource source);

}  // namespace clwhy::drain
