// Rows of the program's memory that cross the API, and their `content` records.
#pragma once

#include "record/recorder/calls/call.hpp"
#include "trace/provisional.hpp"

namespace clwhy::recorder::capture {

using trace::content::Direction;

struct Region {
  uintptr_t address = 0;
  size_t row_bytes = 0, rows = 1, slices = 1;
  size_t row_pitch = 0, slice_pitch = 0;

  size_t bytes() const { return address ? row_bytes * rows * slices : 0; }
  size_t span() const {
    return bytes() ? (slices - 1) * slice_pitch + (rows - 1) * row_pitch + row_bytes : 0;
  }
  bool overlaps(const Region& other) const {
    return address < other.address + other.span() && other.address < address + span();
  }
};

// The host's side of a call that succeeded: what a new object was made from, what a transfer reads
// or writes, or what a map gave. Empty for any other call.
Region host_region(const Call& call);

// Does nothing if the memory cannot be read. `ticket` names an earlier command.
void write_content(Stream& stream, const Region& region, Direction direction, uint64_t ticket = 0);

}  // namespace clwhy::recorder::capture
