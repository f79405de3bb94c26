// The `fault` record of a program that touches memory which a command owns.
#pragma once

#include "trace/faults.hpp"

namespace clwhy::trace {

// Its words a to d: the site of the access, or 0; its offset; a HostRole; a HostEvidence. `size` is
// that of the memory. The flag `unproven` marks an access that may be a wide load of a neighbour.
inline constexpr Fault host_fault{32};

// What the memory is to the command.
enum class HostRole : uint8_t { target, source, mapping, unmapped };

enum class HostEvidence : uint8_t {
  watchpoint,
  changed,  // between the enqueue and the moment when the program learnt of the command's end
  freed,    // likewise
};

}  // namespace clwhy::trace
