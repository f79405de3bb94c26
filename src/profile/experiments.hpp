// Times the untouched kernel, and what-ifs beside it.
#pragma once

#include "profile/compiler.hpp"
#include "profile/copies.hpp"
#include "profile/vector_form.hpp"

namespace clwhy::profile {

// Told often what is going on.
using Progress = std::function<void(const std::string&)>;

struct PlainRun {
  model::Duration time{};
  uint64_t preferred_multiple = 0;
  CompilerFacts compiler;
};
// Throws if the launch does not run by itself.
PlainRun run_plain(const Subject& subject, const Inputs& inputs, const experiment::Target& target,
                   const Traits& traits);

// The launch with one thing changed.
struct Experiment {
  kernel::WhatIf what_if{kernel::WhatIf::untouched};
  std::optional<opencl::WorkSize> size;
  std::optional<std::string> options;     // in place of the program's
  const VectorForm* rewritten = nullptr;  // in place of all three
};

// By experiment: how many times faster it ran than the untouched kernel, in turns with that. Empty
// if it failed, or if it would have passed the deadline.
struct Outcome {
  std::optional<double> speedup;
  bool was_tried = false;
};
std::vector<Outcome> run_experiments(const Copies& copies, const opencl::Sizes& local,
                                     const std::vector<Experiment>& experiments,
                                     model::Duration time, model::Duration deadline,
                                     const Progress& progress);

}  // namespace clwhy::profile
