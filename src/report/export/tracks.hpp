// How a run is laid out on a timeline, for the HTML report and for Perfetto alike.
#pragma once

#include <algorithm>
#include <cstdint>
#include <queue>
#include <vector>

#include "diagnose/accounting/schedule.hpp"
#include "model/model.hpp"

namespace clwhy::report {

// Deals spans, in order of their beginnings, into lanes in which none overlap.
class LanePacker {
 public:
  struct Place {
    uint32_t lane;
    bool fits;  // if not, every lane is taken, and this is the one that comes free first
  };
  explicit LanePacker(uint32_t limit = UINT32_MAX) : limit_(limit) {}
  Place place(model::Time begin, model::Time end);
  uint32_t lanes() const { return lanes_; }

 private:
  template <class T>
  using LeastFirst = std::priority_queue<T, std::vector<T>, std::greater<>>;
  LeastFirst<std::pair<model::Time, uint32_t>> taken_;  // until when
  LeastFirst<uint32_t> free_;
  uint32_t limit_, lanes_ = 0;
};

// The row of a command's queue in Model::queues, unless it is on none or was rejected.
std::optional<uint32_t> queue_index(const model::Model& model, model::CommandId id);

// False for a command that hung, or that the program left behind.
bool seen_to_finish(const model::Model& model, model::CommandId id);

// Calls `visit(id)` for each command on a queue to which `time_of(id)` gives a time, in that order.
template <class TimeOf, class Visit>
void for_each_command_by(const model::Model& model, TimeOf time_of, Visit visit) {
  std::vector<std::pair<model::Time, model::CommandId>> order;
  for (const model::CommandId id : model.commands.ids())
    if (queue_index(model, id))
      if (const std::optional<model::Time> time = time_of(id)) order.emplace_back(*time, id);
  if (!std::is_sorted(order.begin(), order.end())) std::sort(order.begin(), order.end());
  for (const auto& entry : order) visit(entry.second);
}

// A quantity that keeps each value until the next step.
struct Counter {
  struct Step {
    model::Time time;
    int64_t value;
  };
  std::vector<Step> steps;
  bool estimated = false;
};

// For each of Model::queues, the commands enqueued and not yet finished.
std::vector<Counter> queue_depths(const model::Model& model, const diagnose::Schedule& schedule);

// The bytes of all live buffers, images and SVM or USM allocations.
Counter device_memory(const model::Model& model);

}  // namespace clwhy::report
