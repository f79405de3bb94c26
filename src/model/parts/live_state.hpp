// Chooses what a checkpoint holds.
#pragma once

#include "model/parts/selection.hpp"

namespace clwhy::model {

// Only so many of the latest unfinished commands keep their order across a checkpoint.
inline constexpr size_t unfinished_commands_kept = 1024;

// The state that a model in the making has reached: live objects, unfinished commands and open
// calls, and a little of the past for the rules that look back.
struct LiveState {
  LiveState(const Model& model, const Origins& origins, const Unfinished& unfinished);

  Selection selection;
  trace::Census census;
};

}  // namespace clwhy::model
