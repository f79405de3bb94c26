#include "collect/hang_watch.hpp"

namespace clwhy::collect {

void HangWatch::on_progress(uint32_t stream, drain::Owner owner, bool in_call) {
  if (in_call && limit_ns_)
    open_calls_[stream] = {owner};
  else
    open_calls_.erase(stream);
}

bool HangWatch::advance(uint64_t elapsed_ns, const drain::Descriptor& pool_file) {
  bool any_hangs = false;
  for (auto entry = open_calls_.begin(); entry != open_calls_.end();) {
    OpenCall& call = entry->second;
    if (!std::exchange(call.is_new, false)) call.age_ns += elapsed_ns;
    const bool is_overdue = call.age_ns >= limit_ns_;
    any_hangs |= is_overdue && call.owner.lives(pool_file);
    entry = is_overdue ? open_calls_.erase(entry) : std::next(entry);
  }
  if (any_hangs) limit_ns_ *= 2;
  return any_hangs;
}

}  // namespace clwhy::collect
