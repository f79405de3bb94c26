// An open trace file, as frames. Any number of threads may read it at once.
#pragma once

#include <cstdio>
#include <memory>
#include <mutex>
#include <stdexcept>
#include <string>
#include <vector>

#include "trace/checkpoint.hpp"
#include "trace/file.hpp"

namespace clwhy::trace {

// The file cannot be opened, is no trace, is past a limit or is from a newer version. One line.
class Unreadable : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Frames {
 public:
  struct Frame {
    uint64_t begin = 0, end = 0;
    std::shared_ptr<const std::string> batch;  // null for a frame of another type
  };
  struct Stored : CheckpointHead {
    uint64_t at = 0;
  };

  // Looks at each frame's header. Throws Unreadable.
  explicit Frames(std::string path);
  // Takes in what has been written since. False if the path names another file by now, or the file
  // was cut back.
  bool grow();

  const std::string& path() const { return path_; }
  uint64_t size() const { return size_; }
  uint64_t decoded_size() const { return decoded_size_; }  // of all batches

  // The first intact frame at or after this place, if there is one.
  std::optional<Frame> next(uint64_t at) const;

  const std::optional<Beginning>& beginning() const { return beginning_; }
  uint64_t first_batch() const { return first_batch_; }
  // Between the offset of a Position and a place in the file as it is now.
  uint64_t place_of(uint64_t offset) const { return offset ? offset - dropped_ : first_batch_; }
  uint64_t offset_of(uint64_t place) const { return place + dropped_; }

  const std::vector<Stored>& checkpoints() const { return checkpoints_; }  // in order
  std::optional<Checkpoint> load(const Stored& stored) const;              // empty if damaged
  // The last intact one whose window starts by then; else the beginning, or the start of the run.
  Checkpoint checkpoint_before(int64_t time_ns) const;

  // The chunks of stream 0 that were added after the run.
  std::vector<std::string> final_notes() const;

 private:
  bool read_at(uint64_t at, void* into, size_t bytes) const;
  bool read_header(uint64_t at, FrameHeader& header) const;
  uint64_t find_sync(uint64_t at) const;
  std::shared_ptr<std::string> read_body(uint64_t at, const FrameHeader& header) const;
  void check_version();
  void scan();

  std::string path_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_{nullptr, fclose};
  mutable std::mutex reading_;
  std::pair<uint64_t, uint64_t> identity_;
  uint64_t size_ = 0, decoded_size_ = 0, scanned_ = sizeof(FileHeader);
  uint64_t first_batch_ = sizeof(FileHeader), dropped_ = 0;
  bool has_lost_beginning_ = false;
  std::optional<Beginning> beginning_;
  std::vector<uint64_t> last_batches_;
  std::vector<Stored> checkpoints_;
};

bool take_segment_head(std::string_view& bytes, SegmentHeader& head);

}  // namespace clwhy::trace
