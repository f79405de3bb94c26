// Builds trace bytes away from the hot path: for the collector, the symbol step and tests.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trace/file.hpp"

struct ZSTD_CCtx_s;

namespace clwhy::trace {

struct Attachment {
  uint8_t key;
  std::string_view bytes;
};

// The bytes of a list attachment; they point into `list`.
inline std::string_view list_bytes(std::span<const uint64_t> list) {
  return {reinterpret_cast<const char*>(list.data()), list.size_bytes()};
}

// One chunk of records, growing as needed.
class ChunkBuilder {
 public:
  void add(Kind kind, uint64_t ticks, std::span<const uint64_t> words,
           std::span<const Attachment> attachments = {});
  void add(Kind kind, uint64_t ticks, std::initializer_list<uint64_t> words,
           std::initializer_list<Attachment> attachments = {}) {
    add(kind, ticks, std::span(words.begin(), words.size()),
        std::span(attachments.begin(), attachments.size()));
  }
  std::string_view bytes() const { return bytes_; }

 private:
  std::unique_ptr<Encoder> encoder_ = std::make_unique<Encoder>();
  std::string bytes_;
};

// Gathers segments into a batch, and compresses it into a frame.
class FrameBuilder {
 public:
  FrameBuilder();
  void add(SegmentHeader header, std::string_view records);  // fills in header.size
  size_t size() const { return batch_.size() - max_mark_size; }

  // Returns the frame, which is valid until the next call, and starts an empty batch.
  std::string_view finish(Mark mark, int zstd_level = 1);

 private:
  std::unique_ptr<ZSTD_CCtx_s, size_t (*)(ZSTD_CCtx_s*)> zstd_;
  std::string batch_;  // starts with room for the mark
  std::vector<char> frame_;
};

std::string_view file_header_bytes();

// Adds chunks of stream 0 to the end of a finished trace: all of them, or none and it throws.
void append_notes(const std::string& path, std::span<const std::string> chunks);
void append_frames(const std::string& path, std::string_view frames);  // likewise

}  // namespace clwhy::trace
