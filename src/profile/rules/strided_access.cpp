#include <bit>

#include <algorithm>
#include <cmath>
#include "profile/figures.hpp"
#include "profile/rules/rules.hpp"
#include "text/units.hpp"

namespace clwhy::profile {

const Rule strided_access{
    .id = "strided-access",
    .symptom = "An access jumps through memory, and uses little of what each step fetches",
    .background =
        "Memory comes in sectors or cache lines of 32 to 128 bytes. A GPU fetches for a row of "
        "neighbouring work-items at once, so it wants them on neighbouring addresses. A CPU "
        "runtime that does not vectorize runs one work-item's loop to its end before the next "
        "begins, so it wants each iteration to move on to the next address. The best layout on one "
        "may be the worst on the other.",
    .fix =
        "Let dimension 0 of the launch run along the rows, store the matrix transposed, or give "
        "each field of a struct its own array.",
    .limits =
        "The gain is measured with the launch's dimensions swapped or the buffer transposed. It "
        "leaves out the time to transpose the data.",
    .example = "example-performance slow-kernel",
    .remedy = Remedy::edit_kernel};

namespace {

constexpr double poorly_used = 0.5, evidently_poor = 0.26;
// A stride of this power of two or more falls on few of a cache's sets.
constexpr uint64_t colliding_stride = 1024;
// Below this, a stride is more likely that of a struct than that of a row.
constexpr uint64_t largest_struct = 128;
constexpr double long_walk = 32;
constexpr size_t most_strides = 2;

struct Stride {
  uint64_t bytes = 0;  // 0 if it is irregular
  bool by_iteration = false;

