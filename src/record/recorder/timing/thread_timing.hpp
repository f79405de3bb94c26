// What device timing keeps for each thread and each open call.
#pragma once

#include <bit>

#include "record/recorder/entry/functions.hpp"
#include "record/recorder/support/tables.hpp"

namespace clwhy::recorder {

struct Queue;
struct Shape;

struct CommandTiming {
  Queue* queue;     // null if it is unknown
  uint64_t ticket;  // 0 if the command is not timed
  Shape* shape;     // which learns from the command's duration; may be null
  uint32_t shape_tag;
};

// For a buffer, the magnitude of its size. For a kernel, a hash of its program and name.
extern HintTable<8192> object_hints;

inline void note_buffer_size(uint64_t mem, uint64_t size) {
  object_hints.set(mem, static_cast<uint16_t>(64 + std::bit_width(size)));
}
inline void note_kernel_identity(cl_kernel kernel, uint64_t identity) {
  object_hints.set(to_word(kernel), static_cast<uint16_t>(identity | 1));
}

// Starts as zeros.
class ThreadTiming {
 public:
  // A kernel's cost follows the rough size of its arguments: a buffer's bytes, a scalar's value.
  // A loop counter must not make each launch a new shape, so a scalar counts in powers of four.
  [[gnu::always_inline]] void note_argument(uint64_t kernel, cl_uint index, uint64_t value) {
    const uint16_t buffer = value > UINT16_MAX ? object_hints.get(value) : 0;
    auto* sizes = reinterpret_cast<uint8_t*>(argument_sizes_[row_of(kernel)]);
    sizes[index % sizeof argument_sizes_[0]] =
        static_cast<uint8_t>(buffer ? buffer : std::bit_width(value) / 2);
  }

  uint64_t hash_of_arguments(uint64_t kernel) const {
    const uint64_t* sizes = argument_sizes_[row_of(kernel)];
    return mix(mix(sizes[0], sizes[1] * 3), sizes[2] * 5 + sizes[3] * 7);
  }

  Queue* recent_queues[4];
  uint64_t next_ticket, last_ticket;
  uint64_t random;

 private:
  static size_t row_of(uint64_t kernel) { return kernel * 0x9e3779b97f4a7c15 >> 58; }

  uint64_t argument_sizes_[64][4];  // kernels that share a row only make more shapes
};

}  // namespace clwhy::recorder
