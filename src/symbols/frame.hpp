// Source-level frames, and which of a stack's frames the user wrote.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace clwhy::symbols {

struct Frame {
  std::string file, function, module;  // any may be empty
  uint32_t line = 0;
  bool operator==(const Frame&) const = default;
};

// The index of the frame to show, among frames that run from the innermost outwards.
size_t users_frame(std::span<const Frame> frames);

// A symbol demangled, without its return type, parameters or the compiler's suffixes.
std::string function_name(const char* symbol);

}  // namespace clwhy::symbols
