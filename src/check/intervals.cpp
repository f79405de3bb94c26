#include "check/intervals.hpp"

#include <cstring>
#include <functional>

namespace clwhy::check {
namespace {

using kernel::Formula;

Interval up_to(double first, size_t count) {
  return {first, first + static_cast<double>(count) - 1};
}

Interval interval_of_argument(const Formula& formula, const LaunchValues& launch) {
  const auto found = launch.numbers.find(formula.figure);
  if (found == launch.numbers.end() || 8 * found->second.size() != formula.bits) return {};
  uint64_t bits = 0;
  std::memcpy(&bits, found->second.data(), std::min(found->second.size(), sizeof bits));
  const unsigned spare = 64 - formula.bits;
  const double value = formula.is_signed
                           ? static_cast<double>(static_cast<int64_t>(bits << spare) >> spare)
                           : static_cast<double>(bits);
  return {value, value};
}

}  // namespace

Interval interval_of_type(const Formula& formula) {
  const double count = std::ldexp(1, static_cast<int>(formula.bits));
  return formula.is_signed ? Interval{-count / 2, count / 2 - 1} : Interval{0, count - 1};
}

Interval interval_along_axis(const Formula& formula, const LaunchValues& launch) {
  const size_t global = launch.global.at(formula.figure), local = launch.local.at(formula.figure);
  const size_t widest = local ? local : global,
               groups = local ? (global + local - 1) / local : global;
  switch (formula.kind) {
    case Formula::global_id:
      return up_to(static_cast<double>(launch.offset.at(formula.figure)), global);
    case Formula::local_id: return up_to(0, widest);
    case Formula::group_id: return up_to(0, groups);
    case Formula::global_size: return up_to(static_cast<double>(global), 1);
    case Formula::local_size:
      return local && global % local == 0 ? up_to(static_cast<double>(local), 1) : up_to(1, widest);
    default: return local ? up_to(static_cast<double>(groups), 1) : up_to(1, groups);
  }
}

Interval compute(const Formula& formula, const std::vector<Interval>& known,
                 const LaunchValues& launch) {
  const Interval a = known[formula.a], b = known[formula.b], c = known[formula.c],
                 type = interval_of_type(formula);
  const bool is_shift = b.low >= 0 && b.high < formula.bits;
  switch (formula.kind) {
    case Formula::any: return {};
    case Formula::constant: return up_to(static_cast<double>(formula.figure), 1);
    case Formula::argument: return interval_of_argument(formula, launch);
    case Formula::sum: return {a.low + b.low, a.high + b.high};
    case Formula::difference: return {a.low - b.high, a.high - b.low};
    case Formula::product: return corners(a, b, std::multiplies());
    case Formula::quotient:
      return b.low > 0 ? corners(a, b, [](double x, double y) { return std::trunc(x / y); })
                       : Interval();
    case Formula::remainder:
      return a.low >= 0 && b.low > 0 ? Interval{0, std::min(a.high, b.high - 1)} : Interval();
    case Formula::masked:
      return a.low >= 0 || b.low >= 0 ? Interval{0, std::min(a.low >= 0 ? a.high : HUGE_VAL,
                                                             b.low >= 0 ? b.high : HUGE_VAL)}
                                      : Interval();
    case Formula::shifted_left:
      return is_shift
                 ? corners(a, b,
                           [](double x, double y) { return std::ldexp(x, static_cast<int>(y)); })
                 : Interval();
    case Formula::shifted_right:
      return is_shift ? corners(a, b,
                                [](double x, double y) {
                                  return std::floor(std::ldexp(x, -static_cast<int>(y)));
                                })
                      : Interval();
    case Formula::least: return {std::min(a.low, b.low), std::min(a.high, b.high)};
    case Formula::most: return {std::max(a.low, b.low), std::max(a.high, b.high)};
    case Formula::either: return {std::min(a.low, b.low), std::max(a.high, b.high)};
    case Formula::converted: return a;
    case Formula::rising:
      return b.low >= 0 && c.high + b.high <= type.high ? Interval{a.low, type.high} : Interval();
    case Formula::falling:
      return b.low >= 0 && c.low - b.high >= type.low ? Interval{type.low, a.high} : Interval();
    default: return interval_along_axis(formula, launch);
  }
}

std::vector<Interval> intervals_under(const kernel::Indexes& indexes, uint32_t condition,
                                      const LaunchValues& launch) {
  constexpr int rounds = 3;  // each takes what one comparison says on to the next
  const std::vector<Formula>& formulas = indexes.formulas;
  std::vector<Interval> known(formulas.size());
  const auto limit = [&](uint32_t at, Interval to) {
    for (;; at = formulas[at].a) {
      known[at] = {std::max(known[at].low, to.low), std::min(known[at].high, to.high)};
      if (formulas[at].kind != Formula::converted ||
          !interval_of_type(formulas[at]).contains(known[formulas[at].a]))
        return;
    }
  };
  for (int round = 1;; round++) {
    for (size_t at = 0; at < formulas.size(); at++) {
      const Interval type = interval_of_type(formulas[at]);
      Interval value = compute(formulas[at], known, launch);
      if (!type.contains(value) ||
          (formulas[at].kind < Formula::least && !exact_values.contains(value)))
        value = type;
      known[at] = {std::max(known[at].low, value.low), std::min(known[at].high, value.high)};
      if (known[at].low > known[at].high) return {};
    }
    if (round == rounds || !condition) return known;
    for (uint32_t at = condition; at; at = indexes.conditions[at].outer) {
      const kernel::Inequality& fact = indexes.conditions[at];
      limit(fact.low, {.high = known[fact.high].high - fact.gap});
      limit(fact.high, {.low = known[fact.low].low + fact.gap});
    }
  }
}

}  // namespace clwhy::check
