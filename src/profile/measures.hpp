// All that is known of a launch before the experiments, and a model of what its parts cost.
#pragma once

#include "model/kernel_site.hpp"
#include "profile/compiler.hpp"
#include "profile/counts.hpp"
#include "profile/patterns.hpp"
#include "profile/vector_form.hpp"

namespace clwhy::profile {

// In nanoseconds of the whole device, by the model alone.
struct Cost {
  double plain = 0;      // of issuing the instructions
  double avoidable = 0;  // of waiting, beyond what a good pattern would
  double memory = 0;     // of bringing the data from memory once

  double all() const { return plain + avoidable + memory; }
};

struct Costs {
  std::vector<Cost> work, accesses;  // beside the outline's
  double total = 0;
};

struct Measures {
  const Subject& subject;
  const Outline& outline;
  Traits traits;
  Counts counts;
  Patterns patterns;
  CompilerFacts compiler;
  std::optional<Occupancy> occupancy;
  std::optional<probe::Ceilings> ceilings;
  std::optional<Roofline> roofline;
  std::vector<model::KernelSite> lines;  // beside the outline's
  Costs costs;
  std::optional<VectorForm> vector_form;  // for a CPU that is here

  uint64_t group_size() const { return opencl::product(counts.local, 3); }
  double runs(const Outline::Access& access) const { return counts.executions[access.region]; }
  // Work-items run side by side: on a GPU, or in a CPU's vectors.
  bool runs_in_lanes() const {
    return !traits.is_cpu || compiler.vectorized == CompilerFacts::Vectorized::yes;
  }
  bool is_in_loop(uint32_t region) const;
  bool lies_within(uint32_t region, uint32_t outer) const;
  // The speed-up if this much of the model's time went.
  double gain_without(double cost) const;
  double cost_within(uint32_t region) const;
};

Measures measures_of(const Subject& subject, const Outline& outline, const Traits& traits,
                     Counts counts, const CompilerFacts& compiler,
                     const std::optional<probe::Ceilings>& ceilings);

// `savings` has, for some lines, the part of the time that an experiment on them saved.
std::vector<double> line_shares(const Measures& measures,
                                const std::map<uint32_t, double>& savings);
// By line: the part of the model's time that WhatIf::cheapen could take away.
std::vector<double> removable_shares(const Measures& measures);

}  // namespace clwhy::profile
