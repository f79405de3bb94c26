#include "trace/reader.hpp"

#include "trace/merger.hpp"

namespace clwhy::trace {
namespace {

// Taking the merger's state costs about as much as reading this many records, for each stream.
constexpr uint64_t records_for_an_anchor = 1024;

class Skipper final : public Sink {
  void on_record(const Record& /*record*/) override {}
};

ReadResult read_from(const Frames& frames, const Checkpoint& start, Sink& sink,
                     const Progress& progress) {
  constexpr uint64_t step = 1 << 18;
  start.past.for_each([&](const Record& record, Remark /*remark*/) { sink.on_record(record); });
  Reader reader(frames, start.position);
  for (bool goes_on = true; goes_on;) {
    goes_on = reader.read(sink, {reader.records() + step});
    if (progress)
      progress(static_cast<double>(reader.place()) / static_cast<double>(frames.size()));
  }
  return reader.result();
}

}  // namespace

uint64_t ReadResult::damaged_bytes() const {
  uint64_t bytes = 0;
  for (const auto& entry : damage) bytes += entry.second;
  return bytes;
}

Reader::Reader(const Frames& frames, const Position& start, std::span<const std::string> notes)
    : frames_(frames), notes_(notes), merger_(std::make_unique<Merger>()), anchor_(start) {
  if (!start.streams.empty() && !merger_->restore(start.streams))
    throw Unreadable(frames.path() + " has a malformed checkpoint");
  anchor_.record = merger_->records();
  result_ = {frames.size(), std::min(frames.place_of(start.offset), frames.size())};
  Skipper skipper;
  read(skipper, {start.record});
}

Reader::~Reader() = default;

bool Reader::read(Sink& sink, Limit limit) {
  merger_->deliver_to(sink);
  while (merger_->records() < limit.record && !merger_->deliver(limit))
    if (has_ended_ || !add_frame()) {
      if (std::exchange(has_ended_, true)) return false;
      for (const std::string& chunk : notes_) merger_->add_note(chunk);
      merger_->finish();
    }
  return true;
}

bool Reader::add_frame() {
  const std::optional<Frames::Frame> frame = frames_.next(place());
  if (!frame) return false;
  if (merger_->is_drained() &&
      records() - anchor_.record > records_for_an_anchor * merger_->open_streams())
    anchor_ = {records(), frames_.offset_of(place()), merger_->state()};
  if (frame->begin > place()) result_.damage[frames_.offset_of(place())] = frame->begin - place();
  result_.intact_end = frame->end;
  if (frame->batch) merger_->add_batch(frame->batch);
  return true;
}

uint64_t Reader::records() const { return merger_->records(); }

Position Reader::position() const { return {records(), anchor_.offset, anchor_.streams}; }

ReadResult Reader::result() const {
  ReadResult result = result_;
  result.gaps = merger_->gaps();
  result.last_mark_ns = merger_->last_mark_ns();
  return result;
}

ReadResult read(const std::string& path, Sink& sink, const Progress& progress) {
  const Frames frames(path);
  return read_from(frames, frames.checkpoint_before(INT64_MIN), sink, progress);
}

ReadResult read_end(const std::string& path, Sink& sink, const Progress& progress) {
  const Frames frames(path);
  return read_from(frames, frames.checkpoint_before(INT64_MAX), sink, progress);
}

void read_notes(std::string_view chunk, const std::function<void(const Record&)>& visit) {
  const auto decoder = std::make_unique_for_overwrite<Decoder>();
  for (Record record{}; decoder->take_time(chunk) && decoder->take_rest(chunk, record);)
    visit(record);
}

}  // namespace clwhy::trace
