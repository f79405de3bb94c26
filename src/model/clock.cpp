#include "model/clock.hpp"

#include <algorithm>
#include <functional>

namespace clwhy::model {
namespace {

constexpr Duration window_length = std::chrono::milliseconds(50);
constexpr size_t window_bounds = 4096;
// How fast a neighbouring window's knowledge fades, beside the run's steady drift.
constexpr double assumed_drift = 50e-6;
constexpr double max_steady_drift = 1e-3;  // NTP slews the host's clock by half of this at most
constexpr int64_t max_offset = int64_t{1} << 58;

int64_t ticks_between(uint64_t from, uint64_t to) {
  return std::clamp(static_cast<int64_t>(to - from), -max_offset, max_offset);
}

}  // namespace

Time DeviceClock::to_host(uint64_t stamp) const {
  auto knot = std::upper_bound(knots_.begin(), knots_.end(), stamp,
                               [](uint64_t wanted, const Knot& at) { return wanted < at.stamp; });
  double drifted = 0;
  if (knot != knots_.begin()) {
    --knot;
    drifted = knot->slope * static_cast<double>(stamp - knot->stamp);
  }
  const uint64_t host = stamp + static_cast<uint64_t>(knot->offset) +
                        static_cast<uint64_t>(static_cast<int64_t>(drifted));
  return Time(Duration(ticks_between(0, host)));
}

double DeviceClock::drift_ppm() const {
  if (knots_.size() < 2) return 0;
  const Knot &first = knots_.front(), &last = knots_.back();
  return -1e6 * static_cast<double>(ticks_between(first.offset, last.offset)) /
         static_cast<double>(last.stamp - first.stamp);
}

void DeviceClock::Fitter::add(const ClockBound& bound) {
  if (windows_.empty() && open_.empty())
    base_ = bound.earliest.time_since_epoch().count() - bound.stamp;
  if (!open_.empty() &&
      (open_.size() == window_bounds || bound.earliest - open_[0].earliest > window_length))
    close_window();
  open_.push_back(bound);
}

void DeviceClock::Fitter::close_window() {
  std::vector<int64_t> lows, highs;
  const ClockBound* tightest = open_.data();
  for (const ClockBound& bound : open_) {
    lows.push_back(ticks_between(bound.stamp + base_, bound.earliest.time_since_epoch().count()));
    highs.push_back(lows.back() + (bound.latest - bound.earliest).count());
    if (bound.latest - bound.earliest < tightest->latest - tightest->earliest) tightest = &bound;
  }
  Window window{tightest->stamp, *std::max_element(lows.begin(), lows.end()),
                *std::min_element(highs.begin(), highs.end())};
  // Coarse or stray stamps contradict each other: set the most extreme aside until the rest agree.
  if (window.low > window.high) {
    std::sort(lows.begin(), lows.end(), std::greater<>());
    std::sort(highs.begin(), highs.end());
    size_t kept = 0;
    while (kept + 1 < lows.size() && lows[kept] > highs[kept]) kept++;
    const size_t typical = std::min(kept, lows.size() / 20);
    window = {window.stamp, lows[kept], highs[kept],
              std::max<int64_t>(lows[typical] - highs[typical], 0)};
  }
  if (windows_.empty() || window.stamp > windows_.back().stamp) windows_.push_back(window);
  open_.clear();
}

// The gentlest slope of the offset that the tightest early and late windows allow.
double DeviceClock::Fitter::steady_slope() const {
  const auto third = static_cast<ptrdiff_t>(windows_.size() / 3);
  if (!third) return 0;
  const auto tighter = [](const Window& a, const Window& b) {
    return a.high - a.low + a.disagreement < b.high - b.low + b.disagreement;
  };
  const Window &early = *std::min_element(windows_.begin(), windows_.begin() + third, tighter),
               &late = *std::min_element(windows_.end() - third, windows_.end(), tighter);
  const int64_t moved =
      std::max<int64_t>(late.low - early.high, 0) + std::min<int64_t>(late.high - early.low, 0);
  const double slope = static_cast<double>(moved) / static_cast<double>(late.stamp - early.stamp);
  return std::abs(slope) <= max_steady_drift ? slope : 0;
}

DeviceClock DeviceClock::Fitter::finish() {
  if (!open_.empty()) close_window();
  const double slope = steady_slope();
  // A window of one stalled call says little, so it borrows from its neighbours.
  std::vector<Window> narrowed = windows_;
  const auto borrow = [slope](Window& window, const Window& neighbour) {
    const auto apart = static_cast<double>(ticks_between(neighbour.stamp, window.stamp));
    const auto moved = static_cast<int64_t>(slope * apart),
               fading = static_cast<int64_t>(assumed_drift * std::abs(apart));
    const int64_t low = std::max(window.low, neighbour.low + moved - fading),
                  high = std::min(window.high, neighbour.high + moved + fading);
    if (low > high) return;
    window.low = low;
    window.high = high;
  };
  for (size_t i = 1; i < narrowed.size(); i++) borrow(narrowed[i], narrowed[i - 1]);
  for (size_t i = narrowed.size(); i > 1; i--) borrow(narrowed[i - 2], narrowed[i - 1]);

  DeviceClock clock;
  const auto within_window = static_cast<int64_t>(std::abs(slope) * window_length.count());
  for (const Window& window : narrowed) {
    const int64_t half = (window.high - window.low) / 2;
    clock.error_ = std::max(clock.error_, Duration(half + window.disagreement / 2 + within_window));
    const Knot knot{window.stamp,
                    static_cast<int64_t>(base_ + static_cast<uint64_t>(window.low + half)), slope};
    if (Knot* last = clock.knots_.empty() ? nullptr : &clock.knots_.back())
      last->slope = static_cast<double>(ticks_between(last->offset, knot.offset)) /
                    static_cast<double>(knot.stamp - last->stamp);
    clock.knots_.push_back(knot);
  }
  return clock;
}

}  // namespace clwhy::model
