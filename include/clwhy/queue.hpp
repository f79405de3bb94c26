#pragma once

#include <array>
#include <clwhy/buffer.hpp>
#include <clwhy/event.hpp>
#include <clwhy/image.hpp>
#include <clwhy/range.hpp>
#include <memory>
#include <type_traits>
#include <vector>

namespace clwhy {

enum class Mode : cl_command_queue_properties {
  in_order = 0,
  out_of_order = CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE,
  profiling = CL_QUEUE_PROFILING_ENABLE,
};

constexpr Mode operator|(Mode a, Mode b) noexcept {
  using Bits = std::underlying_type_t<Mode>;
  return static_cast<Mode>(static_cast<Bits>(a) | static_cast<Bits>(b));
}

/// Where a rectangle lies in flat memory, in elements. A pitch of 0 means tightly packed.
struct Placement {
  std::array<std::size_t, 3> origin{};
  std::size_t row_pitch = 0;
  std::size_t slice_pitch = 0;
};

namespace detail {

struct HostBytes {
  void* data;
  std::size_t size;
};

template <class Host, class = void>
inline constexpr bool outlives_call = std::is_lvalue_reference_v<Host>;
template <class Host>
inline constexpr bool outlives_call<Host, std::void_t<typename Host::element_type>> = true;

template <class T, class Host>
HostBytes source_bytes(Host& host) {
  static_assert(std::is_void_v<T> || std::is_same_v<T, ValueOf<Host>>,
                "the host range and the buffer have different element types; see Buffer::as");
  return {const_cast<ValueOf<Host>*>(std::data(host)), std::size(host) * sizeof(ValueOf<Host>)};
}

template <class T, class Host>
HostBytes target_bytes(Host&& host) {
  static_assert(outlives_call<Host>, "a read cannot go into a temporary container");
  static_assert(!std::is_const_v<ElementOf<Host>>, "a read cannot go into constant memory");
  return source_bytes<T>(host);
}

/// Calls `write` with the bytes of `host`. A temporary container lives until the command ends.
template <class T, class Host, class Write>
Event write_from(Host&& host, const Write& write) {
  if constexpr (outlives_call<Host>) {
    return write(source_bytes<T>(host));
  } else {
    const auto kept = std::make_shared<std::decay_t<Host>>(std::forward<Host>(host));
    Event written = write(source_bytes<T>(*kept));
    written.on_complete([kept](EventStatus) {});
    return written;
  }
}

}  // namespace detail

/// Only `finish`, `map` and `to_vector` block. Host memory is any contiguous range, and must stay
/// valid and untouched until the command's event completes. A transfer moves all of its source, and
/// throws if the target is smaller. A temporary container passed to `write` is kept alive. A
/// condition from another queue is flushed for you, and one from another context is refused.
class Queue : public detail::Shared<detail::QueueState> {
 public:
  /// Retains `queue`: the caller keeps its own reference.
  static Queue wrap(const Context& context, cl_command_queue queue);
  cl_command_queue get() const noexcept;
  /// Gives the caller a reference to release, and empties this object.
  [[nodiscard]] cl_command_queue release();

  Context context() const;
  /// A device without out-of-order queues gives an in-order one.
  bool has(Mode mode) const;

  template <class T, class Host>
  Event read(const Slice<T>& from, Host&& to, const EventList& conditions = {}) const {
    return read_bytes(from, detail::target_bytes<T>(std::forward<Host>(to)), conditions);
  }

  template <class T, class Host>
  Event write(const Slice<T>& to, Host&& from, const EventList& conditions = {}) const {
    return detail::write_from<T>(std::forward<Host>(from), [&](detail::HostBytes bytes) {
      return write_bytes(to, bytes, conditions);
    });
  }

  template <class T>
  Event copy(const Slice<T>& from, const Slice<T>& to, const EventList& conditions = {}) const {
    return copy_bytes(from, to, conditions);
  }

  template <class T>
  Event fill(const Slice<T>& target, const typename Slice<T>::value_type& value,
             const EventList& conditions = {}) const {
    return fill_bytes(target, &value, sizeof(T), conditions);
  }

  /// Reads, waits and returns the elements.
  template <class T>
  std::vector<T> to_vector(const Slice<T>& from, const EventList& conditions = {}) const {
    std::vector<T> host(from.size());
    read(from, host, conditions).wait();
    return host;
  }

