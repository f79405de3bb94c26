#include <algorithm>
#include "profile/figures.hpp"
#include "profile/rules/rules.hpp"
#include "text/units.hpp"

namespace clwhy::profile {

const Rule divergent_branch{
    .id = "divergent-branch",
    .symptom = "Neighbouring work-items take different ways, and wait for each other",
    .background =
        "A GPU runs a row of neighbouring work-items as one, and so does a CPU runtime that "
        "vectorizes. If they part at a branch, the row runs both arms. If their loops differ in "
        "length, it runs the longest.",
    .fix = "Number or sort the work so that neighbouring work-items do alike.",
    .limits =
        "The gain is measured with the work-items sorted by the way that they take. It leaves out "
        "the time to sort them.",
    .remedy = Remedy::edit_kernel};

namespace {

constexpr double mostly_together = 0.75, evidently_apart = 0.55;
constexpr uint64_t most_sorted_items = 1 << 23;

Suspicion describe_divergence(const Measures& measures, uint32_t id, double wasted) {
  const Outline::Region& region = measures.outline.regions[id];
  const Counts& counts = measures.counts;
  const bool is_loop = region.kind == Outline::Region::loop;
  const double active = active_share(measures, id);
  Suspicion suspicion{&divergent_branch, region.line, region.column, measures.gain_without(wasted),
                      is_loop ? "loops of unequal length" : "a branch that divides neighbours"};
  diagnose::Finding& finding = suspicion.finding;
  finding.headline =
      fmt::format("{} with {} of neighbouring work-items active",
                  is_loop ? "This loop runs" : "An arm of this branch runs", text::percent(active));
  finding.explanation =
      fmt::format("The device runs {} work-items as one, and those that {} wait.",
                  measures.traits.lanes, is_loop ? "have finished" : "go the other way");
  if (is_loop)
    finding.explanation += fmt::format(" A work-item makes {} iterations on average, and up to {}.",
                                       large_number(counts.executions[id] / counts.executions[0]),
                                       text::count(counts.most[id]));
  finding.evidence = {{"active_share", active},
                      {"lanes", static_cast<int64_t>(measures.traits.lanes)}};
  Fix& fix = suspicion.fixes.emplace_back(Fix{
      is_loop ? "order the work by its length, so that neighbouring work-items get alike amounts."
              : "number the work so that neighbouring work-items take the same arm: sort it by the "
                "condition, or test `id < n` in place of `id % k`.",
      {},
      "with the work-items sorted that way",
      active <= evidently_apart && !is_loop});
  const opencl::WorkSize& size = measures.subject.size;
  if (!measures.outline.has_linear_ids &&
      opencl::product(size.global, size.dimensions) <= most_sorted_items)
    fix.experiment = Experiment{{WhatIf::sort_items, {id}}};
  else
    fix.is_evident &= !measures.traits.is_cpu;
  return suspicion;
}

}  // namespace

void suspect_divergent_branch(const Measures& measures, std::vector<Suspicion>& suspicions) {
  if (!measures.runs_in_lanes()) return;
  const std::vector<Outline::Region>& regions = measures.outline.regions;
  // The arms of one statement add up, and the costliest stands for them.
  struct Waste {
    double all = 0, worst = 0;
    uint32_t region = 0;
  };
  std::map<std::pair<uint32_t, uint32_t>, Waste> by_statement;
  for (uint32_t id = 1; id < regions.size(); id++) {
    if (regions[id].parent < 0 || active_share(measures, id) > mostly_together) continue;
    // Those that are active are neighbours already if no more rows run than they would fill.
    const double fullest = std::min(measures.patterns.active_lanes[regions[id].parent],
                                    measures.patterns.active_if_sorted[id]);
    if (fullest <= 0) continue;
    const double wasted =
        measures.cost_within(id) * std::max(0.0, 1 - measures.patterns.active_lanes[id] / fullest);
    Waste& waste = by_statement[{regions[id].line, regions[id].column}];
    waste.all += wasted;
    if (wasted > waste.worst) waste = {waste.all, wasted, id};
  }
  const auto worst =
      std::ranges::max_element(by_statement, {}, [](const auto& it) { return it.second.all; });
  if (worst != by_statement.end() && worst->second.region)
    suspicions.push_back(describe_divergence(measures, worst->second.region, worst->second.all));
}

}  // namespace clwhy::profile
