// A growing array and string on libc's heap, since the recorder has no C++ runtime.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <type_traits>
#include <utility>

namespace clwhy::recorder {

// Holds values that can be moved by copying their bytes. Without memory it stays as it was, and
// remembers the failure.
template <class T>
class Vector {
 public:
  Vector() = default;
  Vector(Vector&& other) noexcept { *this = std::move(other); }
  Vector& operator=(Vector&& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
    std::swap(failed_, other.failed_);
    return *this;
  }
  ~Vector() {
    truncate(0);
    std::free(static_cast<void*>(data_));
  }

  // Adds `count` zeroed values, and gives the first; null without memory. One more zero follows.
  T* grow(size_t count) {
    if (size_ + count >= capacity_) {
      const size_t capacity = std::max(size_ + count + 8, 2 * capacity_);
      void* moved = std::realloc(static_cast<void*>(data_), capacity * sizeof(T));
      failed_ |= !moved;
      if (!moved) return nullptr;
      data_ = static_cast<T*>(moved);
      capacity_ = capacity;
    }
    std::memset(static_cast<void*>(end()), 0, (count + 1) * sizeof(T));
    return data_ + std::exchange(size_, size_ + count);
  }
  void add(T value) {
    if (T* place = grow(1)) *place = std::move(value);
  }
  void truncate(size_t size) {
    if (size >= size_) return;
    while (size_ > size) data_[--size_].~T();
    std::memset(static_cast<void*>(end()), 0, sizeof(T));
  }

  bool failed() const { return failed_; }
  size_t size() const { return size_; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }
  T& operator[](size_t i) const { return data_[i]; }

 private:
  T* data_ = nullptr;
  size_t size_ = 0, capacity_ = 0;
  bool failed_ = false;
};

class String : public Vector<char> {
 public:
  String() = default;
  explicit String(std::string_view text) { *this += text; }

  String& operator+=(std::string_view text) {
    if (char* place = grow(text.size())) std::copy(text.begin(), text.end(), place);
    return *this;
  }
  std::string_view view() const { return {c_str(), size()}; }
  const char* c_str() const { return begin() ? begin() : ""; }
};

// Removes up to `count` characters from the front of `text`, and gives them. Unlike substr, this
// cannot throw.
inline std::string_view take(std::string_view& text, size_t count) {
  const std::string_view front(text.data(), std::min(count, text.size()));
  text.remove_prefix(front.size());
  return front;
}

}  // namespace clwhy::recorder
