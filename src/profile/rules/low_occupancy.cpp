#include <bit>

#include <algorithm>
#include "profile/rules/rules.hpp"
#include "text/units.hpp"

namespace clwhy::profile {

const Rule low_occupancy{
    .id = "low-occupancy",
    .symptom = "A device holds too few of a kernel's work-items at a time",
    .background =
        "A GPU hides the wait for memory by running other work-items meanwhile, so a compute unit "
        "wants many at once. Small groups, few groups, many registers and much local memory each "
        "limit their number. With fewer groups than compute units, part of any device has nothing "
        "to do.",
    .fix =
        "Use the local size, or the limit on registers, that the finding gives. The gain is "
        "measured with it.",
    .limits =
        "Occupancy is worked out from the launch's sizes and the compiler's report. It is not read "
        "from the hardware.",
    .remedy = Remedy::edit_kernel};

namespace {

constexpr double well_occupied = 0.5, evidently_empty = 0.13, usual_gain_of_occupancy = 1.3;
constexpr uint64_t ample_group = 256, ample_registers = 64, groups_for_each_unit = 4;

void add_size_fix(const Measures& measures, uint64_t items, Suspicion& suspicion) {
  if (const std::optional<opencl::WorkSize> size = regrouped(measures, items))
    suspicion.fixes.push_back({fmt::format("launch it with {}.", opencl::to_string(*size)),
                               Experiment{.size = size}, "with that local size"});
}

}  // namespace

void suspect_low_occupancy(const Measures& measures, std::vector<Suspicion>& suspicions) {
  using Limit = Occupancy::Limit;
  const Traits& traits = measures.traits;
  const Occupancy occupancy = measures.occupancy.value_or(Occupancy());
  const uint64_t groups = measures.counts.groups, size = measures.group_size();
  const CompilerFacts& facts = measures.compiler;
  Suspicion suspicion{&low_occupancy, measures.outline.regions[0].line,
                      measures.outline.regions[0].column, usual_gain_of_occupancy,
                      "how few work-items run at a time"};
  diagnose::Finding& finding = suspicion.finding;
  const bool is_low = occupancy.share <= well_occupied;
  if (groups < traits.compute_units && size > traits.lanes) {
    finding.headline = fmt::format("Its {} leave{} {} of the {} compute units idle",
                                   text::count(groups, "work-group"), groups == 1 ? "s" : "",
                                   traits.compute_units - groups, traits.compute_units);
    finding.explanation = "A work-group runs on one compute unit, however large it is.";
    add_size_fix(
        measures,
        std::clamp(std::bit_floor(size * groups / (groups_for_each_unit * traits.compute_units)),
                   traits.lanes, size / 2 + 1),
        suspicion);
  } else if (!traits.is_cpu &&
             (size < traits.lanes || (is_low && occupancy.limit == Limit::group_size))) {
    finding.headline = fmt::format("Work-groups of {} are too small to fill the device", size);
    finding.explanation =
        fmt::format("It runs {} work-items as one, and a compute unit holds only so many groups.",
                    traits.lanes);
    add_size_fix(measures, ample_group, suspicion);
    if (!suspicion.fixes.empty()) suspicion.fixes[0].is_evident = 2 * size <= traits.lanes;
  } else if (is_low && occupancy.limit == Limit::registers) {
    finding.headline = fmt::format("{} registers for each work-item leave room for few",
                                   facts.registers.value_or(0));
    const std::string option = fmt::format("-cl-nv-maxrregcount={}", ample_registers);
    suspicion.fixes.push_back({fmt::format("build with {}.", option),
                               Experiment{.options = measures.subject.options + " " + option},
                               "with that option"});
  } else if (is_low && occupancy.limit == Limit::local_memory) {
    finding.headline = fmt::format("{} of local memory for each group leave room for few",
                                   text::bytes(facts.local_bytes));
    const bool is_far = measures.roofline && measures.roofline->bound == Bound::unknown;
    suspicion.fixes.push_back(
        {.remedy = "use less local memory for each work-item: smaller arrays, or larger groups.",
         .is_evident = is_far && occupancy.share <= evidently_empty});
  }
  if (suspicion.fixes.empty()) return;
  finding.evidence = {{"groups", static_cast<int64_t>(groups)},
                      {"group_size", static_cast<int64_t>(size)}};
  if (measures.occupancy) {
    finding.explanation +=
        fmt::format("{}The device holds {} of the work-items that it could.",
                    finding.explanation.empty() ? "" : " ", text::percent(occupancy.share));
    finding.evidence.emplace_back("occupancy", occupancy.share);
  }
  suspicions.push_back(std::move(suspicion));
}

}  // namespace clwhy::profile
