// Reads settings as users type them, on a command line or in the environment.
#pragma once

#include <cstdint>
#include <optional>

#include "trace/records.hpp"

namespace clwhy::drain {

// `10s`, `1.5 min`, `250ms`; a bare number is seconds.
std::optional<uint64_t> parse_duration_ns(const char* text);
// `4MiB`, `512 k`, `1G`, all in powers of 1024; a bare number is bytes.
std::optional<uint64_t> parse_bytes(const char* text);
std::optional<trace::process::Timing> parse_timing(const char* text);

}  // namespace clwhy::drain
