// How the recorder's facts leave the process: one stream of records for each thread.
//
//   if (Stream* stream = this_stream()) stream->write(slot, kind, ticks(), {word, word});
//
// The transport writes the `process`, `process_end`, `thread`, `thread_end`, `prefix` and `blob`
// records itself. Nothing here changes errno, is a cancellation point or keeps a descriptor open.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>

#include "record/recorder/support/per_system.hpp"
#include "record/recorder/support/ratio.hpp"
#include "trace/encoder.hpp"
#include "trace/pool.hpp"
#include "trace/ticks.hpp"

#pragma GCC visibility push(hidden)

namespace clwhy::recorder {

// Valid once this_stream() has returned a stream, and constant from then on.
struct Settings {
  trace::TickSource tick_source;
  trace::process::Timing timing;
  bool capture;                       // store buffer contents, with Stream::store_capture
  bool hash_transfers;                // write `content` records even without capture
  Ratio ns_per_tick, ticks_per_ns;    // within about 0.1%
  uint64_t window_begin, window_end;  // in ticks
  uint64_t hang_after_ns;  // when the collector reads the trace to explain a stuck call; 0: never
};
extern constinit Settings current_settings;
inline const Settings& settings() { return current_settings; }

[[gnu::always_inline]] inline uint64_t ticks() { return trace::read_ticks(settings().tick_source); }
inline uint64_t ticks_to_ns(uint64_t span) { return settings().ns_per_tick.times(span); }
inline uint64_t ns_to_ticks(uint64_t span) { return settings().ticks_per_ns.times(span); }

// False before --delay and after --duration. Calls that create or build are worth recording before
// the window too, or its queues would have no profiling and its kernels no names.
inline bool in_window(uint64_t now) {
  return now >= settings().window_begin && now < settings().window_end;
}

struct Attachment {
  uint8_t key;
  const void* data;
  size_t size;
};

struct Hash {
  uint64_t low, high;
};
Hash hash_of(const void* data, size_t size);

// Belongs to one thread. Each write publishes one record, which then outlives the process.
class Stream {
 public:
  // See trace::Encoder::put for `slot` and `count`; slots from `first_reserved_slot` on serve the
  // transport. Attachments may have any size up to trace::max_payload in all.
  static constexpr size_t first_reserved_slot = trace::slot_count - 1;

  [[gnu::always_inline]] void write(size_t slot, trace::Kind kind, uint64_t time,
                                    const uint64_t* words, size_t count,
                                    const Attachment* attachments = nullptr,
                                    size_t attachment_count = 0) {
    const size_t payload = payload_size(attachments, attachment_count);
    if (trace::max_record_head + payload > static_cast<size_t>(end_ - cursor_)) [[unlikely]]
      return write_in_new_chunk(slot, kind, time, words, count, attachments, attachment_count);
    uint8_t* out = encoder_.put(cursor_, slot, kind, time, words, count, payload);
    for (size_t i = 0; i < attachment_count; i++) {
      const Attachment& attachment = attachments[i];
      out = trace::put_attachment_head(out, attachment.key, attachment.size);
      if (attachment.size == 8)  // one size or one handle: the commonest, and no call of memcpy
        std::memcpy(out, attachment.data, 8);
      else if (attachment.size)
        std::memcpy(out, attachment.data, attachment.size);
      out += attachment.size;
    }
    publish(out);
  }

  [[gnu::always_inline]] void write(size_t slot, trace::Kind kind, uint64_t time,
                                    std::initializer_list<uint64_t> words,
                                    std::initializer_list<Attachment> attachments = {}) {
    write(slot, kind, time, words.begin(), words.size(), attachments.begin(), attachments.size());
  }

