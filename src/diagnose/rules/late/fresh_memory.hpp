// New buffers: which of them replace one just released, and what their first touch costs.
#pragma once

#include <vector>

#include "diagnose/accounting/graph.hpp"

namespace clwhy::diagnose::late {

// About how fast a core copies or clears memory that is in use.
inline constexpr uint64_t copied_bytes_per_ns = 8;

// By Model::memories: whether the same place in the program had already made and released one of
// these flags and about this size in its context, and does so again and again.
std::vector<bool> find_recreated(const model::Model& model);

// A command that ran slowly because the system had to find pages for the memory that it used.
struct Touch {
  model::CommandId command;
  model::ObjectId memory;  // the largest of those that it was first to use
  uint64_t bytes = 0;      // of all those
  model::Duration cost{};
  std::optional<model::Duration> steady;  // the run of like launches on memory in use
  std::optional<uint64_t> faults;
};

// For the first uses of the memories that `wanted` marks, in order.
std::vector<Touch> measure_touches(const Graph& graph, const std::vector<bool>& wanted);

}  // namespace clwhy::diagnose::late
