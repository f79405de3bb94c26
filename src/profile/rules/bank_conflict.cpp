#include <algorithm>
#include <cmath>
#include "profile/rules/rules.hpp"

namespace clwhy::profile {

const Rule bank_conflict{
    .id = "bank-conflict",
    .symptom = "Neighbouring work-items use different words of one bank of local memory",
    .background =
        "A GPU's local memory is 16 or 32 banks wide, and a bank serves one word at a time. When "
        "work-items walk down a column of a tile whose rows are as wide as the banks, they all hit "
        "one bank and take turns. A CPU has no banks.",
    .fix = "Pad each row of the array by one element.",
    .limits =
        "The gain is measured with each row shuffled over the banks, which is much like padding, "
        "but not the same.",
    .remedy = Remedy::edit_kernel};

void suspect_bank_conflict(const Measures& measures, std::vector<Suspicion>& suspicions) {
  constexpr double few_ways = 1.5, evident_ways = 4;
  constexpr uint64_t bank_bytes = 4;
  const Outline& outline = measures.outline;
  Culprits culprits;
  for (size_t i = 0; i < outline.accesses.size(); i++)
    if (measures.patterns.accesses[i].bank_ways() >= few_ways &&
        outline.accesses[i].touch != trace::Touch::atomic)
      culprits.add(i, measures.costs.accesses[i].avoidable);
  if (culprits.accesses.empty()) return;
  const Outline::Access& access = outline.accesses[culprits.accesses[0]];
  const AccessPattern& pattern = measures.patterns.accesses[culprits.accesses[0]];
  const Outline::Object& object = outline.objects[access.object];
  const uint64_t banks = measures.traits.banks, stride = std::abs(pattern.item_stride.value_or(0));

  Suspicion& suspicion = suspicions.emplace_back(culprits.suspicion(measures, bank_conflict));
  suspicion.cause = "bank conflicts in local memory";
  suspicion.finding.headline =
      fmt::format("{} has {:.3g}-way bank conflicts", quoted(access), pattern.bank_ways());
  suspicion.finding.explanation = fmt::format(
      "{} so they fall on few of the {} banks, and a request takes {:.3g} passes in place of "
      "{:.3g}.{}",
      stride ? fmt::format("Neighbouring work-items are {} bytes apart,", stride)
             : "Neighbouring work-items do not use neighbouring words,",
      banks, pattern.bank_passes, pattern.least_bank_passes, culprits.others(measures));
  suspicion.finding.evidence = {{"ways", pattern.bank_ways()},
                                {"banks", static_cast<int64_t>(banks)}};
  Fix& fix = suspicion.fixes.emplace_back();
  if (stride > access.bytes && (stride == object.row_bytes || !object.row_bytes))
    fix.remedy =
        fmt::format("pad each row of {} by one element, from {} to {}.", culprits.names(measures),
                    stride / access.bytes, stride / access.bytes + 1);
  else
    fix.remedy = fmt::format(
        "let neighbouring work-items use neighbouring elements, or pad {} and "
        "index it by `i + i / {}`.",
        culprits.names(measures), banks);
  fix.tried = "with the conflicts shuffled away";
  fix.is_evident = pattern.bank_ways() >= evident_ways;
  const std::vector<uint32_t> objects = culprits.objects(measures);
  if (std::ranges::all_of(objects, [&](uint32_t id) {
        return outline.objects[id].granule && banks * bank_bytes % outline.objects[id].granule == 0;
      }))
    fix.experiment = Experiment{{WhatIf::swizzle, objects, banks * bank_bytes}};
}

}  // namespace clwhy::profile
