#include <algorithm>
#include "profile/rules/rules.hpp"

namespace clwhy::profile {

const Rule repeated_access{
    .id = "repeated-access",
    .symptom = "A loop loads or updates the same element of global memory in every iteration",
    .background =
        "A compiler cannot keep `c[i]` in a register while the loop stores through any pointer "
        "that might reach it, and unless they are `restrict`, all might. So a sum in global memory "
        "is stored, and often loaded again, in every iteration.",
    .fix =
        "Load the element into a private variable before the loop, and store it after. The gain is "
        "measured with that change.",
    .limits =
        "The change is right only if no other pointer reaches that element. `clwhy tune` checks "
        "this for the recorded launches.",
    .remedy = Remedy::edit_kernel};

namespace {

constexpr double few_repeats = 2;
constexpr size_t most_loops = 2;
// In the model's plain costs: a store, and the load that must wait for it.
constexpr double chain_weight = 2;

// Otherwise the compiler keeps it by itself.
bool stores_to_global(const Measures& measures, uint32_t loop) {
  return std::ranges::any_of(measures.outline.accesses, [&](const Outline::Access& it) {
    return it.space == trace::Space::global && it.touch != trace::Touch::load &&
           measures.lies_within(it.region, loop);
  });
}

Suspicion describe_repeats(const Measures& measures, const Culprits& culprits, uint32_t loop) {
  const Outline::Access& access = measures.outline.accesses[culprits.accesses[0]];
  const Outline::Region& region = measures.outline.regions[loop];
  const double repeats = measures.runs(access) / measures.counts.executions[region.parent];
  const bool is_sum = access.touch != trace::Touch::load;
  Suspicion suspicion = culprits.suspicion(measures, repeated_access);
  suspicion.cause =
      is_sum ? "a value that is kept in global memory" : "loading one value again and again";
  suspicion.finding.headline =
      fmt::format("{} is {} global memory {} times in a row", quoted(access),
                  is_sum ? "updated in" : "loaded from", large_number(repeats));
  suspicion.finding.explanation = fmt::format(
      "The loop at line {} does not change its index. The compiler cannot keep it in a register, "
      "since it must allow for buffers that overlap. In this launch none does.{}",
      measures.lines[region.line].line, culprits.others(measures));
  suspicion.finding.evidence = {{"repeats", repeats},
                                {"loop_line", int64_t{measures.lines[region.line].line}}};
  suspicion.fixes = {
      {is_sum ? "load it into a private variable before the loop, and store that once after it."
              : "load it into a private variable before the loop.",
       Experiment{{WhatIf::keep, {loop}}}, "with a private variable", is_sum}};
  return suspicion;
}

}  // namespace

void suspect_repeated_access(const Measures& measures, std::vector<Suspicion>& suspicions) {
  const Outline& outline = measures.outline;
  std::map<uint32_t, Culprits> by_loop;
  for (size_t i = 0; i < outline.accesses.size(); i++) {
    const Outline::Access& access = outline.accesses[i];
    if (access.kept_in < 0 || !stores_to_global(measures, access.kept_in) ||
        measures.runs(access) <=
            few_repeats * measures.counts.executions[outline.regions[access.kept_in].parent] ||
        shares_store(measures.subject, outline.objects[access.object]))
      continue;
    const Cost& cost = measures.costs.accesses[i];
    by_loop[access.kept_in].add(
        i, (cost.plain + cost.avoidable) * (access.touch == trace::Touch::load ? 1 : chain_weight));
  }
  std::vector<std::pair<uint32_t, Culprits>> worst(by_loop.begin(), by_loop.end());
  std::ranges::sort(worst, std::greater(), [](const auto& it) { return it.second.cost; });
  for (const auto& [loop, culprits] : std::span(worst).first(std::min(worst.size(), most_loops)))
    suspicions.push_back(describe_repeats(measures, culprits, loop));
}

}  // namespace clwhy::profile
