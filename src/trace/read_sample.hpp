// A checksum says that a replay's data differs, but not by how much. So a capture also keeps a
// sample of its first reads: a blob named by the read's hash, with the halves swapped.
#pragma once

#include <cstddef>
#include <cstdint>

namespace clwhy::trace {

inline constexpr size_t max_read_samples = 1024;  // in a process
inline constexpr size_t sample_runs = 64, sample_run_size = 64;
inline constexpr size_t max_sample_size = sample_runs * sample_run_size;

constexpr size_t sample_size(uint64_t read_size) {
  return read_size < max_sample_size ? static_cast<size_t>(read_size) : max_sample_size;
}

// Where a byte of the sample lies in the read. Runs are evenly spread, and split no number.
constexpr uint64_t sampled_offset(uint64_t read_size, size_t byte) {
  if (read_size <= max_sample_size) return byte;
  const uint64_t last_run = (read_size - sample_run_size) / 8;
  return last_run * (byte / sample_run_size) / (sample_runs - 1) * 8 + byte % sample_run_size;
}

inline void take_sample(const char* read, size_t read_size, char* sample) {
  for (size_t i = 0; i < sample_size(read_size); i++)
    sample[i] = read[sampled_offset(read_size, i)];
}

}  // namespace clwhy::trace
