// The shared memory through which recorded processes hand records to one collector.
//
//   pool  PoolHeader, Chunk[chunk_count], then `chunk_size` bytes of records for each chunk
//
// The layout is the same for 32-bit and 64-bit processes. Any party may be killed between any two
// instructions, so nobody takes a lock here, and these hold at every moment:
//
// 1. A chunk goes free -> claimed -> open -> sealed -> free. One compare-and-swap claims it and
//    names its process. Only that process's thread moves it on to open and sealed, or the collector
//    once the process is dead. Only the collector frees it.
// 2. The first `published` bytes of a chunk are whole records, and never change.
// 3. A stream seals its chunk before it draws the next ticket. So a collector that reads
//    `next_ticket` and then drains the chunks below it, in order, keeps each stream in order.
// 4. `file_end` moves after a frame is written; `drained` moves and chunks are freed after that.
//    Whoever takes over from a killed collector may repeat bytes, and never loses any.
// 5. Threads that sleep for ever cannot hold all chunks: see `kept_by_any` and `kept_by_busy`.
// 6. The collector holds flock(LOCK_EX) on the pool's file. Each process holds a lock on the byte
//    whose offset is its id, where the kernel has open-file-description locks. A mapping keeps
//    such locks, so they outlast closed descriptors and end with exit or exec.
// 7. Every process that has loaded the recorder shares a lock on byte 0, which its forks inherit.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "trace/file.hpp"
#include "trace/ticks.hpp"

namespace clwhy::trace {

// The launcher names the pool's file in this variable. All settings travel in the pool.
inline constexpr char pool_variable[] = "CLWHY_POOL";

struct RecordingSettings {
  process::Timing timing = process::Timing::automatic;
  bool capture = false, hash_transfers = false;
  alignas(8) uint64_t capture_limit = uint64_t{1} << 30;
  uint64_t hang_after_ns = 0, delay_ns = 0, duration_ns = 0;  // 0: none
};

struct alignas(64) Chunk {
  enum Phase : uint32_t { free, claimed, open, sealed };
  static constexpr uint32_t phase_mask = 3, holds_lock = 4, process_shift = 3;
  // The fields of `published`: bytes, the depth of open calls, and a number for each streak in
  // which the thread does nothing but poll unfinished commands (0 outside of one).
  static constexpr uint32_t one_call = 1 << 20, one_streak = 1 << 26, most_streaks = 63;
  static constexpr uint32_t size_mask = one_call - 1, depth_mask = one_streak - one_call;

  std::atomic<uint32_t> state;  // phase | holds_lock | process << process_shift
  uint32_t published;           // atomic
  uint32_t drained;             // the collector's
  uint32_t pid, stream, sequence;
  uint64_t ticket;
};

struct alignas(64) PoolHeader {
  static constexpr uint64_t current_magic = 0x02'6C'6F'6F'70'77'6C'63;  // the top byte is a version

  // Constant once `magic` is set.
  std::atomic<uint64_t> magic;
  uint32_t run;  // as in the trace's FileHeader
  uint32_t chunk_count, chunk_size, collector_pid;
  TickSource tick_source;
  alignas(8) Mark start;
  double ns_per_tick;
  RecordingSettings settings;
  char trace_path[4096];

  alignas(64) std::atomic<uint64_t> next_ticket;
  std::atomic<uint64_t> dropped_records, captured_bytes;
  std::atomic<uint32_t> processes, streams;  // the last ids given out
  std::atomic<uint32_t> wanted, freed;  // futexes, counted up to wake the collector and the writers
  std::atomic<uint32_t> closed;         // nothing more will be drained
  std::atomic<uint32_t> foreign_clock;  // a process could not read `tick_source`, and stayed out

  // The collector's.
  uint64_t file_end, last_mark_ticks, unwritten_records;
  int32_t write_error;   // the errno that ended the trace early
  uint32_t ended_after;  // `processes` + 1 while the trace has an end that later calls may undo

  // The latest processes to start a program. While one does so it has no mapping, and so no lock.
  alignas(64) std::atomic<uint32_t> execs;
  std::atomic<uint32_t> exec_pids[63];
  // Why a program that was started cannot be recorded. Only the first of them writes the text.
  std::atomic<uint32_t> unrecordable_programs;
  char unrecordable_reason[252];
};
static_assert(sizeof(Chunk) == 64 && sizeof(PoolHeader) == 4864);
static_assert(offsetof(PoolHeader, trace_path) == 96 && offsetof(PoolHeader, file_end) == 4272);

// A thread may keep a chunk below the first bound for as long as it likes, and one below the second
// if it has written much. Any other chunk takes one record and is sealed.
constexpr uint32_t kept_by_any(uint32_t chunk_count) { return chunk_count / 4 * 3; }
constexpr uint32_t kept_by_busy(uint32_t chunk_count) { return chunk_count / 8 * 7; }

}  // namespace clwhy::trace
