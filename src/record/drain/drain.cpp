#include "record/drain/drain.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "os/memory.hpp"
#include "os/process.hpp"
#include "trace/record.hpp"

namespace clwhy::drain {
namespace {

using trace::Chunk;

struct Skimmed {
  uint64_t records = 0, ticks = 0;
};

// Steps over records without decoding their words.
Skimmed skim(std::string_view bytes) {
  Skimmed all;
  for (uint64_t value, flags; trace::take_varint(bytes, value) && !bytes.empty(); all.records++) {
    all.ticks += value;
    const bool has_kind = static_cast<uint8_t>(bytes.front()) >= trace::slot_count;
    bytes.remove_prefix(1);
    if (has_kind) trace::take_varint(bytes, value);
    trace::take_varint(bytes, flags);
    for (int left = __builtin_popcountll(flags); left; left--) trace::take_varint(bytes, value);
    if (flags & 1) bytes.remove_prefix(std::min<uint64_t>(value, bytes.size()));
  }
  return all;
}

uint32_t phase_of(uint32_t state) { return state & Chunk::phase_mask; }

}  // namespace

int Drain::begin() {
  const trace::PoolHeader& header = pool_.header();
  add_fact("clwhy", CLWHY_VERSION);
  int error = output_.write_file_header(header.run);
  if (!error) error = write_frame(header.start, Output::Room::use_reserve);
  return error;
}

void Drain::add_fact(std::string_view key, std::string_view value) {
  output_.add_note(trace::Kind::fact, now(), {}, {key, value});
}

void Drain::add_loss(uint64_t count, std::string_view reason) {
  output_.add_note(trace::Kind::loss, now(), {count}, {reason});
}

void Drain::pass() {
  if (!output_.empty()) write_frame({}, Output::Room::use_reserve);
  const trace::Mark taken = mark();
  const uint64_t end_ticket = pool_.header().next_ticket;
  uint64_t first_ticket = 0;
  for (bool more = true; more;) {
    const size_t count = gather(first_ticket, end_ticket, more);
    if (more) first_ticket = pieces_[count - 1].chunk->ticket + 1;
    // Two marks give the rate of ticks, so the second does not wait for a record.
    if (count || pool_.header().last_mark_ticks == pool_.header().start.ticks)
      write_pieces(count, more ? trace::Mark{} : taken);
  }
}

void Drain::mark_time() {
  add_fact("checked", "a call was stuck");
  pass();
}

// Fills pieces_, in order, with the earliest chunks in this range of tickets that need work.
size_t Drain::gather(uint64_t first_ticket, uint64_t end_ticket, bool& more) {
  const auto earlier = [](const Piece& a, const Piece& b) {
    return a.chunk->ticket < b.chunk->ticket;
  };
  size_t count = 0;
  more = false;
  for (Chunk& chunk : std::span(pool_.chunks(), pool_.chunk_count())) {
    const uint32_t state = chunk.state.load(std::memory_order_acquire);
    if (phase_of(state) < Chunk::open || chunk.ticket < first_ticket || chunk.ticket >= end_ticket)
      continue;
    const Piece piece{&chunk, state, __atomic_load_n(&chunk.published, __ATOMIC_ACQUIRE)};
    if (phase_of(state) == Chunk::open && published_bytes(piece).size() <= chunk.drained) continue;
    if (count == max_pieces) {
      more = true;
      if (!earlier(piece, pieces_[0])) continue;
      std::pop_heap(pieces_, pieces_ + count--, earlier);
    }
    pieces_[count++] = piece;
    std::push_heap(pieces_, pieces_ + count, earlier);
  }
  std::sort_heap(pieces_, pieces_ + count, earlier);
  return count;
}

void Drain::write_pieces(size_t count, trace::Mark last_mark) {
  int32_t& write_error = pool_.header().write_error;
  const Piece *begin = pieces_, *const end = pieces_ + count;
  while (!write_error) {
    const Piece* next = begin;
    while (next != end && !(disk_is_tight_ && next != begin) && add_piece(*next)) next++;
    if (const int error = write_frame(next == end ? last_mark : trace::Mark{})) {
      // A frame for each chunk makes use of the last of the disk.
      if (std::exchange(disk_is_tight_, true)) write_error = error;
      continue;
    }
    settle(std::exchange(begin, next), next);
    if (next == end) return;
  }
  settle(begin, end);
}

bool Drain::add_piece(const Piece& piece) {
  const Chunk& chunk = *piece.chunk;
  const std::string_view bytes = published_bytes(piece);
  const size_t offset = std::min<size_t>(chunk.drained, bytes.size());
  if (!output_.has_room_for(bytes.size() - offset)) return false;
  if (offset < bytes.size())
    output_.add({piece.state >> Chunk::process_shift, chunk.stream, chunk.sequence, offset,
                 bytes.size() - offset},
                bytes.data() + offset);
  return true;
}

int Drain::write_frame(trace::Mark mark, Output::Room room) {
  if (const int error = output_.write_frame(mark, room)) return error;
  pool_.header().file_end = output_.file_end();
  if (mark.ticks) pool_.header().last_mark_ticks = mark.ticks;
  return 0;
}

// The pieces are in the file, or after a write error never will be.
void Drain::settle(const Piece* begin, const Piece* end) {
  trace::PoolHeader& header = pool_.header();
  for (const Piece& piece : std::span(begin, end)) {
    Chunk& chunk = *piece.chunk;
    std::string_view bytes = published_bytes(piece);
    const auto size = static_cast<uint32_t>(bytes.size());
    if (watcher_ && size > chunk.drained)
      watcher_->on_progress(chunk.stream, owner_of(chunk, piece.state), piece.published);
    bytes.remove_prefix(std::min(chunk.drained, size));
    if (header.write_error) header.unwritten_records += skim(bytes).records;
    __atomic_store_n(&chunk.drained, size, __ATOMIC_RELEASE);
    if (phase_of(piece.state) == Chunk::sealed)
      chunk.state.store(Chunk::free, std::memory_order_release);
  }
  os::announce_change(header.freed);
}

bool Drain::reap(const os::File& pool_file) const {
  bool any_lives = false, lives = false;
  Owner asked{};
  for (Chunk& chunk : std::span(pool_.chunks(), pool_.chunk_count())) {
    uint32_t state = chunk.state;
    const uint32_t phase = phase_of(state);
    if (phase != Chunk::claimed && phase != Chunk::open) continue;
    if (const Owner owner = owner_of(chunk, state); owner != asked)
      lives = (asked = owner).lives(pool_file);
    any_lives |= lives;
    if (!lives)
      chunk.state.compare_exchange_strong(
          state, phase == Chunk::open ? state | Chunk::sealed : uint32_t{Chunk::free});
  }
  return any_lives;
}

bool Drain::has_running_writer() const {
  for (const Chunk& chunk : std::span(pool_.chunks(), pool_.chunk_count()))
    if (phase_of(chunk.state) == Chunk::open && os::process_exists(chunk.pid)) return true;
  return false;
}

void Drain::end(RunEnd end, bool may_go_on, std::string_view what_is_missing) {
  trace::PoolHeader& header = pool_.header();
  header.closed = !may_go_on;
  pass();
  if (header.write_error) {
    char reason[160];
    snprintf(reason, sizeof reason, "the trace could not be written in full: %s",
             strerror(header.write_error));
    add_loss(header.unwritten_records, reason);
  }
  if (header.dropped_records)
    add_loss(header.dropped_records, "the buffer was full and nothing was emptying it");
  if (header.unrecordable_programs)
    add_loss(0, {header.unrecordable_reason,
                 strnlen(header.unrecordable_reason, sizeof header.unrecordable_reason)});
  if (header.foreign_clock)
    add_loss(0, "a process under emulation could not read the clock, and was not recorded");
  if (!what_is_missing.empty()) add_loss(0, what_is_missing);
  output_.add_note(
      trace::Kind::run_end, end.ticks ? end.ticks : now(),
      {static_cast<uint64_t>(end.how), static_cast<uint64_t>(end.code), end.system_status});
  // Leaves `file_end` behind: if we are killed now, recovery replaces this frame.
  output_.write_frame(mark(), Output::Room::use_reserve);
  if (!may_go_on) close();
  output_.cut_at(output_.file_end());
}

void Drain::undo_end() {
  pool_.header().ended_after = 0;
  output_.cut_at(pool_.header().file_end);
}

void Drain::close() {
  pool_.header().closed = true;
  os::remove_file(pool_.path());
  os::announce_change(pool_.header().freed);
}

void Drain::take_over() {
  stopped_at_ = pool_.header().last_mark_ticks;
  for (Chunk& chunk : std::span(pool_.chunks(), pool_.chunk_count())) {
    if (phase_of(chunk.state) < Chunk::open) continue;
    const Piece piece{&chunk, 0, __atomic_load_n(&chunk.published, __ATOMIC_ACQUIRE)};
    stopped_at_ = std::max(stopped_at_, skim(published_bytes(piece)).ticks + 1);
  }
  undo_end();  // and any frame that was cut short
}

trace::Mark Drain::mark() const {
  return stopped_at_ ? trace::Mark{} : take_mark(pool_.header().tick_source);
}

uint64_t Drain::now() const {
  return stopped_at_ ? stopped_at_ : trace::read_ticks(pool_.header().tick_source);
}

std::string_view Drain::published_bytes(const Piece& piece) const {
  return {reinterpret_cast<const char*>(pool_.bytes_of(*piece.chunk)),
          std::min(piece.published & Chunk::size_mask, pool_.chunk_size())};
}

}  // namespace clwhy::drain
