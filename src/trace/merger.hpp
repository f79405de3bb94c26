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
#include "trace/fields.hpp"
#include "trace/file.hpp"
#include "trace/reader.hpp"

namespace clwhy::trace {

class Merger {
 public:
  void deliver_to(Sink& sink) { sink_ = &sink; }

  // Every record that the batch's mark covers becomes due, and the rest are held back.
  void add_batch(const std::shared_ptr<const std::string>& batch);
  void add_note(std::string_view chunk);  // of stream 0; it must outlast finish()
  void finish();                          // all become due
  // Hands on those that are due. True if it stopped at the limit. Their order does not depend on
  // where it stops.
  bool deliver(Limit limit);

  // Between a deliver() that ran out and the next batch, the state can be stored.
  bool is_drained() const { return !held_bytes_; }
  std::string state() const;
  bool restore(std::string_view state);

  uint64_t records() const { return records_; }
  size_t open_streams() const { return open_streams_; }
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
  template <bool reads>
  static void pass_stream(Fields<reads>& io, Stream& stream);
  struct Ready {
    uint64_t ticks;
    Stream* stream;
    bool operator<(const Ready& other) const {
      return ticks != other.ticks ? ticks > other.ticks : stream->id > other.stream->id;
    }
  };

  void add_segment(const SegmentHeader& header, Segment segment);
  void set_mark(Mark mark);
  bool advance(Stream& stream);
  bool advance_segment(Stream& stream);
  void join_prefix(Stream& stream, Record record);
  void open(Stream& stream);
  void deliver_next(Stream& stream, int64_t time_ns);
  void lose_chunk(Stream& stream);
  void note_gap(Stream& stream);
  int64_t to_ns(uint64_t ticks) const;

  Sink* sink_ = nullptr;
  std::unordered_map<uint32_t, Stream> streams_;
  std::priority_queue<Ready> ready_;
  Stream* turn_ = nullptr;  // not in `ready_`; it goes on until `turn_ends_`
  uint64_t due_ = 0, turn_ends_ = 0, records_ = 0;
  uint32_t last_ended_ = 0;  // a stored state leaves out ended streams up to this id
  Mark first_mark_, mark_;
  double ns_per_tick_ = 1;
  size_t held_bytes_ = 0;  // added since the last mark
  size_t open_streams_ = 0;
  uint64_t gaps_ = 0;
};

}  // namespace clwhy::trace
