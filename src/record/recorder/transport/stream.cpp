// A stream's slow path: taking chunks from the pool and giving them back.
#include "record/recorder/transport/stream.hpp"

#include <algorithm>

#include "os/memory.hpp"
#include "os/thread.hpp"
#include "record/recorder/transport/membership.hpp"

namespace clwhy::recorder {
namespace {

using trace::Chunk;

constexpr uint64_t collector_check_ns = 50'000'000;
constexpr uint64_t noticeable_wait_ns = 100'000;
constexpr uint32_t chunks_that_make_busy = 32;

// Yields a payload's bytes in pieces of any size.
class PayloadCursor {
 public:
  explicit PayloadCursor(const Attachment* attachments) : next_(attachments) {}

  uint8_t* copy(uint8_t* out, size_t size) {
    while (size) {
      uint8_t head[trace::max_attachment_head];
      const size_t head_size = trace::put_attachment_head(head, next_->key, next_->size) - head;
      const bool in_head = done_ < head_size;
      const uint8_t* from =
          in_head ? head + done_ : static_cast<const uint8_t*>(next_->data) + (done_ - head_size);
      const size_t step = std::min(size, head_size + (in_head ? 0 : next_->size) - done_);
      out = std::copy_n(from, step, out);
      size -= step;
      done_ += step;
      if (done_ == head_size + next_->size) next_++, done_ = 0;
    }
    return out;
  }

 private:
  const Attachment* next_;
  size_t done_ = 0;
};

// Sets `any_coming_back` if a chunk in the range is only waiting for the collector.
Chunk* claim_among(uint32_t begin, uint32_t end, uint64_t ticket, bool& any_coming_back) {
  uint32_t index = begin + static_cast<uint32_t>(ticket) % (end - begin);
  for (uint32_t left = end - begin; left; left--, index = index + 1 == end ? begin : index + 1) {
    Chunk& chunk = membership.pool.chunks()[index];
    uint32_t state = chunk.state.load(std::memory_order_relaxed);
    if (state == Chunk::free &&
        chunk.state.compare_exchange_strong(state, membership.owner | Chunk::claimed))
      return &chunk;
    any_coming_back |= (state & Chunk::phase_mask) == Chunk::sealed;
  }
  return nullptr;
}

Chunk* claim_any(uint32_t keepable, uint64_t ticket) {
  bool any_coming_back = false;
  Chunk* chunk = claim_among(0, keepable, ticket, any_coming_back);
  if (chunk || any_coming_back) return chunk;
  const uint32_t count = membership.pool.chunk_count();
  return claim_among(trace::kept_by_busy(count), count, ticket, any_coming_back);
}

void wait_for_free_chunks(uint32_t freed) {
  const os::ThreadStateGuard guard;
  trace::PoolHeader& header = membership.pool.header();
  os::announce_change(header.wanted);
  // Also asks after an interruption: a program's quick timer would never let the wait run out.
  os::wait_for_change(header.freed, freed, collector_check_ns);
  if (header.freed == freed && !membership.pool.collector_lives()) membership.abandoned = true;
}

}  // namespace

constinit Settings current_settings = {};
CLWHY_PER_THREAD Stream* threads_stream = nullptr;

bool Stream::open_chunk() {
  const drain::Pool& pool = membership.pool;
  trace::PoolHeader& header = pool.header();
  const uint32_t count = pool.chunk_count();
  const uint32_t keepable = chunks_opened_ >= chunks_that_make_busy ? trace::kept_by_busy(count)
                                                                    : trace::kept_by_any(count);
  const uint64_t ticket = header.next_ticket++;
  while (!chunk_) {
    const uint32_t freed = header.freed;
    if (membership.abandoned || header.closed) return false;
    if ((chunk_ = claim_any(keepable, ticket))) break;
    const uint64_t began = ticks();
    wait_for_free_chunks(freed);
    waited_ticks_ += ticks() - began;
  }
  chunk_->published = chunk_->drained = 0;
  chunk_->pid = membership.pid;
  chunk_->stream = id_;
  chunk_->sequence = chunks_opened_++;
  chunk_->ticket = ticket;
  chunk_->state.store(membership.owner | Chunk::open, std::memory_order_release);
  published_ = &chunk_->published;
  cursor_ = begin_ = pool.bytes_of(*chunk_);
  end_ = begin_ + pool.chunk_size();
  encoder_.start_chunk();

  if (static_cast<uint32_t>(ticket + 1) % (count / 8) == 0) {
    const os::ThreadStateGuard guard;
    os::announce_change(header.wanted);
  }
  return true;
}

void Stream::seal_chunk() {
  if (chunk_) chunk_->state.store(membership.owner | Chunk::sealed, std::memory_order_release);
  chunk_ = nullptr;
  cursor_ = end_ = begin_ = nullptr;
}

void Stream::write_in_new_chunk(size_t slot, trace::Kind kind, uint64_t time, const uint64_t* words,
                                size_t count, const Attachment* attachments,
                                size_t attachment_count) {
  if (orphaned_) return;
  const drain::Pool& pool = membership.pool;
  size_t left = payload_size(attachments, attachment_count);
  if (left > trace::max_payload) left = 0;
  PayloadCursor payload(attachments);
  constexpr size_t heads = 2 * trace::max_record_head;  // leaves room to own up to a wait
  for (const size_t room = pool.chunk_size() - heads;; left -= room) {
    seal_chunk();
    if (!open_chunk()) return void(pool.header().dropped_records++);
    if (left <= room) break;
    constexpr uint64_t no_words[1] = {};
    publish(payload.copy(
        encoder_.put(cursor_, first_reserved_slot, trace::Kind::prefix, time, no_words, 0, room),
        room));
  }
  if (waited_ticks_ && kind >= trace::Kind::first_call)
    time = ticks();  // the wait is not the call's
  publish(payload.copy(encoder_.put(cursor_, slot, kind, time, words, count, left), left));

  if (const uint64_t waited = ticks_to_ns(std::exchange(waited_ticks_, 0));
      waited >= noticeable_wait_ns && kind != trace::Kind::thread_end) {
    constexpr std::string_view what = "waiting for room in the trace buffer";
    write(first_reserved_slot, trace::Kind::own_work, ticks(), {waited},
          {{trace::own_work::what, what.data(), what.size()}});
  }
  if (ended_ || chunk_ >= pool.chunks() + trace::kept_by_busy(pool.chunk_count())) seal_chunk();
}

}  // namespace clwhy::recorder
