// Finds the fastest of a few candidates from noisy timings.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <vector>

namespace clwhy::opencl {

struct SearchOptions {
  unsigned screening_rounds = 3;   ///< Over all candidates, dropping the hopeless after each.
  unsigned finalists = 4;          ///< The best of these go on,
  unsigned final_rounds = 7;       ///< and the best of those
  unsigned confirming_rounds = 9;  ///< meets the baseline on fresh timings.
  double least_gain = 1.03;        ///< A smaller speed-up is no reason to change.
};

struct SearchResult {
  std::size_t winner = 0;  ///< 0, the baseline, unless another was confirmed to be faster.
  /// Exactly 1 if the baseline stays. Else from the confirming rounds alone, since the timings that
  /// selected a winner flatter it.
  double speedup = 1;
  /// Each candidate's median; empty if it was rejected or never measured.
  std::vector<std::optional<double>> times;
};

/// The search, one timing at a time, for a caller that cannot wait for a measurement. Candidate 0
/// is the baseline. Candidates take turns, so that a drifting machine slows all of them alike.
class Search {
 public:
  explicit Search(std::size_t candidates, SearchOptions options = {});

  /// The candidate to measure now; empty once the search is over.
  std::optional<std::size_t> next() const;

  /// The time that it took, in any unit. An empty one rejects it for good; a rejected baseline ends
  /// the search.
  void report(std::optional<double> time);

  SearchResult result() const;

 private:
  enum class Stage { screening, finals, confirming, over };

  void finish_round();
  void start_stage(Stage stage, std::size_t keep);
  void confirm();

  SearchOptions options_;
  Stage stage_ = Stage::screening;
  unsigned round_ = 0;
  std::size_t turn_ = 0;
  std::vector<std::size_t> field_;            // Still in the race; the baseline always is.
  std::vector<std::vector<double>> samples_;  // By candidate, from the last stage that it ran in.
  std::size_t winner_ = 0;
};

/// Runs a whole search. `measure` times one candidate, or rejects it by returning nothing.
SearchResult search(std::size_t candidates,
                    const std::function<std::optional<double>(std::size_t)>& measure,
                    SearchOptions options = {});

}  // namespace clwhy::opencl
