#include "trace/merger.hpp"

#include <algorithm>
#include <utility>

namespace clwhy::trace {
namespace {

// A file without marks must not make the reader hold all of it.
constexpr size_t max_held_bytes = size_t{256} << 20;
// Keeps sums and differences of times from a damaged file within 64 bits.
constexpr int64_t max_time_ns = int64_t{1} << 60;
// Each takes a decoder of 20 KiB, however few bytes it has in the file.
constexpr size_t max_open_streams = 50'000;

bool take_segment_head(std::string_view& bytes, SegmentHeader& head) {
  for (uint64_t* field : {&head.process, &head.stream, &head.chunk, &head.offset, &head.size})
    if (!take_varint(bytes, *field)) return false;
  return head.size <= bytes.size();
}

double rate_between(Mark from, Mark to) {
  return static_cast<double>(to.ns - from.ns) / static_cast<double>(to.ticks - from.ticks);
}

}  // namespace

void Merger::add_batch(const std::shared_ptr<const std::string>& batch) {
  std::string_view bytes = *batch;
  Mark mark;
  if (!take_varint(bytes, mark.ticks) || !take_varint(bytes, mark.ns)) {
    gaps_++;
    return;
  }
  while (!bytes.empty()) {
    SegmentHeader header;
    if (!take_segment_head(bytes, header)) {
      gaps_++;
      break;
    }
    add_segment(header, {batch, bytes.substr(0, header.size)});
    bytes.remove_prefix(header.size);
  }
  held_bytes_ += batch->size();
  if (mark.ticks > mark_.ticks && mark.ns >= mark_.ns && mark.ns < max_time_ns) {
    set_mark(mark);
    deliver_until(mark.ticks);
  } else if (held_bytes_ > max_held_bytes) {
    finish();
  }
}

void Merger::add_note(std::string_view chunk) { add_segment({}, {nullptr, chunk}); }

void Merger::finish() {
  // Beyond the last mark, the whole run gives a steadier rate than its last interval.
  if (mark_.ticks > first_mark_.ticks) ns_per_tick_ = rate_between(first_mark_, mark_);
  deliver_until(UINT64_MAX);
}

void Merger::add_segment(const SegmentHeader& header, Segment segment) {
  Stream& stream = streams_[static_cast<uint32_t>(header.stream)];
  stream.id = static_cast<uint32_t>(header.stream);
  stream.process = static_cast<uint32_t>(header.process);
  segment.starts_chunk = true;
  if (stream.id != 0) {
    if (header.chunk < stream.chunk) return;
    if (header.chunk > stream.chunk) {
      segment.follows_gap = header.chunk > stream.chunk + 1 || !stream.received;
      stream.chunk = header.chunk;
      stream.received = 0;
    }
    const uint64_t end = header.offset + header.size;
    if (end <= stream.received) return;
    segment.follows_gap |= header.offset > stream.received;
    segment.starts_chunk = !header.offset && !stream.received;
    if (header.offset < stream.received)
      segment.bytes.remove_prefix(stream.received - header.offset);
    stream.received = end;
  }
  stream.segments.push_back(std::move(segment));
  if (!stream.scheduled && advance(stream)) ready_.push({stream.decoder->ticks(), &stream});
}

void Merger::set_mark(Mark mark) {
  if (mark_.ticks)
    ns_per_tick_ = rate_between(mark_, mark);
  else
    first_mark_ = mark;
  mark_ = mark;
}

void Merger::deliver_until(uint64_t ticks) {
  held_bytes_ = 0;
  while (!ready_.empty() && ready_.top().ticks <= ticks) {
    Stream& stream = *ready_.top().stream;
    ready_.pop();
    const uint64_t turn_ends = ready_.empty() ? ticks : std::min(ticks, ready_.top().ticks);
    do deliver(stream);
    while (advance(stream) && stream.decoder->ticks() <= turn_ends);
    if (stream.scheduled) ready_.push({stream.decoder->ticks(), &stream});
  }
}

// Moves to the stream's next record and takes its time. False if none has arrived.
bool Merger::advance(Stream& stream) {
  for (; !stream.segments.empty(); stream.segments.pop_front()) {
    Segment& segment = stream.segments.front();
    if (segment.follows_gap) lose_chunk(stream);
    if (segment.starts_chunk) {
      if (!stream.decoder) open(stream);
      stream.decoder->start_chunk();
      stream.broken = false;
    }
    segment.follows_gap = segment.starts_chunk = false;
    if (segment.bytes.empty() || stream.broken) continue;
    if (stream.decoder && stream.decoder->take_time(segment.bytes)) return stream.scheduled = true;
    lose_chunk(stream);
  }
  return stream.scheduled = false;
}

void Merger::open(Stream& stream) {
  if (++open_streams_ > max_open_streams)
    throw Unreadable(
        "the trace has more than 50,000 threads that have not ended, which is the limit");
  stream.decoder = std::make_unique_for_overwrite<Decoder>();
}

void Merger::deliver(Stream& stream) {
  stream.last_ns = std::max(stream.last_ns, to_ns(stream.decoder->ticks()));
  Record record{{}, stream.process, stream.id, stream.last_ns};
  if (!stream.decoder->take_rest(stream.segments.front().bytes, record)) return lose_chunk(stream);

  if (record.kind == Kind::prefix || !stream.prefix.empty()) {
    if (stream.prefix.size() + record.payload.bytes().size() > max_payload)
      return lose_chunk(stream);
    stream.prefix += record.payload.bytes();
    if (record.kind == Kind::prefix) return;
    const std::string joined = std::exchange(stream.prefix, {});
    record.payload = Payload(joined);
    return sink_.on_record(record);
  }
  sink_.on_record(record);
  // Programs may start many thousands of threads, and a decoder is 20 KiB.
  if (record.kind == Kind::thread_end && stream.segments.front().bytes.empty()) {
    stream.decoder.reset();
    open_streams_--;
  }
}

void Merger::lose_chunk(Stream& stream) {
  if (!stream.broken) note_gap(stream);
  stream.broken = true;
}

void Merger::note_gap(Stream& stream) {
  gaps_++;
  stream.prefix.clear();
  sink_.on_gap(stream.id);
}

int64_t Merger::to_ns(uint64_t ticks) const {
  const double since_mark = static_cast<double>(static_cast<int64_t>(ticks - mark_.ticks));
  constexpr auto limit = static_cast<double>(max_time_ns);
  return static_cast<int64_t>(mark_.ns) +
         static_cast<int64_t>(std::clamp(since_mark * ns_per_tick_, -limit, limit));
}

}  // namespace clwhy::trace
