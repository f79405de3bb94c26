// Builds, checks and times candidates, in the child process. Each starts from the same inputs.
#pragma once

#include <set>

#include "tune/candidate.hpp"
#include "tune/difference.hpp"
#include "tune/journal.hpp"

namespace clwhy::tune {

class Runner {
 public:
  Runner(Catalog& catalog, const Inputs& inputs, experiment::Bench& bench, Journal& journal,
         double tolerance);

  // Nothing new starts if it is unlikely to end by `stop`, and the parent ends the process at
  // `kill`.
  void set_times(model::Duration stop, model::Duration kill);
  bool has_time_for(double ns) const;

  // Runs the recorded launch, whose output every variant must match. Throws DriverRefused.
  void set_standard();

  // Its least time; none if it was rejected, or there is no time to try it. The process exits after
  // a candidate that may have damaged it.
  std::optional<double> screen(const Candidate& candidate);
  // Whether the first is faster by that factor. If they are close, they take some more turns.
  bool is_faster(const Candidate& one, const Candidate& other, double factor);
  // Also on perturbed inputs, where there are any. Screening spares slow ones that.
  bool matches_everywhere(const Candidate& candidate);
  double time_again(const Candidate& candidate);  // of one that passed

  // None if it does not build, which rejects it, or if there is no time.
  std::optional<opencl::Limits> limits_of(const Candidate& candidate);
  void reject(const Candidate& candidate, std::string_view why) {
    journal.trials[trials_.at(candidate.key())].reject(why);
  }
  const Trial* find(const Candidate& candidate) const;
  // For lack of time.
  void skip(const Candidate& candidate) { skipped_.insert(candidate.key()); }
  size_t skipped() const { return skipped_.size(); }

  Catalog& catalog;
  Journal& journal;

 private:
  Trial* begin_trial(const Candidate& candidate);
  void allow(model::Duration time);
  const experiment::Built& built_for(const Candidate& candidate);
  experiment::LaunchTime run(const Candidate& candidate, Standard& standard);
  void try_out(const Candidate& candidate, Trial& trial);
  bool compare(Standard& standard, Trial& trial, std::string_view where = "");
  Standard* perturbed_standard();
  template <class Work>
  void guarded(Trial& trial, Work work);

  const Inputs& inputs_;
  experiment::Bench& bench_;
  double tolerance_;
  model::Duration stop_{}, kill_{};
  std::map<std::string, uint32_t> trials_;  // by key
  std::set<std::string> skipped_;
  std::map<std::string, experiment::Built> built_;
  Standard recorded_;
  std::optional<Standard> perturbed_;
  const Standard* loaded_ = &recorded_;  // null if a variant may have written anywhere
  double fastest_ns_;
};

}  // namespace clwhy::tune
