#include <iterator>

#include "diagnose/rules/wrong/inquiry.hpp"

namespace clwhy::diagnose {
namespace wrong {
namespace {

const Rule* const mistake_rules[] = {&invalid_wait_list,
                                     &released_object,
                                     &invalid_work_size,
                                     &unset_argument,
                                     &build_failed,
                                     &call_failed,
                                     &race,
                                     &host_memory_race,
                                     &shared_kernel,
                                     &unflushed_dependency,
                                     &hang,
                                     &crash,
                                     &leak};

void find_mistakes(const Model& model, std::vector<Finding>& findings) {
  Inquiry inquiry(model);
  for (const auto find :
       {find_released_objects, find_invalid_wait_lists, find_invalid_handles, find_unset_arguments,
        find_invalid_work_sizes, find_failed_builds, find_failed_calls, find_accepted_mistakes,
        find_early_frees, find_shared_kernels, find_races, find_uses_while_mapped,
        find_unflushed_dependencies, find_hangs, find_crash, find_leaks})
    find(inquiry);
  inquiry.folder.finish(findings);
  std::move(inquiry.findings.begin(), inquiry.findings.end(), std::back_inserter(findings));
}

}  // namespace
}  // namespace wrong

extern const Family wrong_family;
const Family wrong_family{"The program is wrong", wrong::mistake_rules, wrong::find_mistakes};

}  // namespace clwhy::diagnose
