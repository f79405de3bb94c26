// Runs a winner and the original on other recorded launches of the kernel.
#pragma once

#include "tune/candidate.hpp"
#include "tune/trials.hpp"

namespace clwhy::tune {

struct Comparison {
  std::vector<uint64_t> matched;  // the launches' numbers
  double largest_error = 0;
  std::string mismatch;  // a clause
  bool ran_out_of_time = false;
};

// The last and a middle one of those that meet its conditions, with other sizes or arguments if
// there are such.
Comparison compare_on_other_launches(Catalog& catalog, const Inputs& inputs,
                                     const Candidate& winner, const TrialOptions& options);

}  // namespace clwhy::tune
