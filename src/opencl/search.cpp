#include "opencl/search.hpp"

#include <algorithm>
#include <numeric>

namespace clwhy::opencl {
namespace {

double quantile_of(std::vector<double> samples, double fraction) {
  const auto nth = samples.begin() + static_cast<std::ptrdiff_t>((samples.size() - 1) * fraction);
  std::nth_element(samples.begin(), nth, samples.end());
  return *nth;
}

// Noise only ever adds time, so a low quantile ranks better than the mean. Up to four samples, this
// is the least.
double ranking_time(const std::vector<double>& samples) { return quantile_of(samples, 0.25); }

// The share of all pairs of timings in which `challenger` beats `holder`: Mann and Whitney's U.
double share_of_wins(const std::vector<double>& challenger, const std::vector<double>& holder) {
  std::size_t wins = 0;
  for (const double ours : challenger) {
    for (const double theirs : holder) wins += ours < theirs;
  }
  return static_cast<double>(wins) / static_cast<double>(challenger.size() * holder.size());
}

}  // namespace

Search::Search(std::size_t candidates, SearchOptions options)
    : options_(options), field_(candidates), samples_(candidates) {
  std::iota(field_.begin(), field_.end(), 0);
  if (candidates == 0) stage_ = Stage::over;
}

std::optional<std::size_t> Search::next() const {
  if (stage_ == Stage::over) return std::nullopt;
  // Alternate rounds run backwards, so that no candidate always follows the same one.
  return field_[round_ % 2 ? field_.size() - 1 - turn_ : turn_];
}

void Search::report(std::optional<double> time) {
  const std::optional<std::size_t> candidate = next();
  if (!candidate) return;
  if (time) {
    samples_[*candidate].push_back(*time);
    ++turn_;
  } else {
    samples_[*candidate].clear();
    field_.erase(std::find(field_.begin(), field_.end(), *candidate));
    if (*candidate == 0) stage_ = Stage::over;
  }
  if (stage_ != Stage::over && turn_ == field_.size()) finish_round();
}

void Search::finish_round() {
  turn_ = 0;
  ++round_;
  std::stable_sort(field_.begin() + 1, field_.end(), [&](std::size_t a, std::size_t b) {
    return ranking_time(samples_[a]) < ranking_time(samples_[b]);
  });
  // The first timing may include compiling, so nobody is dropped on that alone.
  if (stage_ == Stage::screening && round_ >= 2 && field_.size() > 1) {
    const double best = std::min(ranking_time(samples_[0]), ranking_time(samples_[field_[1]]));
    while (field_.size() > 1 && ranking_time(samples_[field_.back()]) > 3 * best) field_.pop_back();
  }
  if (field_.size() == 1) {
    if (stage_ != Stage::screening || round_ >= options_.screening_rounds) stage_ = Stage::over;
  } else if (stage_ == Stage::screening && round_ >= options_.screening_rounds) {
    start_stage(Stage::finals, options_.finalists);
  } else if (stage_ == Stage::finals && round_ >= options_.final_rounds) {
    start_stage(Stage::confirming, 1);
  } else if (stage_ == Stage::confirming && round_ >= options_.confirming_rounds) {
    confirm();
  }
}

void Search::start_stage(Stage stage, std::size_t keep) {
  field_.resize(std::min(field_.size(), keep + 1));
  stage_ = field_.size() == 2 ? Stage::confirming : stage;
  round_ = 0;
  for (const std::size_t candidate : field_) samples_[candidate].clear();
}

void Search::confirm() {
  // With nine timings each, equal candidates win this share about once in a hundred searches.
  constexpr double convincing_share = 0.82;
  const std::vector<double>& challenger = samples_[field_[1]];
  const std::vector<double>& holder = samples_[0];
  const auto gains = [&](double fraction) {
    return quantile_of(holder, fraction) >= options_.least_gain * quantile_of(challenger, fraction);
  };
  const bool promising = gains(0.25) && gains(0.5);
  if (promising && share_of_wins(challenger, holder) >= convincing_share) {
    winner_ = field_[1];
  } else if (promising && round_ < 3 * options_.confirming_rounds) {
    return;  // An outlier or two may hide a real gain: look further.
  }
  stage_ = Stage::over;
}

SearchResult Search::result() const {
  SearchResult result;
  result.winner = winner_;
  for (const std::vector<double>& samples : samples_) {
    result.times.push_back(samples.empty() ? std::nullopt
                                           : std::optional(quantile_of(samples, 0.5)));
  }
  if (winner_ != 0)
    result.speedup = quantile_of(samples_[0], 0.5) / quantile_of(samples_[winner_], 0.5);
  return result;
}

SearchResult search(std::size_t candidates,
                    const std::function<std::optional<double>(std::size_t)>& measure,
                    SearchOptions options) {
  Search running(candidates, options);
  while (const std::optional<std::size_t> candidate = running.next()) {
    running.report(measure(*candidate));
  }
  return running.result();
}

}  // namespace clwhy::opencl
