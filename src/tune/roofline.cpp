#include "tune/roofline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "text/units.hpp"

namespace clwhy::tune {
namespace {

std::string ns_text(double ns) {
  return text::duration(model::Duration(std::llround(std::min(ns, 1e18))));
}
std::string bytes_text(double bytes) { return text::bytes(std::llround(std::min(bytes, 1e18))); }
double ns_for(double amount, double per_second) {
  return per_second > 0 ? 1e9 * amount / per_second : 0;
}
double launch_cost_ns(const probe::Ceilings& ceilings) {
  return static_cast<double>(std::max(ceilings.round_trip_ns, ceilings.launch_latency_ns));
}

double float_operations(const counting::Work& work) {
  return work.flops + operations_per_function * work.function_calls;
}
// Every kernel computes some indexes, which are not its purpose.
bool works_on_integers(const counting::Work& work) {
  return work.integer_operations > 8 * float_operations(work);
}

void weigh_arithmetic(Roofline& roofline, const counting::Work& work) {
  const probe::Ceilings& ceilings = roofline.ceilings;
  const double single = std::max(ceilings.peak_flops_per_second, ceilings.flops_per_second);
  const auto or_single = [&](uint64_t ceiling) {
    return ceiling ? static_cast<double>(ceiling) : single;
  };
  if (works_on_integers(work)) {
    roofline.operations = work.integer_operations;
    roofline.operations_ceiling = or_single(ceilings.integer_operations_per_second);
    return;
  }
  roofline.operations = float_operations(work);
  const double doubles = work.flops > 0 ? std::min(1.0, work.double_flops / work.flops) : 0;
  roofline.operations_ceiling =
      1 / (doubles / or_single(ceilings.double_flops_per_second) + (1 - doubles) / single);
}

std::string distance_text(const Roofline& roofline) {
  const double fraction = roofline.fraction_of_limit(roofline.points.back());
  if (fraction > 1.15)
    return roofline.bound == Bound::memory
               ? fmt::format(" It runs {:.1f}× faster than that, so caches hold its data.",
                             fraction)
               : fmt::format(" It runs {:.1f}× faster than that, so the count is too high.",
                             fraction);
  if (fraction >= 0.7)
    return fmt::format(" It reaches {} of that limit, which is good: only {} can gain much.",
                       text::percent(fraction),
                       roofline.bound == Bound::memory ? "moving fewer bytes" : "less arithmetic");
  return fmt::format(" It reaches {} of that limit, so it could be up to {:.{}f}× faster.",
                     text::percent(fraction), 1 / fraction, fraction > 0.1 ? 1 : 0);
}

// What else could keep a kernel far from its limit.
std::string hints_text(const Roofline& roofline, const counting::Counts& counts) {
  const Point& point = roofline.points.back();
  if (roofline.fraction_of_limit(point) >= 0.7) return "";
  const probe::Ceilings& ceilings = roofline.ceilings;
  const auto time = static_cast<double>(point.time.count());
  std::string hints;
  const double uncached = ns_for(counts.work.bytes, ceilings.bytes_per_second);
  if (counts.work.bytes > 2 * counts.footprint_bytes &&
      uncached > std::max(roofline.limit_ns, time / 10))
    hints += fmt::format(
        " Its loads and stores come to {}, {:.0f}× its data, which would take {} without "
        "caches: reusing values from private or local memory should help.",
        bytes_text(counts.work.bytes), counts.work.bytes / counts.footprint_bytes,
        ns_text(uncached));
  const double chained = ns_for(roofline.operations, ceilings.flops_per_second);
  if (!works_on_integers(counts.work) && chained > 1.5 * roofline.limit_ns && chained > time / 2 &&
      chained < 1.15 * time)
    hints +=
        fmt::format(" If each operation needs the one before, the limit is {}.", ns_text(chained));
  if (counts.work.function_calls * operations_per_function > counts.work.flops &&
      roofline.limit_ns < time / 5)
    hints +=
        " Most of its arithmetic is in functions such as sin and exp, which some drivers "
        "compute slowly: try vector types, or the native_ forms.";
  return hints;
}

}  // namespace

std::string_view name_of(Bound bound) {
  return bound == Bound::memory ? "memory" : bound == Bound::arithmetic ? "arithmetic" : "launch";
}

std::string large_number(double value) {
  if (value < 1e6) return text::count(std::llround(value));
  static constexpr const char* names[] = {"million", "billion", "trillion"};
  size_t step = 0;
  for (value /= 1e6; value >= 999.5 && step + 1 < std::size(names); value /= 1000) step++;
  return fmt::format("{:.3g} {}", value, names[step]);
}

double Roofline::fraction_of_limit(const Point& point) const {
  const double fraction = limit_ns / std::max<double>(1, point.time.count());
  return bound == Bound::launch ? std::min(fraction, 1.0) : fraction;
}

Roofline place(const probe::Ceilings& ceilings, const std::optional<Estimate>& estimate,
               std::vector<Point> points) {
  Roofline roofline{ceilings, estimate, std::move(points)};
  const model::Duration time = roofline.points.back().time;
  const counting::Counts counts = estimate ? estimate->counts : counting::Counts{};
  weigh_arithmetic(roofline, counts.work);
  const double memory_ns = ns_for(counts.footprint_bytes, ceilings.bytes_per_second);
  const double arithmetic_ns = ns_for(roofline.operations, roofline.operations_ceiling);
  const double launch_ns = launch_cost_ns(ceilings);
  roofline.limit_ns = std::max(memory_ns, arithmetic_ns);

  if (roofline.limit_ns < launch_ns && static_cast<double>(time.count()) < 2 * launch_ns) {
    roofline.bound = Bound::launch;
    roofline.limit_ns = launch_ns;
    roofline.verdict = fmt::format(
        "Bound by the launch: it runs for {}, and launching an empty kernel and waiting for it "
        "takes "
        "{}. Give each launch more work, or merge it with its neighbours.",
        text::duration(time), ns_text(launch_ns));
  } else if (roofline.limit_ns <= 0) {
    roofline.verdict = fmt::format(
        "Not bound by the launch, which takes {}. To tell memory from arithmetic, give the "
        "launch's --flops and --bytes.",
        ns_text(launch_ns));
  } else {
    roofline.bound = memory_ns >= arithmetic_ns ? Bound::memory : Bound::arithmetic;
    const std::string need =
        roofline.bound == Bound::memory
            ? fmt::format("moving {} at {}", bytes_text(counts.footprint_bytes),
                          probe::rate_text(ceilings.bytes_per_second, "B"))
            : fmt::format("doing {} operations at {}", large_number(roofline.operations),
                          probe::rate_text(roofline.operations_ceiling,
                                           works_on_integers(counts.work) ? "OP" : "FLOP"));
    roofline.verdict =
        fmt::format("Bound by {}: {} takes {}, and the kernel takes {}.{}{}",
                    name_of(*roofline.bound), need, ns_text(roofline.limit_ns),
                    text::duration(time), distance_text(roofline), hints_text(roofline, counts));
  }
  return roofline;
}

}  // namespace clwhy::tune
