// The rules for times that a program takes of itself, and that mislead.
#pragma once

#include "diagnose/accounting/graph.hpp"
#include "diagnose/rule.hpp"
#include "diagnose/rules/list.hpp"

namespace clwhy::diagnose::timing {

using namespace model;
using namespace std::chrono_literals;

// Bits of Command::stamps_read.
inline constexpr uint8_t read_before_start = 0b0011, read_start_and_end = 0b1100;

// The command whose event a call names, if it names one.
CommandId command_asked_about(const Model& model, const Call& call);

// The program's first query of each command's stamps.
class Readings {
 public:
  explicit Readings(const Model& model) : model_(model) {}
  // Failing that, the command's enqueue.
  CallId of(CommandId id);

 private:
  const Model& model_;
  std::vector<CallId> calls_;  // by command, filled at the first question
};

struct Inquiry {
  const Graph& graph;
  const std::vector<Finding>& findings;  // of the families before
  Readings readings{graph.model};
  FindingGroups groups{graph.model};
};

using Search = void(Inquiry& inquiry);
CLWHY_DECLARE_RULES(CLWHY_TIMING_RULES)

// The launch library reads stamps to choose a launch, and those are no figure of the program's.
inline bool is_librarys_reading(const model::Model& model, model::CallId reading) {
  if (!reading || !model.calls[reading].site) return false;
  for (const model::Frame& frame : model.sites[model.calls[reading].site].frames) {
    if (frame.function.starts_with("clwhy::detail::launch_") ||
        frame.function.starts_with("clwhy::detail::Tuner::"))
      return true;
    if (!frame.function.starts_with("clwhy::")) break;
  }
  return false;
}

}  // namespace clwhy::diagnose::timing
