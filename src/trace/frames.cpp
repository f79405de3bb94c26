#include "trace/frames.hpp"

#include <zstd.h>

#include <algorithm>
#include <cerrno>

#include "os/paths.hpp"

namespace clwhy::trace {
namespace {

constexpr size_t most_frames_of_notes = 4096;

// Empty unless the batch has no mark, and nothing but stream 0.
std::vector<std::string> notes_in(std::string_view batch) {
  Mark mark;
  if (!take_varint(batch, mark.ticks) || !take_varint(batch, mark.ns) || mark.ticks) return {};
  std::vector<std::string> chunks;
  for (SegmentHeader head; take_segment_head(batch, head); batch.remove_prefix(head.size)) {
    if (head.stream) return {};
    chunks.emplace_back(batch.substr(0, head.size));
  }
  return chunks;
}

}  // namespace

bool take_segment_head(std::string_view& bytes, SegmentHeader& head) {
  for (uint64_t* field : {&head.process, &head.stream, &head.chunk, &head.offset, &head.size})
    if (!take_varint(bytes, *field)) return false;
  return head.size <= bytes.size();
}

Frames::Frames(std::string path) : path_(std::move(path)) {
  const bool exists = os::exists(path_);
  if (exists && !os::is_regular_file(path_))
    throw Unreadable(
        path_ + (os::is_folder(path_) ? " is a folder, not a trace" : " is not a regular file"));
  if (exists) file_ = os::open_stream(path_);
  if (!file_) throw Unreadable("cannot open " + path_ + ": " + strerror(errno));
  setvbuf(file_.get(), nullptr, _IONBF, 0);
  // Of the file that was opened, since `--keep-last` may put another in its place at any moment.
  identity_ = os::status_of(os::path_of_stream(file_.get()).c_str()).id;
  fseeko(file_.get(), 0, SEEK_END);
  size_ = ftello(file_.get());
  check_version();
  scan();
}

void Frames::check_version() {
  if (!size_) throw Unreadable(path_ + " is empty, not a clwhy trace");
  FileHeader file;
  if (!read_at(0, &file, sizeof file) ||
      std::memcmp(file.magic, FileHeader().magic, sizeof file.magic) != 0)
    throw Unreadable(path_ + " is not a clwhy trace; `clwhy run -- PROGRAM` records one");
  if (file.version > format_version)
    throw Unreadable(path_ + " is from a newer clwhy (trace format " +
                     std::to_string(file.version) + "; this one reads up to " +
                     std::to_string(format_version) + "): upgrade clwhy to read it");
  if (file.version < 2) return;
  FrameHeader header;
  if (read_header(sizeof file, header) && header.type == FrameHeader::beginning)
    if (const auto body = read_body(sizeof file, header)) beginning_ = beginning_from(*body);
  has_lost_beginning_ = !beginning_;
  if (!beginning_) return;
  scanned_ = first_batch_ = sizeof file + sizeof header + header.stored_size;
  dropped_ = beginning_->checkpoint.position.offset - first_batch_;
}

// From the frames' headers alone, so that a small file that unpacks to no end is refused at once.
void Frames::scan() {
  constexpr uint64_t always_allowed = uint64_t{4} << 30, most_per_byte = 1000;
  FrameHeader header;
  for (uint64_t at = scanned_; at + sizeof header <= size_;) {
    if (!read_header(at, header)) {
      at = find_sync(at + 1);
      continue;
    }
    decoded_size_ += header.type == FrameHeader::batch ? header.decoded_size : 0;
    if (header.type == FrameHeader::batch) last_batches_.push_back(at);
    if (last_batches_.size() == 2 * most_frames_of_notes)
      last_batches_.erase(last_batches_.begin(), last_batches_.begin() + most_frames_of_notes);
    if (CheckpointHead head; header.type == FrameHeader::checkpoint && !has_lost_beginning_ &&
                             read_at(at + sizeof header, &head, sizeof head))
      checkpoints_.push_back({head, at});
    scanned_ = at += sizeof header + header.stored_size;
  }
  if (decoded_size_ > always_allowed && decoded_size_ / most_per_byte > size_)
    throw Unreadable(path_ + " would unpack to " + std::to_string(decoded_size_ >> 30) +
                     " GiB; past 4 GiB, the limit is 1,000 times the size of the file");
  std::ranges::stable_sort(checkpoints_, {}, &Stored::record);
  const auto is_repeat = [](const Stored& a, const Stored& b) { return a.record == b.record; };
  checkpoints_.erase(std::unique(checkpoints_.begin(), checkpoints_.end(), is_repeat),
                     checkpoints_.end());
}

bool Frames::grow() {
  const os::FileStatus status = os::status_of(path_.c_str());
  if (status.id != identity_ || status.size < size_) return false;
  size_ = status.size;
  scan();
  return true;
}

bool Frames::read_at(uint64_t at, void* into, size_t bytes) const {
  if (at > size_ || bytes > size_ - at) return false;
  const std::lock_guard lock(reading_);
  return fseeko(file_.get(), static_cast<off_t>(at), SEEK_SET) == 0 &&
         fread(into, 1, bytes, file_.get()) == bytes;
}

bool Frames::read_header(uint64_t at, FrameHeader& header) const {
  return read_at(at, &header, sizeof header) && header.sync == FrameHeader::sync_word &&
         header.header_crc == crc32_of(&header, offsetof(FrameHeader, header_crc)) &&
         header.stored_size <= max_frame_size && header.decoded_size <= max_frame_size;
}

// The first sync word at or after `at`, or the end of the file.
uint64_t Frames::find_sync(uint64_t at) const {
  const std::string_view word(reinterpret_cast<const char*>(&FrameHeader::sync_word), 4);
  for (char block[1024]; at + word.size() <= size_; at += sizeof block - word.size()) {
    const std::string_view bytes(block, std::min<uint64_t>(sizeof block, size_ - at));
    if (!read_at(at, block, bytes.size())) break;
    if (const size_t found = bytes.find(word); found != bytes.npos) return at + found;
  }
  return size_;
}

// Decoded, without any head. Null if it is cut short or damaged.
std::shared_ptr<std::string> Frames::read_body(uint64_t at, const FrameHeader& header) const {
  if (at + sizeof header + header.stored_size > size_) return nullptr;
  auto stored = std::make_shared<std::string>(header.stored_size, '\0');
  if (!read_at(at + sizeof header, stored->data(), stored->size()) ||
      crc32_of(stored->data(), stored->size()) != header.body_crc)
    return nullptr;
  if (header.codec == Codec::none) return stored;
  std::string_view packed = *stored;
  if (header.type == FrameHeader::checkpoint)
    packed.remove_prefix(std::min(sizeof(CheckpointHead), packed.size()));
  if (ZSTD_getFrameContentSize(packed.data(), packed.size()) != header.decoded_size) return nullptr;
  auto decoded = std::make_shared<std::string>(header.decoded_size, '\0');
  const size_t size =
      ZSTD_decompress(decoded->data(), decoded->size(), packed.data(), packed.size());
  return size == decoded->size() ? decoded : nullptr;
}

std::optional<Frames::Frame> Frames::next(uint64_t at) const {
  for (FrameHeader header; at < size_ && size_ - at >= sizeof header; at = find_sync(at + 1)) {
    if (!read_header(at, header)) continue;
    const uint64_t end = at + sizeof header + header.stored_size;
    // No record is lost with a checkpoint, so it need not be intact.
    if (header.type == FrameHeader::checkpoint && end <= size_) return Frame{at, end};
    if (header.type != FrameHeader::batch) header.codec = Codec::none;
    if (const auto body = read_body(at, header))
      return Frame{at, end, header.type == FrameHeader::batch ? body : nullptr};
  }
  return std::nullopt;
}

std::optional<Checkpoint> Frames::load(const Stored& stored) const {
  FrameHeader header;
  const auto body = read_header(stored.at, header) ? read_body(stored.at, header) : nullptr;
  std::optional<Checkpoint> found = body ? checkpoint_from(*body) : std::nullopt;
  if (found && found->position.record != stored.record) found.reset();
  return found;
}

Checkpoint Frames::checkpoint_before(int64_t time_ns) const {
  for (auto stored = checkpoints_.rbegin(); stored != checkpoints_.rend(); ++stored)
    if (auto found = stored->from_ns <= time_ns ? load(*stored) : std::nullopt)
      return std::move(*found);
  return beginning_ ? beginning_->checkpoint : Checkpoint();
}

std::vector<std::string> Frames::final_notes() const {
  std::vector<std::string> chunks;
  for (auto at = last_batches_.rbegin(); at != last_batches_.rend(); ++at) {
    FrameHeader header;
    const auto body = read_header(*at, header) ? read_body(*at, header) : nullptr;
    if (!body) continue;
    const std::vector<std::string> more = notes_in(*body);
    if (more.empty()) break;
    chunks.insert(chunks.begin(), more.begin(), more.end());
  }
  return chunks;
}

}  // namespace clwhy::trace
