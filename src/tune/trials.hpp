// Tries variants of a launch, and confirms the fastest against the recorded one.
#pragma once

#include "experiment/launch/inputs.hpp"
#include "tune/geometry.hpp"

namespace clwhy::tune {

// Told often what is going on.
using Progress = std::function<void(const std::string&)>;

struct TrialOptions {
  std::string device;
  model::Duration budget{};  // after which no further variant is started
  double tolerance = 0;
};

struct Variant {
  std::string description;
  std::optional<model::Duration> time;
  bool finalist = false;  // timed in the last rounds; the others' times are earlier ones
  std::string rejected;   // why; empty if it was not
};

struct Trials {
  std::vector<Variant> variants;  // the recorded launch, the winner, others by time, the rejected
  model::Duration baseline{}, best{};
  double speedup = 1;               // exactly 1 if nothing was confirmed to be faster
  std::vector<std::string> change;  // see describe_change()
  std::vector<std::string> notes;
};

// A variant that crashes or hangs is rejected. Throws if the recorded launch does.
Trials run_trials(const Subject& subject, const Inputs& inputs, const std::vector<Recipe>& recipes,
                  const TrialOptions& options, const Progress& progress);

}  // namespace clwhy::tune
