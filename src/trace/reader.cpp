#include "trace/reader.hpp"

#include <zstd.h>

#include <cerrno>
#include <cstdio>
#include <memory>

#include "os/paths.hpp"
#include "trace/file.hpp"
#include "trace/merger.hpp"

namespace clwhy::trace {
namespace {

class TraceFile {
 public:
  explicit TraceFile(const std::string& path) {
    const bool exists = os::exists(path);
    if (exists && !os::is_regular_file(path))
      throw Unreadable(
          path + (os::is_folder(path) ? " is a folder, not a trace" : " is not a regular file"));
    if (exists) file_.reset(fopen(path.c_str(), "rbe"));
    if (!file_) throw Unreadable("cannot open " + path + ": " + strerror(errno));
    size_ = os::status_of(path.c_str()).size;
    check_header(path);
  }

  uint64_t size() const { return size_; }

  bool read_at(uint64_t offset, void* into, size_t bytes) {
    if (offset + bytes > size_) return false;
    return fseeko(file_.get(), static_cast<off_t>(offset), SEEK_SET) == 0 &&
           fread(into, 1, bytes, file_.get()) == bytes;
  }

  // The first sync word at or after `offset`, or the end of the file.
  uint64_t find_sync(uint64_t offset) {
    fseeko(file_.get(), static_cast<off_t>(offset), SEEK_SET);
    uint32_t window = 0;
    for (int byte; offset < size_ && (byte = getc_unlocked(file_.get())) != EOF;) {
      offset++;
      window = window >> 8 | static_cast<uint32_t>(byte) << 24;
      if (window == FrameHeader::sync_word) return offset - sizeof window;
    }
    return size_;
  }

 private:
  void check_header(const std::string& path) {
    if (!size_) throw Unreadable(path + " is empty, not a clwhy trace");
    FileHeader header;
    if (!read_at(0, &header, sizeof header) ||
        std::memcmp(header.magic, FileHeader().magic, sizeof header.magic) != 0)
      throw Unreadable(path + " is not a clwhy trace; `clwhy run -- PROGRAM` records one");
    if (header.version > format_version)
      throw Unreadable(path + " is from a newer clwhy (trace format " +
                       std::to_string(header.version) + "; this one reads up to " +
                       std::to_string(format_version) + "): upgrade clwhy to read it");
  }

  std::unique_ptr<FILE, int (*)(FILE*)> file_{nullptr, fclose};
  uint64_t size_ = 0;
};

bool is_sound(const FrameHeader& header) {
  return header.sync == FrameHeader::sync_word &&
         header.header_crc == crc32_of(&header, offsetof(FrameHeader, header_crc)) &&
         header.stored_size <= max_frame_size && header.decoded_size <= max_frame_size;
}

// From the frames' headers alone, so that a small file that unpacks to no end is refused at once.
void check_decoded_size(TraceFile& file, const std::string& path) {
  constexpr uint64_t always_allowed = uint64_t{4} << 30, most_per_byte = 1000;
  uint64_t decoded = 0;
  FrameHeader header;
  for (uint64_t at = sizeof(FileHeader); file.read_at(at, &header, sizeof header);) {
    const bool sound = is_sound(header);
    decoded += sound ? header.decoded_size : 0;
    at = sound ? at + sizeof header + header.stored_size : file.find_sync(at + 1);
  }
  if (decoded > always_allowed && decoded / most_per_byte > file.size())
    throw Unreadable(path + " would unpack to " + std::to_string(decoded >> 30) +
                     " GiB; past 4 GiB, the limit is 1,000 times the size of the file");
}

// Null if the frame's body is cut short or damaged.
std::shared_ptr<std::string> read_body(TraceFile& file, uint64_t at, const FrameHeader& header) {
  if (at + header.stored_size > file.size()) return nullptr;
  auto stored = std::make_shared<std::string>(header.stored_size, '\0');
  if (!file.read_at(at, stored->data(), stored->size()) ||
      crc32_of(stored->data(), stored->size()) != header.body_crc)
    return nullptr;
  if (header.type != FrameHeader::batch || header.codec == Codec::none) return stored;
  if (ZSTD_getFrameContentSize(stored->data(), stored->size()) != header.decoded_size)
    return nullptr;
  auto decoded = std::make_shared<std::string>(header.decoded_size, '\0');
  const size_t size =
      ZSTD_decompress(decoded->data(), decoded->size(), stored->data(), stored->size());
  return size == decoded->size() ? decoded : nullptr;
}

}  // namespace

ReadResult read(const std::string& path, Sink& sink, const Progress& progress,
                const std::vector<std::string>& notes) {
  TraceFile file(path);
  check_decoded_size(file, path);
  Merger merger(sink);
  ReadResult result{file.size(), sizeof(FileHeader)};
  FrameHeader header;
  for (uint64_t at = result.intact_end; file.read_at(at, &header, sizeof header);) {
    const auto body = is_sound(header) ? read_body(file, at + sizeof header, header) : nullptr;
    if (!body) {
      at = file.find_sync(at + 1);
      continue;
    }
    if (header.type == FrameHeader::batch) merger.add_batch(body);
    result.damaged_bytes += at - result.intact_end;
    result.intact_end = at += sizeof header + header.stored_size;
    if (progress) progress(static_cast<double>(at) / static_cast<double>(file.size()));
  }
  for (const std::string& chunk : notes) merger.add_note(chunk);
  merger.finish();
  result.gaps = merger.gaps();
  result.last_mark_ns = merger.last_mark_ns();
  return result;
}

}  // namespace clwhy::trace
