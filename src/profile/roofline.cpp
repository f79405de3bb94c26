#include "profile/roofline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::profile {
namespace {

constexpr double near_a_limit = 0.5;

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

double float_operations(const Work& work) {
  return work.flops + operations_per_function * work.function_calls;
}
// Every kernel computes some indexes, which are not its purpose.
bool works_on_integers(const Work& work) {
  return work.integer_operations > 8 * float_operations(work);
}

void weigh_arithmetic(Roofline& roofline, const Work& work) {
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

std::string nearness_text(const Roofline& roofline) {
  constexpr double beyond = 1.15, good = 0.7;
  const double fraction = roofline.fraction_of_limit(roofline.points.back());
  const bool by_memory = roofline.bound == Bound::memory;
  if (fraction > beyond)
    return fmt::format("It runs {:.1f}× faster than that, so {}.", fraction,
                       by_memory ? "caches hold its data" : "the compiler saves some of them");
  if (fraction >= good)
    return fmt::format("It reaches {} of that limit, which is good: only {} can gain much.",
                       text::percent(fraction),
                       by_memory ? "moving fewer bytes" : "less arithmetic");
  return fmt::format("It reaches {} of that limit, so it could be up to {:.1f}× faster.",
                     text::percent(fraction), 1 / fraction);
}

}  // namespace

std::string_view name_of(Bound bound) {
  constexpr std::string_view names[] = {"memory", "arithmetic", "launch", "unknown"};
  return names[static_cast<size_t>(bound)];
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
  const Work work = estimate ? estimate->work : Work{};
  weigh_arithmetic(roofline, work);
  const double memory_ns = ns_for(work.footprint_bytes, ceilings.bytes_per_second);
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
    const std::string moving =
        fmt::format("moving its {} at {} takes {}", bytes_text(work.footprint_bytes),
                    probe::rate_text(ceilings.bytes_per_second, "B"), ns_text(memory_ns));
    const std::string computing = fmt::format(
        "doing its {} {} operations at {} takes {}", large_number(roofline.operations),
        works_on_integers(work) ? "integer" : "floating-point",
        probe::rate_text(roofline.operations_ceiling, works_on_integers(work) ? "OP" : "FLOP"),
        ns_text(arithmetic_ns));
    const bool by_memory = memory_ns >= arithmetic_ns;
    const bool is_near = roofline.fraction_of_limit(roofline.points.back()) >= near_a_limit;
    roofline.bound = !is_near ? Bound::unknown : by_memory ? Bound::memory : Bound::arithmetic;
    roofline.limits =
        text::capitalized(moving) + (roofline.operations > 0 ? ", and " + computing : "") + ".";
    roofline.verdict =
        is_near
            ? fmt::format("Bound by {}: {}, and the kernel takes {}. {}", name_of(*roofline.bound),
                          by_memory ? moving : computing, text::duration(time),
                          nearness_text(roofline))
            : fmt::format("What bounds it is unknown: no limit of the device is near its {}. {}",
                          text::duration(time), roofline.limits);
  }
  return roofline;
}

}  // namespace clwhy::profile
