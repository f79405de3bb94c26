// What `clwhy run --apply` tells the program, and what it writes into a trace.
#pragma once

#include "trace/records.hpp"

namespace clwhy::trace {

// In the place of the bits of trace::checks, this has the checker swap in tuned kernels, and check
// nothing. The variable names a file with a JSON array of kernel::Tuned.
inline constexpr uint32_t apply_bit = 1 << 16;
inline constexpr char apply_variable[] = "CLWHY_APPLY";

// Written during the call of each launch of a kernel that has a tuning. `reason` is a clause that
// says why the original ran; there is none if the tuned kernel did.
namespace applied_launch {
inline constexpr Kind kind{47};
enum Key : uint8_t { kernel, reason };
}  // namespace applied_launch

}  // namespace clwhy::trace
