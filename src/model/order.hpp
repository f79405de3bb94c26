// Happens-before: which commands the program has ordered, whatever the driver did in this run.
//
// One command precedes another if a path of prerequisites joins them, or if the host knew that the
// first was complete before it let the second start. The program's mutexes and joins are invisible,
// so what one thread knows counts as known to all.
#pragma once

#include <memory>
#include <vector>

#include "model/model.hpp"

namespace clwhy::model {

class Paths;

// The host's moments are given as the first call that began afterwards; none is never.
class Order {
 public:
  explicit Order(const Model& model);
  ~Order();

  // When a wait or a callback first showed the command complete.
  CallId synchronized(CommandId id) const { return synchronized_[id.index()]; }
  // The same, counting status queries too: they free host memory for reuse, but order nothing.
  CallId observed(CommandId id) const {
    return observed_.empty() ? synchronized(id) : observed_[id.index()];
  }
  // Its enqueue, or the setting of the last user event that holds it back.
  CallId allowed(CommandId id) const {
    return allowed_.empty() ? model_.commands[id].call : allowed_[id.index()];
  }

  bool before(CommandId first, CommandId second) {
    return synchronized(first) <= allowed(second) || (first < second && has_path(first, second));
  }
  bool ordered(CommandId a, CommandId b) { return before(a, b) || before(b, a); }

  // Never searches, so it sees only commands of one in-order queue or one run of events.
  bool plainly_before(CommandId first, CommandId second);

  // The work of all searches together is bounded. Past the bound, commands count as ordered.
  bool gave_up() const;

 private:
  Paths& paths();
  bool has_path(CommandId first, CommandId second);

  const Model& model_;
  std::vector<CallId> synchronized_, observed_, allowed_;  // the last two only where they differ
  std::unique_ptr<Paths> paths_;
};

}  // namespace clwhy::model
