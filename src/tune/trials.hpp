// Tries variants of a launch, confirms the fastest against the recorded one, and checks it.
#pragma once

#include "experiment/launch/inputs.hpp"
#include "kernel/tuned.hpp"
#include "tune/candidate.hpp"
#include "tune/patch.hpp"

namespace clwhy::tune {

// Told often what is going on.
using Progress = std::function<void(const std::string&)>;

struct TrialOptions {
  std::string device;
  // On the clock of experiment::steady_now(). All work is planned to end by the first. At the
  // second, even the recorded launch is given up.
  model::Duration stop_at{}, give_up_at{};
  double tolerance = 0;
  bool rewrite = true;
  std::vector<std::string> hints;                         // the rewrites to try first, by name
  std::function<void(uint32_t checks)> switch_checks_on;  // for the programs that a process starts
};

struct Variant {
  std::string description;
  std::optional<model::Duration> time;
  bool finalist = false;  // timed in the last rounds; the others' times are earlier ones
  std::string rejected;   // why; empty if it was not
};

// One step on the way to the winner, with the time after it.
struct Stage {
  std::string rewrite;  // its name; empty for a change of sizes or macros
  std::string description;
  std::optional<model::Duration> time;
};

// The launches that the winner is for, as they were recorded.
struct Reach {
  uint64_t launches = 0;
  std::optional<model::Duration> time;  // theirs in all, scaled up from those that were timed
  model::Duration run{};

  std::optional<model::Duration> saved(double speedup) const {
    if (!time) return std::nullopt;
    return std::chrono::duration_cast<model::Duration>(*time * (1 - 1 / speedup));
  }
};

struct Winner {
  std::string description;
  std::vector<Stage> stages;
  std::vector<std::string>
      change;  // to the program, a step each. Lines that start with two spaces are code.
  std::vector<opencl::WorkSize> launches;
  std::vector<std::string> options;  // that the rewrites add
  std::vector<uint32_t> further_arguments;
  std::string site;                     // of the enqueue
  std::vector<std::string> conditions;  // a clause each
  std::optional<kernel::Tuned> tuned;   // none if `run --apply` cannot use it
  Patch patch;
  Reach reach;

  double largest_error = 0;
  bool matches_perturbed = false, passes_check = false;
  std::vector<uint64_t> other_launches;  // in which it matched
};

struct Trials {
  std::vector<Variant>
      variants;  // the recorded launch, the winner, other sizes by time, the rejected
  std::vector<Variant> rewrites;  // the other variants with rewrites, likewise
  model::Duration baseline{}, best{};
  double speedup = 1;        // exactly 1 if nothing was confirmed to be faster
  double sizes_speedup = 1;  // the same, of the variants without rewrites
  std::optional<Winner> winner;
  bool withholds_one = false;  // that was faster, and did not pass the last checks
  std::vector<std::string> notes;
};

Device find_device(const experiment::Target& target);

// A variant that crashes or hangs is rejected. Throws if the recorded launch does, and gives
// nothing if that does not end in time.
std::optional<Trials> run_trials(const Subject& subject, const Inputs& inputs,
                                 const std::vector<Recipe>& recipes, const Device& device,
                                 const TrialOptions& options, const Progress& progress);

}  // namespace clwhy::tune
