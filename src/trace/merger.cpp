#include "trace/merger.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace clwhy::trace {
namespace {

// A file without marks must not make the reader hold all of it.
constexpr size_t max_held_bytes = size_t{256} << 20;
// Keeps sums and differences of times from a damaged file within 64 bits.
constexpr int64_t max_time_ns = int64_t{1} << 60;
// Each takes a decoder of 20 KiB, however few bytes it has in the file.
constexpr size_t max_open_streams = 50'000;

double rate_between(Mark from, Mark to) {
  return static_cast<double>(to.ns - from.ns) / static_cast<double>(to.ticks - from.ticks);
}

}  // namespace

void Merger::add_batch(const std::shared_ptr<const std::string>& batch) {
  std::string_view bytes = *batch;
  due_ = 0;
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
    due_ = mark.ticks;
    held_bytes_ = 0;
  } else if (held_bytes_ > max_held_bytes) {
    finish();
  }
}

void Merger::add_note(std::string_view chunk) { add_segment({}, {nullptr, chunk}); }

void Merger::finish() {
  // Beyond the last mark, the whole run gives a steadier rate than its last interval.
  if (mark_.ticks > first_mark_.ticks) ns_per_tick_ = rate_between(first_mark_, mark_);
  due_ = UINT64_MAX;
  held_bytes_ = 0;
}

void Merger::add_segment(const SegmentHeader& header, Segment segment) {
  const auto [found, is_new] = streams_.try_emplace(static_cast<uint32_t>(header.stream));
  Stream& stream = found->second;
  if (is_new && header.stream <= last_ended_) stream.chunk = header.chunk;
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

bool Merger::deliver(Limit limit) {
  while (turn_ || (due_ && !ready_.empty() && ready_.top().ticks <= due_)) {
    if (!turn_) {
      turn_ = ready_.top().stream;
      ready_.pop();
      turn_ends_ = ready_.empty() ? due_ : std::min(due_, ready_.top().ticks);
    }
    Stream& stream = *turn_;
    do {
      const int64_t time_ns = std::max(stream.last_ns, to_ns(stream.decoder->ticks()));
      if (records_ >= limit.record || time_ns >= limit.time_ns) return true;
      deliver_next(stream, time_ns);
    } while (advance(stream) && stream.decoder->ticks() <= turn_ends_);
    if (stream.scheduled) ready_.push({stream.decoder->ticks(), &stream});
    turn_ = nullptr;
  }
  return false;
}

// Moves to the stream's next record and takes its time. False if none has arrived.
[[gnu::always_inline]] inline bool Merger::advance(Stream& stream) {
  if (stream.scheduled && !stream.broken && stream.segments.front().bytes.size() > max_varint &&
      stream.decoder->take_time(stream.segments.front().bytes)) [[likely]]
    return true;
  return advance_segment(stream);
}

bool Merger::advance_segment(Stream& stream) {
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

[[gnu::always_inline]] inline void Merger::deliver_next(Stream& stream, int64_t time_ns) {
  Record record{{}, stream.process, stream.id, stream.last_ns = time_ns, nullptr, {}, records_};
  if (!stream.decoder->take_rest(stream.segments.front().bytes, record)) return lose_chunk(stream);
  if (record.kind == Kind::prefix || !stream.prefix.empty()) return join_prefix(stream, record);
  records_++;
  sink_->on_record(record);
  // Programs may start many thousands of threads, and a decoder is 20 KiB.
  if (record.kind == Kind::thread_end && stream.segments.front().bytes.empty()) {
    stream.decoder.reset();
    open_streams_--;
  }
}

void Merger::join_prefix(Stream& stream, Record record) {
  if (stream.prefix.size() + record.payload.bytes().size() > max_payload) return lose_chunk(stream);
  stream.prefix += record.payload.bytes();
  if (record.kind == Kind::prefix) return;
  const std::string joined = std::exchange(stream.prefix, {});
  record.payload = Payload(joined);
  records_++;
  sink_->on_record(record);
}

template <bool reads>
void Merger::pass_stream(Fields<reads>& io, Stream& stream) {
  bool has_decoder = stream.decoder != nullptr;
  size_t count = stream.segments.size();
  io(stream.process, stream.chunk, stream.received, stream.scheduled, stream.broken, stream.last_ns,
     stream.prefix, has_decoder, count);
  if (reads && has_decoder) stream.decoder = std::make_unique<Decoder>();
  if (has_decoder) io(*stream.decoder);
  io.failed |= reads && (count > io.bytes.size() || (stream.scheduled && !(has_decoder && count)));
  if (reads && !io.failed) stream.segments.resize(count);
  for (Segment& segment : stream.segments) {
    std::string bytes(segment.bytes);
    io(bytes, segment.starts_chunk, segment.follows_gap);
    if (reads) segment.bytes = *(segment.batch = std::make_shared<std::string>(std::move(bytes)));
  }
}

std::string Merger::state() const {
  uint32_t last_ended = last_ended_;
  std::vector<uint32_t> ids;
  for (const auto& [id, stream] : streams_) {
    if (stream.decoder || !stream.segments.empty())
      ids.push_back(id);
    else
      last_ended = std::max(last_ended, id);
  }
  Fields<false> out{pack_fields(records_, first_mark_.ticks, first_mark_.ns, mark_.ticks, mark_.ns,
                                ns_per_tick_, last_ended, ids)};
  for (const uint32_t id : ids) pass_stream(out, const_cast<Stream&>(streams_.at(id)));
  return out.bytes;
}

bool Merger::restore(std::string_view state) {
  Fields<true> in{state};
  std::vector<uint32_t> ids;
  in(records_, first_mark_.ticks, first_mark_.ns, mark_.ticks, mark_.ns, ns_per_tick_, last_ended_,
     ids);
  if (ids.size() > 2 * max_open_streams || mark_.ns >= max_time_ns || !std::isfinite(ns_per_tick_))
    return false;
  for (const uint32_t id : ids) {
    const auto [found, is_new] = streams_.try_emplace(id);
    Stream& stream = found->second;
    stream.id = id;
    if (is_new) pass_stream(in, stream);
    if (!is_new || in.failed || stream.last_ns > 2 * max_time_ns) return false;
    open_streams_ += stream.decoder != nullptr;
    if (stream.scheduled) ready_.push({stream.decoder->ticks(), &stream});
  }
  return !in.failed;
}

void Merger::lose_chunk(Stream& stream) {
  if (!stream.broken) note_gap(stream);
  stream.broken = true;
}

void Merger::note_gap(Stream& stream) {
  gaps_++;
  stream.prefix.clear();
  sink_->on_gap(stream.id);
}

int64_t Merger::to_ns(uint64_t ticks) const {
  const double since_mark = static_cast<double>(static_cast<int64_t>(ticks - mark_.ticks));
  constexpr auto limit = static_cast<double>(max_time_ns);
  return static_cast<int64_t>(mark_.ns) +
         static_cast<int64_t>(std::clamp(since_mark * ns_per_tick_, -limit, limit));
}

}  // namespace clwhy::trace
