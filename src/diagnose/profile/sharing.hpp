// Whether a command had its device to itself. If not, START to END is more than its own time.
#pragma once

#include <unordered_map>
#include <vector>

#include "diagnose/accounting/graph.hpp"

namespace clwhy::diagnose::profile {

class Sharing {
 public:
  explicit Sharing(const Graph& graph);

  // The command, of any queue or process, that ran beside it longest; none if it mostly ran alone.
  model::CommandId companion(model::CommandId id) const;
  // The share of its usable cores that a launch on a CPU got, if that is known to be much too low.
  std::optional<double> starved_share(model::CommandId id) const;
  bool shared(model::CommandId id) const { return companion(id) || starved_share(id); }

 private:
  struct Company {
    model::CommandId longest;
    model::Duration longest_time{}, time{};
  };
  void note(model::CommandId id, model::CommandId other, model::Duration overlap);

  const Graph& graph_;
  std::unordered_map<model::CommandId, Company> company_;
  std::vector<float> core_shares_;
};

}  // namespace clwhy::diagnose::profile
