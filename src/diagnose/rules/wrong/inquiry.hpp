// What the "program is wrong" rules share while they look at one run.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "diagnose/rule.hpp"
#include "diagnose/rules/list.hpp"
#include "model/access.hpp"
#include "model/order.hpp"

namespace clwhy::diagnose::wrong {

using namespace model;

class Inquiry {
 public:
  explicit Inquiry(const Model& run) : model(run), groups(run), explained_(run.calls.size()) {}

  Order& order() { return order_ ? *order_ : order_.emplace(model); }

  // A call gets one explanation. False if an earlier rule has given it.
  bool claim(CallId call) {
    if (claimed(call)) return false;
    explained_[call.index()] = true;
    return true;
  }
  bool claimed(CallId call) const { return explained_[call.index()]; }

  const Model& model;
  FindingGroups groups;
  std::vector<Finding> findings;  // those that need no folding
  // By a failed call: the later ones that went wrong only because of it.
  std::map<CallId, std::vector<CallId>> consequences;

 private:
  std::optional<Order> order_;
  std::vector<bool> explained_;
};

using Search = void(Inquiry& inquiry);
CLWHY_DECLARE_RULES(CLWHY_WRONG_RULES)

// Tells of the consequences of the finding's calls, if they had any.
void add_consequences(const Inquiry& inquiry, Finding& finding);

// The signal of the fault that ended the run, or 0.
int crash_signal(const Model& model);

}  // namespace clwhy::diagnose::wrong
