// The rules of `profile`. Each is a file that defines a Rule and a search, and a line in the list.
//
// A search only suspects. What it would have the user do is then tried on the device, and becomes a
// finding if that is faster.
#pragma once

#include "diagnose/rule.hpp"
#include "profile/experiments.hpp"
#include "profile/measures.hpp"

namespace clwhy::profile {

using diagnose::Remedy;
using diagnose::Rule;
using kernel::WhatIf;

struct Fix {
  std::string remedy;  // as Finding::remedy
  std::optional<Experiment> experiment;
  std::string tried;        // "with `b` stored by columns"
  bool is_evident = false;  // it is worth saying on the model's word, where nothing can test it
};

struct Suspicion {
  const Rule* rule;
  uint32_t line = 0, column = 0;  // the line is an index in the outline
  double estimate = 1;            // the model's speed-up
  std::string cause;              // follows "Bound by"
  bool is_on_one_line = false;
  diagnose::Finding finding;  // with its headline, explanation and evidence
  std::vector<Fix> fixes;     // the easiest first
};

// clang-format off
#define CLWHY_PROFILE_RULES(RULE) \
  RULE(strided_access)            \
  RULE(repeated_access)           \
  RULE(bank_conflict)             \
  RULE(atomic_contention)         \
  RULE(divergent_branch)          \
  RULE(accidental_double)         \
  RULE(not_vectorized)            \
  RULE(register_spill)            \
  RULE(low_occupancy)
// clang-format on

#define CLWHY_DECLARE_PROFILE_RULE(name) \
  extern const Rule name;                \
  void suspect_##name(const Measures& measures, std::vector<Suspicion>& suspicions);
CLWHY_PROFILE_RULES(CLWHY_DECLARE_PROFILE_RULE)

// Those that could matter, the costliest first.
std::vector<Suspicion> suspect(const Measures& measures);

// Accesses that one change would mend, by their indexes in the outline.
struct Culprits {
  std::vector<size_t> accesses;  // the costliest first
  double cost = 0;

  void add(size_t access, double its_cost);
  // At the first of them.
  Suspicion suspicion(const Measures& measures, const Rule& rule) const;
  std::vector<uint32_t> objects(const Measures& measures) const;
  std::string names(const Measures& measures) const;   // "`a` and `b`"
  std::string others(const Measures& measures) const;  // a sentence that names the rest, or nothing

 private:
  double worst_ = 0;
};

std::string quoted(const Outline::Access& access);  // "`a[i * n + k]`", cut if it is long
// The launch with the largest local size of at most `items` that divides it, if that is another.
std::optional<opencl::WorkSize> regrouped(const Measures& measures, uint64_t items);

}  // namespace clwhy::profile
