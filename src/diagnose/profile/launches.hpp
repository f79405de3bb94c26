// What the parts of a kernel's profile share.
#pragma once

#include <span>
#include <vector>

#include "diagnose/accounting/labels.hpp"
#include "diagnose/kernel_profile.hpp"
#include "diagnose/profile/sharing.hpp"

namespace clwhy::diagnose::profile {

using namespace model;
using namespace std::chrono_literals;

// The launches of one shape, in order.
struct ShapeLaunches {
  std::vector<CommandId> all;
  // A sample of those after the first, timed ones for choice; the first if there is no other.
  std::vector<CommandId> steady;
};

struct Launches {
  const Graph& graph;
  const Labels& labels;
  const Sharing& sharing;
  std::span<const CommandId> all;
  std::vector<ShapeLaunches> shapes;  // as in KernelProfile::shapes
};

// From the entry of the enqueue to the return of the call that showed the launch complete.
std::optional<Duration> round_trip(const Model& model, CommandId id);
// Launches that one wait covered ran one after another, between the first enqueue and its return.
// Gives that time divided by their number, for each such batch but a first of several.
std::vector<Duration> times_per_launch(const Model& model, const std::vector<CommandId>& launches);
// Needs a timed launch.
Waterfall waterfall_of(const Launches& launches, CommandId id);

// By Model::kernel_names.
std::vector<std::vector<Feed>> find_feeds(const Graph& graph);
void find_outliers(const Launches& launches, KernelProfile& profile);
void list_intervals(const Launches& launches, KernelProfile& profile);
void check_against_host(const Launches& launches, KernelProfile& profile);
std::string verdict_of(const Launches& launches, const std::vector<Finding>& findings,
                       const KernelProfile& profile);

}  // namespace clwhy::diagnose::profile
