#include "record/collect/hang_watch.hpp"

namespace clwhy::collect {

void HangWatch::on_progress(uint32_t stream, drain::Owner owner, uint32_t published) {
  using trace::Chunk;
  const uint32_t streak = published / Chunk::one_streak;
  if (!limit_ns_ || published <= Chunk::size_mask) return void(open_calls_.erase(stream));
  OpenCall& call = open_calls_[stream];
  if (!streak || call.streak != streak) call = {owner, streak};
  call.is_waiting = true;
  call.is_in_call = published & Chunk::depth_mask;
}

bool HangWatch::advance(uint64_t elapsed_ns, const os::File& pool_file) {
  bool any_hangs = false;
  for (auto& [stream, call] : open_calls_) {
    if (!std::exchange(call.is_new, false)) call.age_ns += elapsed_ns;
    // A thread that polled and then went about other work is not waiting.
    const bool is_waiting = std::exchange(call.is_waiting, call.is_in_call);
    if (is_waiting && call.age_ns >= limit_ns_ && !std::exchange(call.is_reported, true))
      any_hangs |= call.owner.lives(pool_file);
  }
  if (any_hangs) limit_ns_ *= 2;
  return any_hangs;
}

}  // namespace clwhy::collect
