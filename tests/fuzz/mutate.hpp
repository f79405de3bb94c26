// Makes odd traces out of real ones. Most have sound frames and checksums around records that no
// recorder would write, so that they reach the model and all that follows it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace clwhy::fuzz {

// The same arguments give the same trace.
std::string mutate(std::string_view trace, uint32_t seed);

// Puts a stretch of the donor's records among those of `trace`.
std::string splice(std::string_view trace, std::string_view donor, uint32_t seed);

}  // namespace clwhy::fuzz
