#include "record/drain/output.hpp"

#include <algorithm>
#include <cerrno>
#include <cstring>

namespace clwhy::drain {
namespace {

// For the `loss` and `run_end` records, and the symbols of a few hundred sites.
constexpr uint64_t reserve_bytes = 8 << 10;

template <class Header>
std::string_view bytes_of_header(const Header& header) {
  return {reinterpret_cast<const char*>(&header), sizeof header};
}

}  // namespace

void Output::add(const trace::SegmentHeader& header, const void* records) {
  uint8_t* out = trace::put_segment_head(batch_end(), header);
  std::memcpy(out, records, header.size);
  size_ += out + header.size - batch_end();
}

void Output::add_note(trace::Kind kind, uint64_t ticks, std::initializer_list<uint64_t> words,
                      std::initializer_list<std::string_view> texts) {
  size_t payload_size = 0;
  for (const std::string_view text : texts)
    payload_size += trace::attachment_size(std::min(text.size(), max_text));
  uint64_t all_words[trace::max_words] = {};
  std::copy(words.begin(), words.end(), all_words);
  uint8_t head[trace::max_record_head];
  encoder_.start_chunk();
  const size_t head_size =
      encoder_.put(head, 0, kind, ticks, all_words, trace::max_words, payload_size) - head;

  if (!has_room_for(head_size + payload_size)) write_frame({}, Room::use_reserve);
  uint8_t* out = trace::put_segment_head(batch_end(), {.size = head_size + payload_size});
  out = std::copy_n(head, head_size, out);
  uint8_t key = 0;
  for (const std::string_view text : texts) {
    const size_t size = std::min(text.size(), max_text);
    out = std::copy_n(text.begin(), size, trace::put_attachment_head(out, key++, size));
  }
  size_ += out - batch_end();
}

int Output::write_file_header(uint32_t run) {
  return append(bytes_of_header(trace::FileHeader{.run = run}), {}, Room::use_reserve);
}

int Output::write_frame(trace::Mark mark, Room room) {
  const size_t mark_size = trace::varint_size(mark.ticks) + trace::varint_size(mark.ns);
  uint8_t* begin = buffer_ + trace::max_mark_size - mark_size;
  trace::put_mark(begin, mark);
  const std::string_view batch(reinterpret_cast<const char*>(begin),
                               mark_size + std::exchange(size_, 0));
  const std::string_view packed = compressor_ ? compressor_->compress(batch) : std::string_view();
  const bool is_packed = !packed.empty() && packed.size() < batch.size();
  const std::string_view body = is_packed ? packed : batch;
  const auto header = trace::frame_header(is_packed ? trace::Codec::zstd : trace::Codec::none,
                                          body.data(), body.size(), batch.size());
  return append(bytes_of_header(header), body, room);
}

int Output::append(std::string_view head, std::string_view body, Room room) {
  const uint64_t size = head.size() + body.size();
  const uint64_t needed = size + (room == Room::keep_reserve ? reserve_bytes : 0);
  if (end_ + needed > os::file_size_limit()) return EFBIG;
  if (!file_->reserve(end_, needed)) return errno;
  if (!file_->write_at(end_, head) || !file_->write(body)) {
    const int error = errno;
    cut_at(end_);
    return error;
  }
  end_ += size;
  return 0;
}

void Output::cut_at(uint64_t end) { file_->resize(end_ = end); }

}  // namespace clwhy::drain
