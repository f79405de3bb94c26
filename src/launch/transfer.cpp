#include "launch/command.hpp"

#include <algorithm>

namespace clwhy {

using detail::Command;
using detail::counted;
using detail::Internals;

namespace {

void require_room(const Command& command, std::size_t source, std::size_t target) {
  if (source <= target) return;
  command.refuse(CL_INVALID_VALUE, "the source has " + counted(source, "byte") +
                                       " and the target only " + std::to_string(target) +
                                       "; resize one, or use slice()");
}

// A rectangle's place in flat memory, in the bytes that the driver wants.
struct PlacedRectangle {
  std::array<std::size_t, 3> origin;
  std::array<std::size_t, 3> region;
  std::size_t row_pitch;
  std::size_t slice_pitch;
};

// No driver can check the host's side, so both sides are checked here.
PlacedRectangle place_rectangle(const Command& command, const char* side,
                                const Placement& placement, const Range& size, std::size_t element,
                                std::size_t start, std::size_t bytes) {
  const auto [width, height, depth] = size.sizes();
  const std::size_t row = placement.row_pitch ? placement.row_pitch : width;
  const auto times = [](std::uint64_t a, std::uint64_t b) { return opencl::product({a, b, 1}, 2); };
  const auto plus = [](std::uint64_t a, std::uint64_t b) {
    return a + std::min(b, UINT64_MAX - a);
  };
  const std::uint64_t slice = placement.slice_pitch ? placement.slice_pitch : times(row, height);
  if (size.has_offset())
    command.refuse(CL_INVALID_VALUE,
                   "give a rectangle's origin in its Placement, not as an offset");
  if (plus(placement.origin[0], width) > row || slice < times(row, height) || slice % row != 0) {
    command.refuse(CL_INVALID_VALUE, std::string("in the ") + side +
                                         ", the row pitch must reach the rectangle's right edge, "
                                         "and the slice pitch be whole rows that hold it");
  }
  const std::uint64_t first =
      plus(plus(times(placement.origin[2], slice), times(placement.origin[1], row)),
           placement.origin[0]);
  const std::uint64_t end =
      plus(plus(first, times(depth - 1, slice)), plus(times(height - 1, row), width));
  if (end > bytes / element) {
    command.refuse(CL_INVALID_VALUE, "the rectangle ends at element " + std::to_string(end) +
                                         ", and the " + side + " has " +
                                         std::to_string(bytes / element));
  }
  return {{start + placement.origin[0] * element, placement.origin[1], placement.origin[2]},
          {width * element, height, depth},
          row * element,
          static_cast<std::size_t>(slice) * element};
}

}  // namespace

Event Queue::read_bytes(const Bytes& from, HostBytes to, const EventList& conditions) const {
  Command command(*this, conditions, "cannot read a buffer");
  const cl_mem source = command.use(from);
  require_room(command, from.size_bytes(), to.size);
  if (from.empty()) return command.no_work();
  return command.enqueue(clEnqueueReadBuffer, source, CL_FALSE, Internals::offset(from),
                         from.size_bytes(), to.data);
}

Event Queue::write_bytes(const Bytes& to, HostBytes from, const EventList& conditions) const {
  Command command(*this, conditions, "cannot write a buffer");
  const cl_mem target = command.use(to);
  require_room(command, from.size, to.size_bytes());
  if (from.size == 0) return command.no_work();
  return command.enqueue(clEnqueueWriteBuffer, target, CL_FALSE, Internals::offset(to), from.size,
                         from.data);
}

Event Queue::copy_bytes(const Bytes& from, const Bytes& to, const EventList& conditions) const {
  Command command(*this, conditions, "cannot copy a buffer");
  const cl_mem source = command.use(from);
  const cl_mem target = command.use(to);
  require_room(command, from.size_bytes(), to.size_bytes());
  if (from.empty()) return command.no_work();
  return command.enqueue(clEnqueueCopyBuffer, source, target, Internals::offset(from),
                         Internals::offset(to), from.size_bytes());
}

Event Queue::fill_bytes(const Bytes& target, const void* pattern, std::size_t size,
                        const EventList& conditions) const {
  Command command(*this, conditions, "cannot fill a buffer");
  [[maybe_unused]] const cl_mem memory = command.use(target);
  const std::size_t total = target.size_bytes();
  if (total == 0) return command.no_work();
#if CLWHY_LINKS_OPENCL_1_2
  if (command.device().has_1_2 && size <= 128 && (size & (size - 1)) == 0) {
    return command.enqueue(clEnqueueFillBuffer, memory, pattern, size, Internals::offset(target),
                           total);
  }
#endif
  // The driver cannot: write a stretch of elements, and keep doubling it on the device.
  const auto stretch = opencl::round_up(std::min<std::size_t>(total, 1 << 20), size);
  std::string seed(static_cast<const char*>(pattern), size);
  while (seed.size() < stretch) seed += seed;
  seed.resize(static_cast<std::size_t>(stretch));
  std::size_t filled = seed.size();
  Event last = detail::write_from<void>(
      std::move(seed), [&](HostBytes host) { return write_bytes(target, host, conditions); });
  while (filled < total) {
    const std::size_t more = std::min(filled, total - filled);
    last =
        copy_bytes(Internals::part(target, 0, more), Internals::part(target, filled, more), last);
    filled += more;
  }
  return last;
}

Event Queue::host_rect(Direction direction, const Bytes& buffer, HostBytes host,
                       const Rectangle& rectangle, const EventList& conditions) const {
  Command command(
      *this, conditions,
      direction == Direction::read ? "cannot read a rectangle" : "cannot write a rectangle");
  const cl_mem memory = command.use(buffer);
  const auto& [first, second, size, element] = rectangle;
  if (size.empty()) return command.no_work();
  const auto in_buffer = place_rectangle(command, "buffer", first, size, element,
                                         Internals::offset(buffer), buffer.size_bytes());
  const auto in_host = place_rectangle(command, "host range", second, size, element, 0, host.size);
  const auto enqueue = [&](auto function) {
    return command.enqueue(function, memory, CL_FALSE, in_buffer.origin.data(),
                           in_host.origin.data(), in_buffer.region.data(), in_buffer.row_pitch,
                           in_buffer.slice_pitch, in_host.row_pitch, in_host.slice_pitch,
                           host.data);
  };
  return direction == Direction::read ? enqueue(clEnqueueReadBufferRect)
                                      : enqueue(clEnqueueWriteBufferRect);
}

Event Queue::copy_rect_bytes(const Bytes& from, const Bytes& to, const Rectangle& rectangle,
                             const EventList& conditions) const {
  Command command(*this, conditions, "cannot copy a rectangle");
  const auto& [first, second, size, element] = rectangle;
  if (size.empty()) return command.no_work();
  const auto source = place_rectangle(command, "source", first, size, element,
                                      Internals::offset(from), from.size_bytes());
  const auto target = place_rectangle(command, "target", second, size, element,
                                      Internals::offset(to), to.size_bytes());
  return command.enqueue(clEnqueueCopyBufferRect, command.use(from), command.use(to),
                         source.origin.data(), target.origin.data(), source.region.data(),
                         source.row_pitch, source.slice_pitch, target.row_pitch,
                         target.slice_pitch);
}

}  // namespace clwhy
