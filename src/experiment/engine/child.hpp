// Code from a trace may crash or hang, so it runs in a process of its own.
#pragma once

#include <cstring>
#include <functional>
#include <string>

#include "model/ids.hpp"

namespace clwhy::replay {

struct ChildEnd {
  enum class How { exited, signalled, stopped };
  How how{};
  int code = 0;  // the exit status or the signal
};

// Forks, and runs `work` there; its result is the exit status. An exception that leaves it is
// thrown again here, as text::BadInput. `keep_waiting` is asked every few milliseconds; once it
// says no, the child is killed. The child also dies with this process.
ChildEnd run_in_child(const std::function<int()>& work, const std::function<bool()>& keep_waiting);

// The same, with what kernels and compilers print thrown away.
ChildEnd run_quietly(const std::function<void()>& work, const std::function<bool()>& keep_waiting);
ChildEnd run_quietly(const std::function<void()>& work, model::Duration limit);
void discard_output();

model::Duration steady_now();

inline bool succeeded(const ChildEnd& end) { return end.how == ChildEnd::How::exited && !end.code; }
// "crashed (Segmentation fault)", "did not end in time".
std::string failure_of(const ChildEnd& end);

// Zeroed memory that a parent and its child share. Given a file, so do all who name that file.
class SharedMemory {
 public:
  explicit SharedMemory(size_t size, const std::string& file = "");
  SharedMemory(const SharedMemory&) = delete;
  SharedMemory& operator=(const SharedMemory&) = delete;
  ~SharedMemory();

  template <class T>
  T* as() const {
    return static_cast<T*>(memory_);
  }

 private:
  void* memory_;
  size_t size_;
};

// Text in memory that a parent and its child share.
template <size_t capacity>
struct SharedText {
  char bytes[capacity];
  void set(std::string_view text) { bytes[text.copy(bytes, capacity - 1)] = 0; }
  std::string get() const { return {bytes, strnlen(bytes, capacity)}; }
};

}  // namespace clwhy::replay