  auto operator<=>(const Stride&) const = default;
};

std::optional<Stride> harmful_stride(const Measures& measures, size_t index) {
  const Outline::Access& access = measures.outline.accesses[index];
  const AccessPattern& pattern = measures.patterns.accesses[index];
  if (access.space == trace::Space::local || access.touch == trace::Touch::atomic ||
      !pattern.requests)
    return std::nullopt;
  const auto is_wide = [&](const std::optional<int64_t>& stride) {
    return stride && access.bytes <= poorly_used * static_cast<double>(std::abs(*stride));
  };
  const bool steps_alone = measures.traits.is_cpu && pattern.walks;
  if (steps_alone && is_wide(pattern.iteration_stride))
    return Stride{static_cast<uint64_t>(std::abs(*pattern.iteration_stride)), true};
  if (steps_alone && !measures.runs_in_lanes()) return std::nullopt;
  if (is_wide(pattern.item_stride))
    return Stride{static_cast<uint64_t>(std::abs(*pattern.item_stride))};
  // Rows of unequal length, with a work-item for each.
  if (!measures.traits.is_cpu && !pattern.item_stride && pattern.used_share <= evidently_poor &&
      pattern.iteration_stride == int64_t{access.bytes})
    return Stride{};
  return std::nullopt;
}

std::optional<Fix> swap_fix(const Measures& measures, const Culprits& culprits,
                            const Stride& stride) {
  opencl::WorkSize size = measures.subject.size;
  const AccessPattern& pattern = measures.patterns.accesses[culprits.accesses[0]];
  if (stride.by_iteration || size.dimensions < 2 || measures.outline.sees_groups ||
      measures.outline.has_linear_ids ||
      static_cast<uint64_t>(std::abs(pattern.row_stride.value_or(0))) >= stride.bytes)
    return std::nullopt;
  std::swap(size.global[0], size.global[1]);
  std::swap(size.offset[0], size.offset[1]);
  if (size.local && (size.global[0] % (*size.local)[0] || size.global[1] % (*size.local)[1]))
    std::swap((*size.local)[0], (*size.local)[1]);
  // A transposing kernel would only move its stride to another access.
  const bool all_gain =
      std::ranges::none_of(measures.patterns.accesses, [](const AccessPattern& it) {
        return it.item_stride && it.row_stride &&
               std::abs(*it.row_stride) > std::abs(*it.item_stride) && *it.item_stride;
      });
  return Fix{
      fmt::format("swap `get_global_id(0)` and `get_global_id(1)`, and launch with {}, so that "
                  "dimension 0 runs along the rows.",
                  opencl::to_string(size)),
      Experiment{{WhatIf::swap_dimensions}, size}, "with the dimensions swapped",
      all_gain && pattern.row_stride.has_value()};
}

// The loop with which a kernel shares any number of elements among a fixed number of work-items.
bool strides_by_the_launch(const Measures& measures, uint64_t elements) {
  const Subject& subject = measures.subject;
  const auto& features = subject.model.function_of(subject.launch)->facts.features;
  return subject.size.dimensions == 1 && elements % subject.size.global[0] == 0 &&
         (features[kernel::Kernel::global_size].shown() ||
          features[kernel::Kernel::group_ids].shown());
}

Fix layout_fix(const Measures& measures, const Culprits& culprits, const Stride& stride) {
  const AccessPattern& pattern = measures.patterns.accesses[culprits.accesses[0]];
  const std::string names = culprits.names(measures);
  const char* walkers = stride.by_iteration ? "successive iterations" : "neighbouring work-items";
  const bool is_struct = stride.bytes < largest_struct && !pattern.iterates;
  Fix fix{is_struct ? fmt::format("give each field of {} an array of its own, so that {} use "
                                  "neighbouring addresses.",
                                  names, walkers)
                    : fmt::format("store {} transposed, so that {} use neighbouring addresses.",
                                  names, walkers),
          Experiment{{WhatIf::transpose, culprits.objects(measures), stride.bytes}},
          fmt::format("with {} stored {}", names, is_struct ? "field by field" : "transposed"),
          pattern.used_share <= evidently_poor && stride.bytes >= measures.traits.fetch_bytes};
  const int64_t bytes = measures.outline.accesses[culprits.accesses[0]].bytes;
  const bool walks_down = stride.by_iteration && pattern.item_stride == bytes;
  if (walks_down && strides_by_the_launch(measures, stride.bytes / bytes))
    fix.remedy = fmt::format(
        "give each work-item one unbroken block of {}, in place of stepping by the launch's size, "
        "which suits a GPU.",
        names);
  else if (walks_down)
    fix.remedy +=
        " Or keep the layout, and let each work-item do 8 or 16 neighbours' work in the one loop.";
  else if (!measures.traits.is_cpu && pattern.iteration_stride == bytes)
    fix.remedy += " Or keep the layout, and let a work-group's items take turns along each row.";
  else if (!measures.traits.is_cpu && measures.subject.size.dimensions > 1)
    fix.remedy += " Or keep the layout, and turn each tile round in local memory.";
  for (const uint32_t id : culprits.objects(measures)) {
    const Outline::Object& object = measures.outline.objects[id];
    if (!object.granule || stride.bytes % object.granule || object.size < 2 * stride.bytes ||
        object.size > UINT32_MAX || !has_own_store(measures.subject, object)) {
      fix.experiment.reset();
      // A CPU's caches may well hide it.
      fix.is_evident &= !measures.traits.is_cpu;
    }
  }
  return fix;
}

Fix rows_fix(const Measures& measures, const Outline::Access& access) {
  const Outline::Region& loop =
      measures.outline.regions[measures.outline.regions[access.region].scope];
  return {
      .remedy =
          fmt::format("give each row to {} neighbouring work-items, which take turns along it.",
                      measures.traits.lanes),
      .is_evident = loop.parent >= 0 &&
                    measures.runs(access) >= long_walk * measures.counts.executions[loop.parent]};
}

Suspicion describe_stride(const Measures& measures, const Culprits& culprits,
                          const Stride& stride) {
  const Outline::Access& access = measures.outline.accesses[culprits.accesses[0]];
  const AccessPattern& pattern = measures.patterns.accesses[culprits.accesses[0]];
  Suspicion suspicion = culprits.suspicion(measures, strided_access);
  diagnose::Finding& finding = suspicion.finding;
  const std::string apart =
      stride.bytes ? distance_text(static_cast<int64_t>(stride.bytes)) + " apart" : "far apart";
  suspicion.cause = "accesses that lie " + apart;
  finding.headline =
      stride.by_iteration
          ? fmt::format("{} moves {} in each iteration", quoted(access),
                        distance_text(static_cast<int64_t>(stride.bytes)))
          : fmt::format("{} is {} in neighbouring work-items", quoted(access), apart);
  const uint64_t fetch = measures.traits.fetch_bytes;
  if (!measures.traits.is_cpu)
    finding.explanation = fmt::format(
        "One request by {:.0f} work-items touches {:.3g} {} of {} bytes, and uses {} of them.",
        pattern.lanes, pattern.fetches, measures.traits.is_nvidia ? "sectors" : "cache lines",
        fetch, text::percent(pattern.used_share));
  else if (stride.by_iteration || !measures.runs_in_lanes())
    finding.explanation = fmt::format(
        "A CPU runs {}, so each step uses {} of a {}-byte cache line.",
        stride.by_iteration ? "a loop to its end before it moves on to further work-items"
                            : "neighbouring work-items one after the other",
        text::percent(pattern.used_share), fetch);
  else
    finding.explanation =
        "This runtime puts neighbouring work-items in one vector, which it must gather or scatter "
        "element by element.";
  if (measures.traits.is_cpu && stride.bytes >= colliding_stride &&
      std::has_single_bit(stride.bytes))
    finding.explanation += " A power of two also makes those lines evict each other.";
  finding.explanation += culprits.others(measures);
  finding.evidence = {{"stride_bytes", static_cast<int64_t>(stride.bytes)},
                      {"between", std::string(stride.by_iteration ? "iterations" : "work-items")},
                      {"used_share", pattern.used_share}};
  if (const std::optional<Fix> swap = swap_fix(measures, culprits, stride))
    suspicion.fixes.push_back(*swap);
  suspicion.fixes.push_back(stride.bytes ? layout_fix(measures, culprits, stride)
                                         : rows_fix(measures, access));
  return suspicion;
}

}  // namespace

void suspect_strided_access(const Measures& measures, std::vector<Suspicion>& suspicions) {
  std::map<Stride, Culprits> by_stride;
  for (size_t i = 0; i < measures.outline.accesses.size(); i++)
    if (const std::optional<Stride> stride = harmful_stride(measures, i))
      by_stride[*stride].add(i, measures.costs.accesses[i].avoidable);
  std::vector<std::pair<Stride, Culprits>> worst(by_stride.begin(), by_stride.end());
  std::ranges::sort(worst, std::greater(), [](const auto& it) { return it.second.cost; });
  for (const auto& [stride, culprits] :
       std::span(worst).first(std::min(worst.size(), most_strides)))
    suspicions.push_back(describe_stride(measures, culprits, stride));
}

}  // namespace clwhy::profile
