#pragma once

#include <clwhy/event.hpp>
#include <cstddef>
#include <iterator>
#include <type_traits>
#include <utility>

namespace clwhy {

/// What kernels may do with a buffer or image, or the host with a mapping.
enum class Access { read_write, read_only, write_only };

namespace detail {

template <class Host>
using ElementOf = std::remove_pointer_t<decltype(std::data(std::declval<Host&>()))>;
template <class Host>
using ValueOf = std::remove_cv_t<ElementOf<Host>>;

/// A run of bytes in a buffer.
class Bytes : public Shared<MemoryState> {
 public:
  std::size_t size_bytes() const noexcept { return state_ ? size_ : 0; }
  bool empty() const noexcept { return size_bytes() == 0; }

 protected:
  friend struct Internals;
  Bytes part(std::size_t first, std::size_t count, std::size_t element) const;
  static Bytes make_sub_buffer(const Bytes& part);
  static Bytes wrap_handle(const Context& context, cl_mem buffer);
  cl_mem handle() const noexcept;
  cl_mem release_handle();

  std::size_t offset_ = 0;
  std::size_t size_ = 0;
};

/// Host memory that stays mapped until `unmap` or destruction.
class MappedBytes {
 public:
  MappedBytes() = default;
  MappedBytes(MappedBytes&& other) noexcept { swap(other); }
  MappedBytes& operator=(MappedBytes other) noexcept {
    swap(other);
    return *this;
  }
  ~MappedBytes();

  /// Ends the mapping now. Commands that use the buffer must come after the event.
  Event unmap();

 protected:
  friend struct Internals;
  void swap(MappedBytes& other) noexcept;

  std::shared_ptr<QueueState> queue_;
  std::shared_ptr<MemoryState> memory_;
  void* data_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace detail

/// Some elements of a buffer, for transfers and as a kernel's argument. It may start anywhere, and
/// overlap others. A kernel's first slice with an offset costs a second build, whose pointers are
/// shifted. Where there can be none, the slice becomes a sub-buffer if it is aligned for one, and
/// is refused with the reason if not.
template <class T>
class Slice : public detail::Bytes {
  static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>,
                "a buffer's elements must be plain data");

 public:
  using value_type = T;

  Slice() = default;
  std::size_t size() const noexcept { return size_bytes() / sizeof(T); }
  Slice slice(std::size_t first, std::size_t count) const {
    return Slice(part(first, count, sizeof(T)));
  }

 protected:
  explicit Slice(detail::Bytes bytes) : detail::Bytes(std::move(bytes)) {
    size_ -= size_ % sizeof(T);
  }
};

/// Device memory. It may have no elements, and kernels then see a null pointer. It lives as long as
/// any copy, sub-buffer, kernel argument or command refers to it. Releasing it would wait for some
/// GPUs, so there that is put off until the context's queues have been waited for, an eighth of the
/// device's memory is held, or a call fails for lack of memory.
template <class T>
class Buffer : public Slice<T> {
 public:
  Buffer() = default;

  /// Retains `buffer`: the caller keeps its own reference.
  static Buffer wrap(const Context& context, cl_mem buffer) {
    return Buffer(detail::Bytes::wrap_handle(context, buffer));
  }
  cl_mem get() const noexcept { return this->handle(); }
  /// Gives the caller a reference to release, and empties this object.
  [[nodiscard]] cl_mem release() { return this->release_handle(); }

  /// A part with a handle of its own. Its start must have the device's base address alignment.
  Buffer sub_buffer(std::size_t first, std::size_t count) const {
    return Buffer(detail::Bytes::make_sub_buffer(this->part(first, count, sizeof(T))));
  }

  /// The same memory as elements of another type.
  template <class U>
  Buffer<U> as() const {
    return Buffer<U>(static_cast<const detail::Bytes&>(*this));
  }

 private:
  template <class>
  friend class Buffer;
  friend class Context;
  friend class Queue;
  explicit Buffer(detail::Bytes bytes) : Slice<T>(std::move(bytes)) {}
};

/// A contiguous range over mapped memory: Queue::map's result, or pinned memory. It can only move.
template <class T>
class Mapping : public detail::MappedBytes {
 public:
  using value_type = T;

  Mapping() = default;
  T* data() const noexcept { return static_cast<T*>(data_); }
  std::size_t size() const noexcept { return size_ / sizeof(T); }
  T* begin() const noexcept { return data(); }
  T* end() const noexcept { return data() + size(); }
  T& operator[](std::size_t index) const noexcept { return data()[index]; }

 private:
  friend class Context;
  friend class Queue;
  explicit Mapping(detail::MappedBytes bytes) : detail::MappedBytes(std::move(bytes)) {}
};

/// Host memory that transfers reach directly, so that even large ones never block the caller.
template <class T>
using Pinned = Mapping<T>;

/// A pointer and a count as a contiguous range, for code without std::span.
template <class T>
class HostSpan {
 public:
  using element_type = T;

  HostSpan(T* data, std::size_t size) noexcept : data_(data), size_(size) {}
  T* data() const noexcept { return data_; }
  std::size_t size() const noexcept { return size_; }

 private:
  T* data_;
  std::size_t size_;
};

}  // namespace clwhy
