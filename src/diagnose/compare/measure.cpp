#include "diagnose/compare/measure.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace clwhy::diagnose {
namespace {

double ns_of(model::Duration time) { return static_cast<double>(time.count()); }

Band widened(const Band& band, double drift, double slowdown) {
  return {std::max(0.0, std::min(band.low, band.value * (1 - drift)) / slowdown), band.value,
          std::max(band.high, band.value * (1 + drift))};
}

// The mean, within two standard errors, of which `unknown` is the share that applies.
Band mean_band(double mean, const std::vector<model::Duration>& values, double unknown) {
  double squares = 0;
  for (const model::Duration value : values) squares += std::pow(ns_of(value) - mean, 2);
  const double margin = 2 * std::sqrt(squares * unknown) / static_cast<double>(values.size());
  return {mean - margin, mean, mean + margin};
}

// With a twentieth at each end set to the next. Only events that are no samples add any doubt.
Band calm_mean_band(std::vector<model::Duration> sorted, uint64_t count) {
  const auto size = static_cast<ptrdiff_t>(sorted.size());
  const ptrdiff_t ends = size < 4 ? 0 : (size + 19) / 20;
  std::fill_n(sorted.begin(), ends, sorted[ends]);
  std::fill_n(sorted.rbegin(), ends, sorted[size - 1 - ends]);
  const double sum = ns_of(std::accumulate(sorted.begin(), sorted.end(), model::Duration()));
  return mean_band(sum / size, sorted, std::max(0.0, 1 - static_cast<double>(size) / count));
}

// More work explains more time, even where the time alone could be noise.
bool follows_work(const Measure& before, const Measure& after, const Difference& difference) {
  const double work = before.work > 0 ? after.work / before.work - 1 : 0;
  return std::abs(work) >= 0.1 && difference.fraction().value_or(0) / work >= 0.5;
}

Difference compare_bands(const Band& before, const Band& after, double least) {
  const auto rounded = [](double ns) { return model::Duration(std::llround(std::min(ns, 4e18))); };
  Difference difference{Verdict::same, rounded(before.value), rounded(after.value)};
  const bool rose = after.value >= before.value;
  const Band &lower = rose ? before : after, &upper = rose ? after : before;
  const double margin = std::max(least, lower.high - lower.value + upper.value - upper.low);
  if (upper.value - lower.value > margin)
    difference.verdict = rose ? Verdict::slower : Verdict::faster;
  if (before.value > 0) difference.noise = margin / before.value;
  return difference;
}

}  // namespace

void Band::add(const Band& other) {
  low += other.low;
  value += other.value;
  high += other.high;
}

void Measure::add(const Measure& other) {
  count += other.count;
  timed |= other.timed;
  lacked_cores += other.lacked_cores;
  work += other.work;
  elapsed += other.elapsed;
  steady.add(other.steady);
  total.add(other.total);
}

Measure measure_of(const Samples& samples, uint64_t count, const Conditions& conditions) {
  if (!samples.count) return {count};
  const std::vector<model::Duration> sorted = samples.sorted();
  const auto at = [&](double fraction) {
    const auto last = static_cast<double>(sorted.size() - 1);
    return ns_of(sorted[std::lround(std::clamp(fraction, 0.0, 1.0) * last)]);
  };
  const auto scaled = [&](const Band& band) {
    return Band{band.low * count, band.value * count, band.high * count};
  };
  const double typical = conditions.quantile;
  const double error = std::sqrt(typical * (1 - typical) / samples.count);  // of its rank
  const Band steady{at(typical - error), at(typical), at(typical + error)};
  Measure measure{count, true};
  measure.steady = scaled(widened(steady, conditions.drift, conditions.slowdown));
  const double mean = ns_of(samples.total) / samples.count;
  const Band total = conditions.calm ? calm_mean_band(sorted, count) : mean_band(mean, sorted, 1);
  measure.total = scaled(widened(total, conditions.total_drift, conditions.slowdown));
  measure.elapsed = model::Duration(std::llround(std::min(mean * count, 4e18)));
  return measure;
}

double unsteadiness(const Samples& samples) {
  std::vector<model::Duration> near = samples.sorted();
  if (near.size() < 8) return 0;
  const double median = ns_of(near[near.size() / 2]);
  std::erase_if(near, [median](auto time) {
    return ns_of(time) > median * 1.7 || ns_of(time) * 1.7 < median;
  });
  const size_t outer = std::min(near.size() / 3, std::max<size_t>(near.size() / 8, 3));
  return ns_of(near[near.size() - 1 - outer] - near[outer]) / 2 / std::max(median, 1.0);
}

std::string_view name_of(Verdict verdict) {
  constexpr std::string_view names[] = {"same", "slower", "faster", "added", "removed", "untimed"};
  return names[static_cast<size_t>(verdict)];
}

std::optional<double> Difference::fraction() const {
  if (before.count() <= 0 || verdict == Verdict::removed || verdict == Verdict::untimed)
    return std::nullopt;
  return ns_of(after) / ns_of(before) - 1;
}

Difference difference_of(const Measure& before, const Measure& after, model::Duration least) {
  Difference total = compare_bands(before.total, after.total, ns_of(least));
  if (!before.count || !after.count || !before.timed || !after.timed) {
    total.verdict = before.count && after.count ? Verdict::untimed
                    : after.count               ? Verdict::added
                    : before.count              ? Verdict::removed
                                                : Verdict::same;
    return total;
  }
  // The total shows a change in only some of the events, if it is large.
  if (total.verdict != Verdict::same) return total;
  Difference steady = compare_bands(before.steady, after.steady, ns_of(least));
  if (steady.verdict == Verdict::same && abs(steady.after - steady.before) > least &&
      follows_work(before, after, steady)) {
    steady.verdict = steady.after > steady.before ? Verdict::slower : Verdict::faster;
    steady.noise = std::abs(after.work / before.work - 1) / 2;
  }
  return steady.verdict == Verdict::same ? total : steady;
}

}  // namespace clwhy::diagnose
