#include <algorithm>
#include "kernel/source.hpp"
#include "profile/rules/rules.hpp"
#include "text/units.hpp"

namespace clwhy::profile {

const Rule register_spill{
    .id = "register-spill",
    .symptom = "A GPU kernel's private values live in memory, and not in registers",
    .background =
        "Private variables are fast only while they are in registers. They go to slow memory when "
        "there are too many, or when an array is indexed by a value that the compiler does not "
        "know.",
    .fix =
        "Remove any limit on registers from the build options, unroll the loops over private "
        "arrays, or keep fewer values alive at once.",
    .limits =
        "It needs the compiler's own report. NVIDIA's driver gives one. For an AMD GPU, clwhy asks "
        "an installed clang 15 or later with ROCm's device libraries.",
    .remedy = Remedy::edit_kernel};

void suspect_register_spill(const Measures& measures, std::vector<Suspicion>& suspicions) {
  constexpr uint64_t evident_spill = 256;
  constexpr double usual_gain = 1.3;
  constexpr std::string_view cap = "-cl-nv-maxrregcount";
  const CompilerFacts& facts = measures.compiler;
  const uint64_t spilled = facts.spill_bytes.value_or(0);
  const std::vector<double> shares = line_shares(measures, {});
  if (measures.traits.is_cpu || (!spilled && !facts.stack_bytes) || shares.empty()) return;
  const std::vector<Outline::Region>& regions = measures.outline.regions;
  std::optional<uint32_t> loop;
  for (uint32_t id = 0; id < regions.size(); id++)
    if (regions[id].indexes_private &&
        (!loop || measures.counts.executions[id] > measures.counts.executions[*loop]))
      loop = id;
  const auto line = loop && !spilled
                        ? regions[*loop].line
                        : static_cast<uint32_t>(std::ranges::max_element(shares) - shares.begin());
  Suspicion& suspicion = suspicions.emplace_back(
      Suspicion{&register_spill, line, 0, usual_gain, "private values that live in memory"});
  suspicion.finding.headline =
      spilled ? fmt::format("Each work-item spills {} of registers to memory", text::bytes(spilled))
              : fmt::format("Each work-item keeps {} of private arrays in memory",
                            text::bytes(facts.stack_bytes));
  suspicion.finding.explanation = fmt::format(
      "It has {} registers, says {}. The compiler reports for the whole kernel, and this is {}.",
      facts.registers.value_or(0), facts.teller,
      loop && !spilled ? "the busiest loop that indexes a private array" : "its costliest line");
  suspicion.finding.evidence = {{"registers", static_cast<int64_t>(facts.registers.value_or(0))},
                                {"spill_bytes", static_cast<int64_t>(spilled)},
                                {"stack_bytes", static_cast<int64_t>(facts.stack_bytes)}};
  std::string uncapped;
  for (const std::string& option : kernel::split_options(measures.subject.options))
    if (!option.starts_with(cap)) uncapped += option + " ";
  if (spilled && measures.subject.options.find(cap) != std::string::npos)
    suspicion.fixes.push_back({fmt::format("build without {}.", cap),
                               Experiment{.options = uncapped}, "without that option", true});
  else if (spilled)
    suspicion.fixes.push_back({.remedy =
                                   "keep fewer values alive at once: give each work-item a smaller "
                                   "tile, unroll less, or split the kernel.",
                               .is_evident = spilled >= evident_spill});
  else if (loop)
    suspicion.fixes.push_back(
        {"put `#pragma unroll` on each loop that indexes a private array, so that "
         "every index is a constant.",
         Experiment{{WhatIf::unroll}}, "with those loops unrolled"});
}

}  // namespace clwhy::profile
