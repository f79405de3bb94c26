// What the time went on while a blocking command waited for those ahead of it.
#pragma once

#include <vector>

#include "diagnose/accounting/labels.hpp"

namespace clwhy::diagnose::stall {

struct WaitCauses {
  // Launches of one kernel, or other commands of one kind.
  struct Share {
    model::CommandId longest;
    uint64_t count = 0;
    model::Duration time{}, longest_time{};
  };
  std::vector<Share> shares;  // most time first
  // `running` is the sum of the shares. For the rest of the wait, none of the commands ran.
  model::Duration waited{}, running{}, compiling{}, untimed{};
  std::vector<model::CommandId> compiled;
  model::CommandId most_delayed;
};

// Follows the chain of commands that held the wait's own back.
WaitCauses causes_of_wait(const Graph& graph, const Labels& labels, const Occurrence& wait);
// Adds them to the finding's explanation, evidence and kernels.
void describe_causes(const model::Model& model, Finding& finding, const WaitCauses& causes);

}  // namespace clwhy::diagnose::stall
