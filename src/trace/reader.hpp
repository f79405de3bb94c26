// Reads a trace, whole or from a position, and also one that is damaged or still growing.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "trace/frames.hpp"

namespace clwhy::trace {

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
  uint64_t intact_end = 0;              // where the last good frame ends: append here
  std::map<uint64_t, uint64_t> damage;  // the bytes skipped between good frames, by their offset
  uint64_t gaps = 0;                    // places where a stream lost records
  int64_t last_mark_ns = 0;             // the trace knows of the run up to this time
  bool truncated() const { return intact_end < file_bytes; }
  uint64_t damaged_bytes() const;
};

// Reading stops before the record of this number, or the first of this time.
struct Limit {
  uint64_t record = UINT64_MAX;
  int64_t time_ns = INT64_MAX;
};

class Merger;

class Reader {
 public:
  // `notes` are chunks of stream 0, read as if they had been appended to the file. They and
  // `frames` must outlast the reader.
  Reader(const Frames& frames, const Position& start, std::span<const std::string> notes = {});
  ~Reader();

  // True if it stopped at the limit, and false at the end of the trace.
  bool read(Sink& sink, Limit limit = {});

  uint64_t records() const;
  Position position() const;
  uint64_t place() const { return result_.intact_end; }  // in the file
  ReadResult result() const;

 private:
  bool add_frame();

  const Frames& frames_;
  std::span<const std::string> notes_;
  std::unique_ptr<Merger> merger_;
  Position anchor_;  // the latest frame at which the merger's state was taken
  ReadResult result_;
  bool has_ended_ = false;
};

using Progress = std::function<void(double fraction)>;

// All records that the file has.
ReadResult read(const std::string& path, Sink& sink, const Progress& progress = {});
// Those of its last checkpoint, and all after that: every site, but few of a long run's calls.
ReadResult read_end(const std::string& path, Sink& sink, const Progress& progress = {});

// The records of one chunk of stream 0, without their times.
void read_notes(std::string_view chunk, const std::function<void(const Record&)>& visit);

}  // namespace clwhy::trace
