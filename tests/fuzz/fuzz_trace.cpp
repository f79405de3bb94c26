// libFuzzer's entry points. Every input, and so every finding, is a file that clwhy can be given.
#include <algorithm>

#include "consume.hpp"
#include "mutate.hpp"

namespace {

std::string_view as_trace(const uint8_t* data, size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

size_t hand_back(const std::string& trace, uint8_t* into, size_t room) {
  return std::copy_n(trace.begin(), std::min(trace.size(), room), into) - into;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  clwhy::fuzz::consume(as_trace(data, size));
  return 0;
}

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t room, unsigned seed) {
  return hand_back(clwhy::fuzz::mutate(as_trace(data, size), seed), data, room);
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* data, size_t size, const uint8_t* donor,
                                            size_t donor_size, uint8_t* out, size_t room,
                                            unsigned seed) {
  return hand_back(clwhy::fuzz::splice(as_trace(data, size), as_trace(donor, donor_size), seed),
                   out, room);
}
// NOLINTEND(readability-identifier-naming)
