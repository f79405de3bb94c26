// The check of the program's use of host memory: see docs/rules/host-memory.md.
#pragma once

#include "check/call.hpp"

namespace clwhy::check::host {

// Spans one call of the program's. Neither step throws.
class CallCheck {
 public:
  // It makes the call itself if that sets a callback.
  CallCheck(Call& call, uint64_t* arguments);
  void after_call();

 private:
  void before();
  void after();
  void after_enqueue();

  Call& call_;
  uint64_t* arguments_;
  std::vector<uint64_t> awaited_;  // the claims that the wait list covers
};

}  // namespace clwhy::check::host
