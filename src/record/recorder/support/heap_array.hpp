#pragma once

#include <cstddef>
#include <cstdlib>

namespace clwhy::recorder {

// Zeroed memory from libc. It is empty if there is none to be had.
template <class T>
class HeapArray {
 public:
  HeapArray() = default;
  explicit HeapArray(size_t size) { reset(size); }
  ~HeapArray() {
    if (data_) std::free(data_);
  }
  HeapArray(const HeapArray&) = delete;
  HeapArray& operator=(const HeapArray&) = delete;

  T* reset(size_t size) {
    std::free(data_);
    data_ = static_cast<T*>(std::calloc(size + 1, sizeof(T)));  // one more ends a string
    size_ = data_ ? size : 0;
    return data_;
  }

  T* data() const { return data_; }
  size_t size() const { return size_; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }

 private:
  T* data_ = nullptr;
  size_t size_ = 0;
};

}  // namespace clwhy::recorder
