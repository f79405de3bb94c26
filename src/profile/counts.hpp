// Runs a launch's counting copy, on any device.
#pragma once

#include "profile/copies.hpp"
#include "profile/roofline.hpp"

namespace clwhy::profile {

using LogEntry = kernel::CountingLayout::Entry;

// For one launch.
struct Counts {
  std::vector<double> executions;  // by region
  std::vector<uint64_t> most;      // by region: in any one work-item that was counted
  // By object: the bytes of the distinct sectors. These are estimates.
  std::vector<double> distinct_read, distinct_written;
  opencl::Sizes local{1, 1, 1};
  uint64_t groups = 0, counted_groups = 0;
  std::vector<LogEntry> log;

  bool is_exact() const { return counted_groups == groups; }
};

// Throws an error whose message is a clause that says why there are no counts.
Counts count_launch(Copies& copies, bool with_log, model::Duration time_limit);

// How often each work-item runs a region, by linear id. For a child process.
std::vector<uint32_t> count_by_item(const Copies& copies, const experiment::Cl& cl,
                                    experiment::Bench& bench, uint32_t region);

// What one execution moves. An update or an atomic both loads and stores that much.
double bytes_of(const Subject& subject, const Outline& outline, const Outline::Access& access);
Work work_of(const Subject& subject, const Outline& outline, const Counts& counts);

}  // namespace clwhy::profile
