// Records whose every byte follows from their number, so that a reader can check them.
#pragma once

#include <cstddef>
#include <cstdint>

#include "trace/records.hpp"

namespace numbered {

// No release uses it, so every other reader skips it.
inline constexpr auto kind = static_cast<clwhy::trace::Kind>(200);
enum Word { number, scrambled, payload_size };

constexpr uint64_t scramble(uint64_t value) { return (value + 1) * 0x9E37'79B9'7F4A'7C15; }
constexpr char payload_byte(size_t offset) { return static_cast<char>(scramble(offset) >> 56); }

}  // namespace numbered
