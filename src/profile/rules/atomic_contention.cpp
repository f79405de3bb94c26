#include <cmath>
#include "profile/rules/rules.hpp"
#include "text/units.hpp"

namespace clwhy::profile {

const Rule atomic_contention{
    .id = "atomic-contention",
    .symptom = "Many work-items take turns at atomics on a few addresses",
    .background =
        "Atomics on one address run one after another, however many compute units there are. On a "
        "CPU, the cache line also travels from core to core each time.",
    .fix =
        "Combine the values within a work-item or a work-group first, and make one global atomic "
        "for the lot.",
    .limits =
        "The gain is measured with a copy of that memory for each work-group. It includes neither "
        "the merging of the copies nor all that a rewrite would save.",
    .remedy = Remedy::edit_kernel};

namespace {

constexpr double crowded = 256;  // atomics for each sector that they touch
// Fewer have been combined already, if they are spread over several addresses.
constexpr double fewest_in_a_group = 16, fewest_for_each_word = 2;
constexpr uint64_t most_copies = 1024, room_for_copies = 16 << 20, fewest_copies = 16;

Suspicion describe_contention(const Measures& measures, const Culprits& culprits, double atomics,
                              double bytes) {
  const Outline::Access& access = measures.outline.accesses[culprits.accesses[0]];
  const AccessPattern& pattern = measures.patterns.accesses[culprits.accesses[0]];
  const Outline::Object& object = measures.outline.objects[access.object];
  const bool on_one = pattern.item_stride == 0 && bytes <= kernel::CountingLayout::sector_bytes;
  const bool is_cpu = measures.traits.is_cpu;
  Suspicion suspicion = culprits.suspicion(measures, atomic_contention);
  const std::string where = on_one ? "one address" : "only " + text::bytes(std::llround(bytes));
  suspicion.cause = "atomics on " + where;
  suspicion.finding.headline =
      fmt::format("{} atomics fall on {} of `{}`", large_number(atomics), where, object.name);
  suspicion.finding.explanation = fmt::format(
      "{} runs {} times in each work-group, and all {} groups take turns at it.{}", quoted(access),
      large_number(measures.runs(access) / static_cast<double>(measures.counts.groups)),
      text::count(measures.counts.groups), culprits.others(measures));
  suspicion.finding.evidence = {
      {"atomics", atomics}, {"bytes", bytes}, {"same_address", pattern.same_address}};
  Fix& fix = suspicion.fixes.emplace_back(Fix{
      is_cpu
          ? "give each work-item a block of some thousand elements, and divide the global size by "
            "that number. Combine the block in private memory, and use the atomics once at its end."
      : on_one
          ? "combine a work-group's values in local memory first, and let one work-item do the "
            "atomic."
          : fmt::format("give each work-group a copy of `{}` in local memory, and add that to the "
                        "global one at its end.",
                        object.name),
      {},
      is_cpu
          ? "in a stand-in for that change, where each group updates its own copy without atomics"
          : "in a stand-in for that change, where each group has its own copy",
      true});
  const uint64_t copies = std::min(most_copies, room_for_copies / WhatIf::copy_bytes(object.size));
  if (object.granule && copies >= fewest_copies && has_own_store(measures.subject, object))
    fix.experiment = Experiment{{is_cpu ? WhatIf::sum_privately : WhatIf::copy_per_group,
                                 {static_cast<uint32_t>(access.object)},
                                 copies}};
  return suspicion;
}

}  // namespace

void suspect_atomic_contention(const Measures& measures, std::vector<Suspicion>& suspicions) {
  const Outline& outline = measures.outline;
  std::map<int32_t, Culprits> by_object;
  for (size_t i = 0; i < outline.accesses.size(); i++)
    if (outline.accesses[i].touch == trace::Touch::atomic &&
        outline.accesses[i].space == trace::Space::global)
      by_object[outline.accesses[i].object].add(i, measures.costs.accesses[i].avoidable);
  for (const auto& [object, culprits] : by_object) {
    double atomics = 0;
    for (const size_t i : culprits.accesses) atomics += measures.runs(outline.accesses[i]);
    const double bytes = std::max(1.0, measures.counts.distinct_written[object]);
    const double in_a_group = atomics / static_cast<double>(measures.counts.groups);
    const double words = bytes / outline.accesses[culprits.accesses[0]].bytes;
    // Each group's merging of its own copy is the cure, and no fault.
    const AccessPattern& pattern = measures.patterns.accesses[culprits.accesses[0]];
    const bool is_merging =
        (pattern.item_stride.value_or(0) || pattern.iteration_stride.value_or(0)) &&
        in_a_group < fewest_for_each_word * words;
    if (atomics * kernel::CountingLayout::sector_bytes >= crowded * bytes &&
        in_a_group >= fewest_in_a_group && !is_merging)
      suspicions.push_back(describe_contention(measures, culprits, atomics, bytes));
  }
}

}  // namespace clwhy::profile