  template <class T, class Host>
  Event read_rect(const Slice<T>& from, const Placement& in_buffer, Host&& to,
                  const Placement& in_host, const Range& size,
                  const EventList& conditions = {}) const {
    return host_rect(Direction::read, from, detail::target_bytes<T>(std::forward<Host>(to)),
                     {in_buffer, in_host, size, sizeof(T)}, conditions);
  }

  template <class T, class Host>
  Event write_rect(const Slice<T>& to, const Placement& in_buffer, Host&& from,
                   const Placement& in_host, const Range& size,
                   const EventList& conditions = {}) const {
    return detail::write_from<T>(std::forward<Host>(from), [&](detail::HostBytes bytes) {
      return host_rect(Direction::write, to, bytes, {in_buffer, in_host, size, sizeof(T)},
                       conditions);
    });
  }

  template <class T>
  Event copy_rect(const Slice<T>& from, const Placement& in_source, const Slice<T>& to,
                  const Placement& in_target, const Range& size,
                  const EventList& conditions = {}) const {
    return copy_rect_bytes(from, to, {in_source, in_target, size, sizeof(T)}, conditions);
  }

  /// Waits until the host can use the memory. With Access::write_only its old contents are lost.
  template <class T>
  [[nodiscard]] Mapping<T> map(const Slice<T>& target, Access access = Access::read_write,
                               const EventList& conditions = {}) const {
    return Mapping<T>(map_bytes(target, access, conditions));
  }

  /// An uninitialised buffer from this queue's pool, to which it returns without waiting, unless it
  /// was used on another queue or its handle was taken.
  template <class T>
  Buffer<T> temporary(std::size_t count) const {
    return Buffer<T>(temporary_bytes(count, sizeof(T)));
  }

  /// Frees what the pool holds, and any releases that were put off.
  void trim() const;

  template <class Host>
  Event read(const ImageRegion& from, Host&& to, const EventList& conditions = {}) const {
    return host_image(Direction::read, from, detail::target_bytes<void>(std::forward<Host>(to)),
                      conditions);
  }

  /// The host range must hold exactly the region's pixels.
  template <class Host>
  Event write(const ImageRegion& to, Host&& from, const EventList& conditions = {}) const {
    return detail::write_from<void>(std::forward<Host>(from), [&](detail::HostBytes bytes) {
      return host_image(Direction::write, to, bytes, conditions);
    });
  }

  Event copy(const ImageRegion& from, const ImageRegion& to,
             const EventList& conditions = {}) const;
  Event copy(const ImageRegion& from, const detail::Bytes& to,
             const EventList& conditions = {}) const;
  Event copy(const detail::Bytes& from, const ImageRegion& to,
             const EventList& conditions = {}) const;

  /// RGBA, converted to the image's channel type. Needs OpenCL 1.2.
  Event fill(const ImageRegion& target, const std::array<double, 4>& color,
             const EventList& conditions = {}) const;

  /// Completes after the conditions or, without any, after all earlier commands. On PoCL, a marker
  /// or barrier may follow all earlier commands whatever its conditions; under OpenCL 1.1, so does
  /// a command of size 0.
  Event marker(const EventList& conditions = {}) const;
  /// A marker that also holds back all later commands.
  Event barrier(const EventList& conditions = {}) const;
  void flush() const;
  void finish() const;

 private:
  using Bytes = detail::Bytes;
  using HostBytes = detail::HostBytes;
  enum class Direction { read, write };
  struct Rectangle {
    const Placement& first;
    const Placement& second;
    const Range& size;
    std::size_t element;
  };

  Event read_bytes(const Bytes& from, HostBytes to, const EventList& conditions) const;
  Event write_bytes(const Bytes& to, HostBytes from, const EventList& conditions) const;
  Event copy_bytes(const Bytes& from, const Bytes& to, const EventList& conditions) const;
  Event fill_bytes(const Bytes& target, const void* pattern, std::size_t size,
                   const EventList& conditions) const;
  Event host_rect(Direction direction, const Bytes& buffer, HostBytes host,
                  const Rectangle& rectangle, const EventList& conditions) const;
  Event copy_rect_bytes(const Bytes& from, const Bytes& to, const Rectangle& rectangle,
                        const EventList& conditions) const;
  Event host_image(Direction direction, const ImageRegion& image, HostBytes host,
                   const EventList& conditions) const;
  detail::MappedBytes map_bytes(const Bytes& target, Access access,
                                const EventList& conditions) const;
  Bytes temporary_bytes(std::size_t count, std::size_t element) const;
};

}  // namespace clwhy
