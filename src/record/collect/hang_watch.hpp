// Notices a thread that stays inside one call or polls without end, from the state that is
// published with each record.
#pragma once

#include <cstdint>
#include <unordered_map>

#include "record/drain/drain.hpp"

namespace clwhy::collect {

class HangWatch final : public drain::Watcher {
 public:
  explicit HangWatch(uint64_t limit_ns) : limit_ns_(limit_ns) {}

  void on_progress(uint32_t stream, drain::Owner owner, uint32_t published) override;

  // Call it between passes. True once for each call that has outlasted the limit. The limit then
  // doubles, so that a program whose calls are merely long is not reported without end.
  bool advance(uint64_t elapsed_ns, const os::File& pool_file);

 private:
  struct OpenCall {
    drain::Owner owner;
    uint32_t streak = 0;  // of polling, which progress does not end
    uint64_t age_ns = 0;
    bool is_new = true, is_in_call = false, is_waiting = false, is_reported = false;
  };
  uint64_t limit_ns_;
  std::unordered_map<uint32_t, OpenCall> open_calls_;
};

}  // namespace clwhy::collect
