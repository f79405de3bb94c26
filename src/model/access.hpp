// The memory that a command reads and writes.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "model/model.hpp"

namespace clwhy::model {

// Rows of bytes. Without gaps between them it is a single row, and the pitches are zero.
struct Region {
  uint64_t begin = 0;
  std::array<uint64_t, 3> extent{0, 1, 1};
  uint64_t row_pitch = 0, slice_pitch = 0;

  static Region of(const Endpoint& side, const std::array<uint64_t, 3>& extent);
  uint64_t end() const {
    return begin + (extent[2] - 1) * slice_pitch + (extent[1] - 1) * row_pitch + extent[0];
  }
  bool solid() const { return extent[1] == 1 && extent[2] == 1; }
  // May say no for a region with gaps that does hold the other.
  bool holds(const Region& other) const {
    return solid() ? begin <= other.begin && other.end() <= end() : *this == other;
  }
  // Exact. Adds the number of rows that it compared to `work`.
  bool overlaps(const Region& other, int64_t& work) const;
  auto operator<=>(const Region&) const = default;
};

// One set of addresses: a buffer or allocation with everything inside it, or a process's own
// memory, which includes its CL_MEM_USE_HOST_PTR objects.
struct Space {
  ObjectId root;
  ProcessId process;  // where there is no root
  // Counts from 0, without gaps.
  size_t index(const Model& model) const {
    return root ? model.processes.size() + model.objects[root].detail : process.index();
  }
};

struct Access {
  enum class Mode : uint8_t {
    read,
    write,
    maybe_write,  // a kernel's argument, where its source does not tell
  };
  Space space;
  Region region;    // a kernel may touch only part of it
  ObjectId memory;  // as the command named it; none for a plain host pointer
  Mode mode{};
  int32_t argument = -1;  // of a launch

  bool writes() const { return mode != Mode::read; }
};

// Replaces `accesses`. A map for writing counts as a write, and so does its unmap. Left out are
// pipes and SVM with atomics, which exist to be shared, arguments that their kernel
// never touches, and commands whose effect is unknown.
void list_accesses(const Model& model, CommandId command, std::vector<Access>& accesses);

}  // namespace clwhy::model
