// Memory that outlasts a child's crash.
#pragma once

#include <cstddef>
#include <string>

namespace clwhy::os {

// Zeroed memory that a parent and its forked child share. Given a file that exists, so do all who
// name that file. Throws std::system_error.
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
  void* memory_ = nullptr;
  size_t size_;
};

}  // namespace clwhy::os
