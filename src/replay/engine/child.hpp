// Code from a trace may crash or hang, so it runs in a process of its own.
#pragma once

#include <functional>
#include <string>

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

}  // namespace clwhy::replay
