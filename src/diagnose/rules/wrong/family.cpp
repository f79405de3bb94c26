#include <iterator>

#include "diagnose/rules/wrong/inquiry.hpp"

namespace clwhy::diagnose {
namespace wrong {
namespace {

CLWHY_GATHER_RULES(CLWHY_WRONG_RULES)

void find_mistakes(const Model& model, std::vector<Finding>& findings) {
  Inquiry inquiry(model);
  for (Search* search : searches) search(inquiry);
  inquiry.groups.finish(findings);
  if (!inquiry.consequences.empty())
    for (Finding& finding : findings) add_consequences(inquiry, finding);
  std::move(inquiry.findings.begin(), inquiry.findings.end(), std::back_inserter(findings));
}

}  // namespace
}  // namespace wrong

extern const Family wrong_family;
const Family wrong_family{"The program is wrong", wrong::rules, wrong::find_mistakes};

}  // namespace clwhy::diagnose
