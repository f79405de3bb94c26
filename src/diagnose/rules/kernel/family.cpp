#include "diagnose/rules/kernel/faults.hpp"

namespace clwhy::diagnose {
namespace in_kernel {
namespace {

CLWHY_GATHER_RULES(CLWHY_KERNEL_RULES)

void find_kernel_faults(const Model& model, std::vector<Finding>& findings) {
  const auto first = static_cast<ptrdiff_t>(findings.size());
  for (Search* search : searches) search(model, findings);
  // An early fault may be the cause of the later ones.
  std::stable_sort(findings.begin() + first, findings.end(),
                   [](const Finding& a, const Finding& b) { return a.call < b.call; });
}

}  // namespace
}  // namespace in_kernel

extern const Family kernel_family = {"A kernel is wrong (`clwhy check`)", in_kernel::rules,
                                     in_kernel::find_kernel_faults};

}  // namespace clwhy::diagnose