  // Call the first just before writing a call's entry, and the second just before writing its
  // return. The depth goes out with each record, and shows the collector a thread that is stuck.
  void enter_call() { state_ = (state_ & trace::Chunk::depth_mask) + trace::Chunk::one_call; }
  void leave_call() { state_ -= trace::Chunk::one_call; }
  uint32_t open_calls() const {
    return (state_ & trace::Chunk::depth_mask) / trace::Chunk::one_call;
  }
  void set_open_calls(uint32_t count) { state_ = poll_streak() | count * trace::Chunk::one_call; }

  // The next record goes into a new chunk, and so owes nothing to earlier ones.
  void start_afresh() { end_ = cursor_; }

  // The collector sees a thread that polls without end in the same way. Entering a call ends a
  // streak of polls, unless `keep_poll_streak` follows with what `poll_streak` gave before.
  uint32_t poll_streak() const { return state_ & ~trace::Chunk::depth_mask; }
  void keep_poll_streak(uint32_t streak) { state_ |= streak; }
  void start_poll_streak() {
    if (!poll_streak())
      keep_poll_streak((poll_streaks_++ % trace::Chunk::most_streaks + 1) *
                       trace::Chunk::one_streak);
  }

  // Writes the `blob` records of these bytes, unless this process already has.
  void store_blob(Hash hash, const void* data, size_t size);
  // The same for a buffer's contents. False, and nothing is stored, past --capture-limit.
  bool store_capture(Hash hash, const void* data, size_t size);

  uint32_t id() const { return id_; }

 private:
  friend class StreamLife;

  [[gnu::always_inline]] static size_t payload_size(const Attachment* attachments, size_t count) {
    size_t size = 0;
    for (size_t i = 0; i < count; i++) size += trace::attachment_size(attachments[i].size);
    return size;
  }

  [[gnu::always_inline]] void publish(uint8_t* end) {
    cursor_ = end;
    __atomic_store_n(published_, static_cast<uint32_t>(end - begin_) | state_, __ATOMIC_RELEASE);
  }

  [[gnu::cold]] void write_in_new_chunk(size_t slot, trace::Kind kind, uint64_t time,
                                        const uint64_t* words, size_t count,
                                        const Attachment* attachments, size_t attachment_count);
  bool open_chunk();
  void seal_chunk();
  static void forget_stored_blobs();  // for a process that starts a trace of its own

  uint8_t *cursor_, *end_, *begin_;  // all null without a chunk
  uint32_t* published_;
  uint32_t state_;  // the fields of trace::Chunk::published above the size
  uint32_t poll_streaks_;
  uint32_t id_, chunks_opened_;
  trace::Chunk* chunk_;
  uint64_t waited_ticks_;  // for a free chunk, and not yet on record
  uint32_t exit_rounds_;
  bool ended_;     // its thread may vanish without notice, so it keeps no chunk
  bool orphaned_;  // it belongs to the parent of this process
  trace::Encoder encoder_;
};

extern CLWHY_PER_THREAD Stream* threads_stream;
[[gnu::always_inline]] inline Stream*& current_stream() { return of_this_thread(threads_stream); }
[[gnu::cold]] Stream* start_stream();
void end_process();  // for a system that runs no destructor of ours at exit

// The calling thread's stream, or null if this process is not being recorded. The first use joins
// the trace, so a process that never calls OpenCL does not appear. Also works in destructors that
// run after the hooks below.
[[gnu::always_inline]] inline Stream* this_stream() {
  Stream* stream = current_stream();
  return stream ? stream : start_stream();
}

// The rest of the recorder defines these. They run only in a process that has joined the trace.
namespace hooks {
// On an ending thread that has a stream, after the program's destructors and before `thread_end`.
void thread_exit(Stream& stream);
// On the thread that calls exit(), from this library's destructor, before `process_end`.
void process_exit(Stream& stream);
// In the child, before fork() returns there. It is a new process in the trace, with no stream yet:
// forget module and site ids and the parent's commands, and reset locks. Must not write records.
void forked_child();
}  // namespace hooks

}  // namespace clwhy::recorder

#pragma GCC visibility pop
