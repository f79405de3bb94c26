#include "check/proofs.hpp"

#include <functional>
#include <optional>

namespace clwhy::check {
namespace {

using kernel::Formula;

constexpr size_t most_steps = 200'000;  // formulas times conditions: a few milliseconds

// A work-item's global, local and group id, each along three axes.
constexpr size_t id_count = 9;

std::optional<size_t> id_in(const Formula& formula) {
  if (formula.kind < Formula::global_id || formula.kind > Formula::group_id) return std::nullopt;
  return 3 * (formula.kind - Formula::global_id) + formula.figure;
}

// A multiple of each id, plus something within `rest`.
struct Linear {
  std::array<double, id_count> steps{};
  Interval rest;

  Linear times(double factor) const {
    Linear result{steps, corners(rest, {factor, factor}, std::multiplies())};
    for (double& step : result.steps) step *= factor;
    return result;
  }
  Linear plus(const Linear& other) const {
    Linear result{steps, {rest.low + other.rest.low, rest.high + other.rest.high}};
    for (size_t id = 0; id < id_count; id++) result.steps.at(id) += other.steps.at(id);
    return result;
  }
  bool is_exact() const {
    return exact_values.contains(rest) && std::ranges::all_of(steps, [](double step) {
             return std::abs(step) <= exact_values.high;
           });
  }
};

std::vector<Linear> linear_forms(const std::vector<Formula>& formulas,
                                 const std::vector<Interval>& known, const LaunchValues& launch) {
  std::vector<Linear> forms(formulas.size());
  for (size_t at = 0; at < formulas.size(); at++) {
    const Formula& formula = formulas[at];
    const Linear a = forms[formula.a], b = forms[formula.b];
    const auto is_fixed = [&](uint32_t operand) {
      return known[operand].low == known[operand].high;
    };
    Linear form;
    if (const auto id = id_in(formula))
      form.steps.at(*id) = 1, form.rest = {0, 0};
    else if (formula.kind == Formula::converted)
      form = a;
    else if (formula.kind == Formula::sum || formula.kind == Formula::difference)
      form = a.plus(b.times(formula.kind == Formula::sum ? 1 : -1));
    else if (formula.kind == Formula::product && is_fixed(formula.a))
      form = b.times(known[formula.a].low);
    else if (formula.kind == Formula::product && is_fixed(formula.b))
      form = a.times(known[formula.b].low);
    else if (formula.kind == Formula::shifted_left && is_fixed(formula.b))
      form = a.times(std::exp2(known[formula.b].low));
    const bool may_wrap = !interval_of_type(formula).contains(compute(formula, known, launch));
    forms[at] = may_wrap || !form.is_exact() ? Linear{.rest = known[at]} : form;
  }
  return forms;
}

// Where a buffer's accesses lie, and the ids of the work-items that make them.
class Footprint {
 public:
  using Ids = std::array<Interval, id_count>;

  void add(Linear offset, uint32_t length, const Ids& ids) {
    offset.rest.high += length;
    if (!bytes_) bytes_ = offset, ids_ = ids;
    has_one_form_ &= offset.steps == bytes_->steps;
    widen(bytes_->rest, offset.rest);
    for (size_t id = 0; id < id_count; id++) widen(ids_.at(id), ids.at(id));
  }

  // It is if the ids act as the digits of a number, and together tell work-items apart.
  bool is_unshared() const {
    if (!bytes_) return true;
    const auto spread = [&](size_t id) { return ids_.at(id).high - ids_.at(id).low; };
    const auto is_known = [&](size_t id) { return bytes_->steps.at(id) != 0 || spread(id) == 0; };
    for (size_t axis = 0; axis < 3; axis++)
      if (!is_known(axis) && !(is_known(3 + axis) && is_known(6 + axis))) return false;
    std::multimap<double, double> digits;
    for (size_t id = 0; id < id_count; id++)
      if (bytes_->steps.at(id) != 0 && spread(id) > 0)
        digits.emplace(std::abs(bytes_->steps.at(id)), spread(id));
    double width = bytes_->rest.high - bytes_->rest.low;
    for (const auto& [step, count] : digits) {
      if (step < width) return false;
      width += step * count;
    }
    return has_one_form_;
  }

 private:
  static void widen(Interval& interval, const Interval& other) {
    interval = {std::min(interval.low, other.low), std::max(interval.high, other.high)};
  }

  std::optional<Linear> bytes_;
  Ids ids_;
  bool has_one_form_ = true;
};

Footprint::Ids ids_where(const std::vector<Formula>& formulas, const std::vector<Interval>& known,
                         const LaunchValues& launch) {
  Footprint::Ids ids;
  for (size_t id = 0; id < id_count; id++)
    ids.at(id) =
        interval_along_axis({.kind = static_cast<Formula::Kind>(Formula::global_id + id / 3),
                             .figure = static_cast<int64_t>(id % 3)},
                            launch);
  for (size_t at = 0; at < formulas.size(); at++)
    if (const auto id = id_in(formulas[at])) ids.at(*id) = known[at];
  return ids;
}

}  // namespace

std::vector<uint32_t> prove(const kernel::Indexes& indexes, const LaunchValues& launch) {
  std::map<uint32_t, std::vector<const kernel::Claim*>> by_condition;
  for (const kernel::Claim& claim : indexes.claims) by_condition[claim.condition].push_back(&claim);
  std::vector<uint32_t> proved;
  if (by_condition.size() * indexes.formulas.size() > most_steps) return proved;
  std::map<uint32_t, Footprint> footprints;
  for (const auto& [condition, claims] : by_condition) {
    const std::vector<Interval> known = intervals_under(indexes, condition, launch);
    std::vector<Linear> forms;
    for (const kernel::Claim* claim : claims) {
      if (!known.empty() && indexes.fully_claimed.contains(claim->argument)) {
        if (forms.empty()) forms = linear_forms(indexes.formulas, known, launch);
        footprints[claim->argument].add(forms[claim->offset], claim->length,
                                        ids_where(indexes.formulas, known, launch));
      }
      const auto given = launch.sizes.find(claim->argument);
      const auto size =
          static_cast<double>(given == launch.sizes.end() ? claim->size : given->second);
      if (known.empty() || Interval{0, size - claim->length}.contains(known[claim->offset]))
        proved.push_back(claim->id);
    }
  }
  for (const uint32_t argument : indexes.fully_claimed)
    if (footprints[argument].is_unshared()) proved.push_back(kernel::unshared_claim(argument));
  for (const uint32_t argument : launch.written) proved.push_back(kernel::written_claim(argument));
  std::ranges::sort(proved);
  return proved;
}

}  // namespace clwhy::check
