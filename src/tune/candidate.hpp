// One way to run the launch: a build, its sizes, and perhaps rewrites on top of them.
#pragma once

#include "experiment/launch/bench.hpp"
#include "kernel/rewrite.hpp"
#include "tune/geometry.hpp"

namespace clwhy::tune {

// The default one is the recorded launch.
struct Candidate {
  uint32_t recipe = 0;
  std::optional<Geometry> geometry;  // none: as recorded
  kernel::RewritePlan plan;          // sorted
  // Of the rewritten kernel. If that depends on its local size, it keeps the geometry's.
  std::optional<kernel::Extent> local;

  bool is_recorded() const { return !recipe && !geometry && plan.empty(); }
  Candidate without_rewrites() const { return {recipe, geometry}; }
  std::string key() const;  // equal for equal ones
  static Candidate from_key(const std::string& key);
};

// What it takes to run a candidate on a Bench.
struct Setup {
  std::vector<BuildInput> units;
  std::vector<opencl::WorkSize> launches;
  uint64_t local_scale = 1;
  std::vector<uint32_t> further_arguments;

  experiment::LaunchTime run(experiment::Bench& bench, const experiment::Built& built) const {
    return bench.run(built, launches, local_scale, further_arguments);
  }
};

struct Device {
  std::string name;
  bool is_cpu = false;
  uint64_t compute_units = 1;
};

// Turns candidates into source, sizes and words. It asks the helper once for each plan.
class Catalog {
 public:
  Catalog(const Subject& subject, const std::vector<Recipe>& recipes, Device device,
          bool may_round);

  const kernel::Rewritten& offers(const Candidate& base);
  const kernel::Rewritten& rewritten(const Candidate& candidate);  // empty without a plan

  Geometry geometry_of(const Candidate& candidate) const;
  // Whether only equal output speaks for its macros or sizes, so that it is good for no others.
  bool is_for_these_sizes(const Candidate& candidate) const;
  // The largest sizes that divide those of all launches that it is for.
  kernel::Range common_range(const Candidate& candidate) const;

  bool holds_for_all_launches(const Candidate& candidate);

  kernel::Tuned tuned(const Candidate& candidate);
  Setup setup(const Candidate& candidate) { return setup(candidate, subject); }
  Setup setup(const Candidate& candidate, const Subject& other_launch);
  std::string describe(const Candidate& candidate);  // "private, vectorize 16, local size 2x8"

  const Subject& subject;
  const std::vector<Recipe>& recipes;
  const Device device;
  const bool may_round;

 private:
  const kernel::Rewritten& ask(const Candidate& candidate, bool for_offers);
  std::vector<kernel::Launch> launches_for(const Candidate& candidate) const;

  std::vector<kernel::Launch> launches_;
  std::map<std::string, kernel::Rewritten> answers_;
};

}  // namespace clwhy::tune
