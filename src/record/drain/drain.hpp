// Moves published records from a pool into its trace. It keeps all that must last in the pool, so
// a new Drain carries on where a killed one stopped.
#pragma once

#include <cstdint>
#include <string_view>

#include "record/drain/output.hpp"
#include "record/drain/pool.hpp"

namespace clwhy::drain {

inline constexpr uint64_t pass_interval_ns = 250'000'000;

struct RunEnd {
  trace::run_end::How how{};
  int code = 0;
  uint64_t ticks = 0;  // 0: now
  uint32_t system_status = 0;
};

class Watcher {
 public:
  // The stream has published more. `published` is its chunk's word of that name.
  virtual void on_progress(uint32_t stream, Owner owner, uint32_t published) = 0;

 protected:
  ~Watcher() = default;
};

// Not for the stack, nor for two threads at once.
class Drain {
 public:
  Drain(const Pool& pool, Compressor* compressor, Watcher* watcher = nullptr)
      : pool_(pool), watcher_(watcher), output_(compressor, pool.header().file_end) {}
  void use_file(const os::File& trace) { output_.use_file(trace); }  // must outlast its use

  // Starts an empty file. Returns 0 or an errno.
  int begin();
  // Written with the next frame.
  void add_fact(std::string_view key, std::string_view value);

  // Writes all that has been published, frees sealed chunks and wakes waiting writers.
  void pass();
  // A pass that writes a frame even if nothing is new, so that a reader sees how late it is.
  void mark_time();
  // Seals the chunks of dead processes. True if a living one holds a chunk.
  bool reap(const os::File& pool_file) const;
  // After `reap`, whether any such process is more than the memory that a driver still holds of it.
  bool has_running_writer() const;
  // The last pass. Writes the losses, with `what_is_missing` if there is such a clause, and
  // `run_end`. Then closes the pool, unless the recording `may_go_on`.
  void end(RunEnd end, bool may_go_on = false, std::string_view what_is_missing = "");
  // Takes back such an end, and all else that the file has beyond the pool's `file_end`.
  void undo_end();
  void close();  // turns writers away, and removes the pool's file

  // For taking over later, when the clocks no longer say anything about the run.
  void take_over();

 private:
  struct Piece {
    trace::Chunk* chunk;
    uint32_t state, published;
  };
  static constexpr size_t max_pieces = 2048;

  void add_loss(uint64_t count, std::string_view reason);
  trace::Mark mark() const;
  uint64_t now() const;
  size_t gather(uint64_t first_ticket, uint64_t end_ticket, bool& more);
  void write_pieces(size_t count, trace::Mark last_mark);
  bool add_piece(const Piece& piece);
  int write_frame(trace::Mark mark, Output::Room room = Output::Room::keep_reserve);
  void settle(const Piece* begin, const Piece* end);
  std::string_view published_bytes(const Piece& piece) const;

  const Pool& pool_;
  Watcher* watcher_;
  uint64_t stopped_at_ = 0;
  bool disk_is_tight_ = false;
  Piece pieces_[max_pieces];
  Output output_;
};

}  // namespace clwhy::drain
