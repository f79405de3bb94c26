#include "diagnose/diagnosis.hpp"

#include <algorithm>

#include "diagnose/rule.hpp"

namespace clwhy::diagnose {

// Each is defined in its folder of rules/.
extern const Family wrong_family;
extern const Family stall_family;

std::span<const Family* const> families() {
  static constexpr const Family* all[] = {
      &stall_family,
      &wrong_family,
  };
  return all;
}

Diagnosis diagnose(const model::Model& model) {
  Diagnosis diagnosis;
  diagnosis.statistics = compute_statistics(model);
  for (const Family* family : families())
    if (family->find) family->find(model, diagnosis.findings);
  std::stable_sort(diagnosis.findings.begin(), diagnosis.findings.end(),
                   [](const Finding& a, const Finding& b) {
                     return std::tie(a.severity, a.cost) > std::tie(b.severity, b.cost);
                   });
  return diagnosis;
}

}  // namespace clwhy::diagnose
