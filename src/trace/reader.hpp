// Reads a trace, whole, damaged or still growing.
#pragma once

#include <cstdint>
#include <functional>
#include <stdexcept>
#include <string>
#include <vector>

#include "trace/record.hpp"

namespace clwhy::trace {

// The file cannot be opened, is no trace, is past a limit or is from a newer version. One line.
class Unreadable : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Sink {
 public:
  virtual ~Sink() = default;
  // Records of all streams, in order of time, with prefixes joined.
  virtual void on_record(const Record& record) = 0;
  // Some of the stream's records are missing here.
  virtual void on_gap(uint32_t /*stream*/) {}
};

struct ReadResult {
  uint64_t file_bytes = 0;
  uint64_t intact_end = 0;     // where the last good frame ends: append here
  uint64_t damaged_bytes = 0;  // skipped between good frames
  uint64_t gaps = 0;           // places where a stream lost records
  int64_t last_mark_ns = 0;    // the trace knows of the run up to this time
  bool truncated() const { return intact_end < file_bytes; }
};

using Progress = std::function<void(double fraction)>;

// `notes` are chunks of stream 0, read as if they had been appended to the file.
ReadResult read(const std::string& path, Sink& sink, const Progress& progress = {},
                const std::vector<std::string>& notes = {});

}  // namespace clwhy::trace
