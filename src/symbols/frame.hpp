// Source-level frames, and which of a stack's frames the user wrote.
#pragma once

#include <cstddef>
#include <span>

#include "os/debug_info.hpp"

namespace clwhy::symbols {

using os::Frame;

// The index of the frame to show, among frames that run from the innermost outwards.
size_t users_frame(std::span<const Frame> frames);

}  // namespace clwhy::symbols
