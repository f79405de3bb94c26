// What the "program is wrong" rules share while they look at one run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "diagnose/rule.hpp"
#include "model/access.hpp"
#include "model/order.hpp"

namespace clwhy::diagnose::wrong {

using namespace model;

class Inquiry {
 public:
  explicit Inquiry(const Model& run)
      : model(run), declarations(run), folder(run), explained_(run.calls.size()) {}

  Order& order() { return order_ ? *order_ : order_.emplace(model); }

  // A call gets one explanation. False if an earlier rule has given it.
  bool claim(CallId call) {
    if (claimed(call)) return false;
    explained_[call.index()] = true;
    return true;
  }
  bool claimed(CallId call) const { return explained_[call.index()]; }

  const Model& model;
  Declarations declarations;
  Folder folder;
  std::vector<Finding> findings;  // those that need no folding

 private:
  std::optional<Order> order_;
  std::vector<bool> explained_;
};

extern const Rule invalid_wait_list, released_object, invalid_work_size, unset_argument,
    build_failed, call_failed, race, host_memory_race, shared_kernel, unflushed_dependency, hang,
    crash, leak;

// In the order in which they claim calls.
void find_released_objects(Inquiry& inquiry);
void find_invalid_wait_lists(Inquiry& inquiry);
void find_invalid_handles(Inquiry& inquiry);
void find_unset_arguments(Inquiry& inquiry);
void find_invalid_work_sizes(Inquiry& inquiry);
void find_failed_builds(Inquiry& inquiry);
void find_failed_calls(Inquiry& inquiry);
void find_accepted_mistakes(Inquiry& inquiry);
void find_early_frees(Inquiry& inquiry);

void find_shared_kernels(Inquiry& inquiry);
void find_races(Inquiry& inquiry);
void find_uses_while_mapped(Inquiry& inquiry);
void find_unflushed_dependencies(Inquiry& inquiry);
void find_hangs(Inquiry& inquiry);
void find_crash(Inquiry& inquiry);
void find_leaks(Inquiry& inquiry);

// The signal of the fault that ended the run, or 0.
int crash_signal(const Model& model);

}  // namespace clwhy::diagnose::wrong
