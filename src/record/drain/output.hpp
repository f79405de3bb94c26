// Appends frames to a trace, and keeps room for its last words in case the disk fills up.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string_view>

#include "os/file.hpp"
#include "trace/file.hpp"

namespace clwhy::drain {

class Compressor {
 public:
  // A zstd frame that is valid until the next call, or nothing to store the batch as it is.
  virtual std::string_view compress(std::string_view batch) = 0;

 protected:
  ~Compressor() = default;
};

// Half a megabyte: not for the stack.
class Output {
 public:
  static constexpr size_t capacity = size_t{512} << 10;
  static constexpr size_t max_text = size_t{128} << 10;  // longer texts of notes are cut

  Output(Compressor* compressor, uint64_t file_end) : compressor_(compressor), end_(file_end) {}
  void use_file(const os::File& file) { file_ = &file; }

  bool empty() const { return size_ == 0; }
  bool has_room_for(size_t bytes) const {
    return size_ + trace::max_segment_head + bytes <= capacity;
  }
  void add(const trace::SegmentHeader& header, const void* records);
  // A record on stream 0, with its texts under the keys 0, 1 and so on.
  void add_note(trace::Kind kind, uint64_t ticks, std::initializer_list<uint64_t> words,
                std::initializer_list<std::string_view> texts = {});

  // These return 0 or an errno. The batch is gone either way, and a failure leaves no partial
  // frame.
  enum class Room { keep_reserve, use_reserve };
  int write_file_header(uint32_t run);
  int write_frame(trace::Mark mark, Room room);
  void cut_at(uint64_t end);  // also gives the reserve back
  uint64_t file_end() const { return end_; }

 private:
  int append(std::string_view head, std::string_view body, Room room);
  uint8_t* batch_end() { return buffer_ + trace::max_mark_size + size_; }

  Compressor* compressor_;
  const os::File* file_ = nullptr;
  uint64_t end_;
  size_t size_ = 0;
  trace::Encoder encoder_;
  uint8_t buffer_[trace::max_mark_size + capacity];
};

}  // namespace clwhy::drain
