#include "diagnose/compare/measure.hpp"

#include <algorithm>
#include <cmath>

namespace clwhy::diagnose {
namespace {

double ns_of(model::Duration time) { return static_cast<double>(time.count()); }

// A device that nothing else disturbs: the mean, within three standard errors and the drift of its
// clock rate.
Band quiet_band(const Samples& samples, const std::vector<model::Duration>& sorted) {
  const double mean = ns_of(samples.total) / samples.count;
  double squares = 0;
  for (const model::Duration value : sorted) squares += std::pow(ns_of(value) - mean, 2);
  const double error = std::sqrt(squares / sorted.size() / samples.count);
  const double margin = 3 * error + mean * (0.01 + 0.03 / std::sqrt(samples.count));
  return {std::max(0.0, mean - margin), mean, mean + margin};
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
  steady.add(other.steady);
  total.add(other.total);
}

Measure measure_of(const Samples& samples, uint64_t count, const Conditions& conditions) {
  if (!samples.count) return {count};
  const std::vector<model::Duration> sorted = samples.sorted();
  const auto at = [&](double fraction) {
    return ns_of(sorted[static_cast<size_t>(fraction * static_cast<double>(sorted.size() - 1))]);
  };
  const auto scaled = [&](const Band& band) {
    return Band{band.low * count, band.value * count, band.high * count};
  };
  const Band mean = quiet_band(samples, sorted);
  if (!conditions.on_processor) {
    const double drift = 0.02 + 0.03 / std::sqrt(samples.count);
    return {count, true, scaled({at(0.25) * (1 - drift), at(0.5), at(0.75) * (1 + drift)}),
            scaled(mean)};
  }
  // The fewer the events, the likelier that the load on the machine slowed all of them.
  const double drift = 0.03 + 0.06 / std::sqrt(samples.count);
  const double load = std::pow(conditions.slowdown, 2 / std::sqrt(samples.count));
  return {count, true, scaled({at(0.02) * (1 - drift) / load, at(0.05), at(0.1) * (1 + drift)}),
          scaled({mean.low / (1.5 * std::pow(conditions.slowdown, 2)), mean.value, mean.high})};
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
  return compare_bands(before.steady, after.steady, ns_of(least));
}

}  // namespace clwhy::diagnose
