// Re-runs the recorded dependency graph with some causes removed.
//
// Every thread and command keeps its recorded work, and moves earlier by a lead: as far as the
// last thing that it waits for allows. Only the stretches that a change can reach are re-run.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "diagnose/accounting/links.hpp"

namespace clwhy::diagnose {

class Rerun {
 public:
  Rerun(const Graph& graph, const Links& links);

  // How much shorter the run gets. `changes` are sorted by call; one to a command names its
  // enqueue. Empty if that takes more than `steps_left`, which is reduced by the calls visited.
  std::optional<model::Duration> saving(std::span<const Occurrence> changes, int64_t& steps_left);

 private:
  class Simulation;
  // The latest end of the commands before this one.
  model::Time horizon_before(model::CommandId id) const;

  const Graph& graph_;
  const Links& links_;
  std::vector<model::Time> block_horizons_;
  std::vector<model::Time> needed_until_;  // by thread: its last call, or the last that it woke
};

}  // namespace clwhy::diagnose
