// Reassembles streams from segments, and merges their records into one order of time.
#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <queue>
#include <string>
#include <unordered_map>
#include <vector>

#include "trace/decoder.hpp"
#include "trace/file.hpp"
#include "trace/reader.hpp"

namespace clwhy::trace {

class Merger {
 public:
  explicit Merger(Sink& sink) : sink_(sink) {}

  // Hands on every record that the batch's mark covers, and holds back the rest.
  void add_batch(const std::shared_ptr<const std::string>& batch);
  void add_note(std::string_view chunk);  // of stream 0; it must outlast finish()
  void finish();
  int64_t last_mark_ns() const { return static_cast<int64_t>(mark_.ns); }
  uint64_t gaps() const { return gaps_; }

 private:
  struct Segment {
    std::shared_ptr<const std::string> batch;
    std::string_view bytes;
    bool starts_chunk, follows_gap;
  };
  struct Stream {
    uint32_t process = 0, id = 0;
    uint64_t chunk = 0, received = 0;  // how far the file has delivered it
    bool scheduled = false;            // it is in `ready_`, and the next record's time is taken
    bool broken = false;               // nothing decodes before the next chunk
    int64_t last_ns = 0;
    std::list<Segment> segments;
    std::unique_ptr<Decoder> decoder;
    std::string prefix;
  };
  struct Ready {
    uint64_t ticks;
    Stream* stream;
    bool operator<(const Ready& other) const {
      return ticks != other.ticks ? ticks > other.ticks : stream->id > other.stream->id;
    }
  };

  void add_segment(const SegmentHeader& header, Segment segment);
  void set_mark(Mark mark);
  void deliver_until(uint64_t ticks);
  bool advance(Stream& stream);
  void open(Stream& stream);
  void deliver(Stream& stream);
  void lose_chunk(Stream& stream);
  void note_gap(Stream& stream);
  int64_t to_ns(uint64_t ticks) const;

  Sink& sink_;
  std::unordered_map<uint32_t, Stream> streams_;
  std::priority_queue<Ready> ready_;
  Mark first_mark_, mark_;
  double ns_per_tick_ = 1;
  size_t held_bytes_ = 0;  // added since the last mark
  size_t open_streams_ = 0;
  uint64_t gaps_ = 0;
};

}  // namespace clwhy::trace
