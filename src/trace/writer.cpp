#include "trace/writer.hpp"

#include <zstd.h>

#include <algorithm>
#include <cerrno>
#include <stdexcept>

#include "os/paths.hpp"

namespace clwhy::trace {
namespace {

void append_written(std::string& to, const uint8_t* begin, const uint8_t* end) {
  to.append(reinterpret_cast<const char*>(begin), end - begin);
}

}  // namespace

void ChunkBuilder::add(Kind kind, uint64_t ticks, std::span<const uint64_t> words,
                       std::span<const Attachment> attachments) {
  uint64_t all_words[max_words] = {};
  std::copy_n(words.begin(), std::min(words.size(), max_words), all_words);
  size_t payload_size = 0;
  for (const Attachment& attachment : attachments)
    payload_size += attachment_size(attachment.bytes.size());

  uint8_t head[max_record_head];
  append_written(bytes_, head,
                 encoder_->put(head, static_cast<size_t>(kind), kind, ticks, all_words, max_words,
                               payload_size));
  for (const Attachment& attachment : attachments) {
    append_written(bytes_, head,
                   put_attachment_head(head, attachment.key, attachment.bytes.size()));
    bytes_ += attachment.bytes;
  }
}

FrameBuilder::FrameBuilder() : zstd_(ZSTD_createCCtx(), ZSTD_freeCCtx), batch_(max_mark_size, 0) {}

void FrameBuilder::add(SegmentHeader header, std::string_view records) {
  header.size = records.size();
  uint8_t head[max_segment_head];
  append_written(batch_, head, put_segment_head(head, header));
  batch_ += records;
}

std::string_view FrameBuilder::finish(Mark mark, int zstd_level) {
  const size_t unused = max_mark_size - varint_size(mark.ticks) - varint_size(mark.ns);
  char* batch = batch_.data() + unused;
  const size_t batch_size = batch_.size() - unused;
  put_mark(reinterpret_cast<uint8_t*>(batch), mark);

  const size_t bound = ZSTD_compressBound(batch_size);
  frame_.resize(std::max(frame_.size(), sizeof(FrameHeader) + bound));
  char* body = frame_.data() + sizeof(FrameHeader);
  const size_t stored = ZSTD_compressCCtx(zstd_.get(), body, bound, batch, batch_size, zstd_level);
  if (ZSTD_isError(stored)) throw std::runtime_error(ZSTD_getErrorName(stored));
  const FrameHeader header = frame_header(Codec::zstd, body, stored, batch_size);
  std::memcpy(frame_.data(), &header, sizeof header);
  batch_.resize(max_mark_size);
  return {frame_.data(), sizeof header + stored};
}

std::string_view file_header_bytes() {
  static constexpr FileHeader header;
  return {reinterpret_cast<const char*>(&header), sizeof header};
}

void append_notes(const std::string& path, std::span<const std::string> chunks) {
  if (chunks.empty()) return;
  constexpr size_t chunks_in_a_frame = 256;
  std::string frames;
  FrameBuilder frame;
  for (size_t i = 1; i <= chunks.size(); i++) {
    frame.add({}, chunks[i - 1]);
    if (i == chunks.size() || i % chunks_in_a_frame == 0) frames += frame.finish({}, 3);
  }
  append_frames(path, frames);
}

void append_frames(const std::string& path, std::string_view frames) {
  const os::File file = os::File::open(path.c_str(), os::File::Mode::write);
  if (!file) os::fail("cannot add to " + path);
  file.lock();
  const uint64_t end = file.size();
  if (file.write_at(end, frames)) return;
  const int error = errno;
  file.resize(end);
  os::fail("cannot add to " + path, error);
}

}  // namespace clwhy::trace
