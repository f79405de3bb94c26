// The waits that the API does not declare: stalled calls, polling loops, and threads that wait for
// a callback or for each other. The last are inferred, since the trace holds no locks or joins.
#pragma once

#include <span>
#include <vector>

#include "diagnose/accounting/graph.hpp"
#include "diagnose/finding.hpp"

namespace clwhy::diagnose {

struct Link {
  model::CallId call;
  bool before_entry = false;  // the thread waited before it made the call, not in it
  model::Time since;          // when it began to wait; the start of the run for its first call
  model::Time at;             // when what it waited for had happened
  model::CommandId command;   // it waited for this command,
  model::CallId source;       // or for the return of another thread's call
};

class Links {
 public:
  Links(const Graph& graph, const std::vector<Finding>& findings);

  std::span<const Link> all() const { return links_; }  // by call
  // The thread's last call, by the time of its return; none if it made none.
  model::CallId last_call(model::ThreadId thread) const { return last_calls_[thread.index()]; }

 private:
  std::vector<Link> links_;
  std::vector<model::CallId> last_calls_;
};

}  // namespace clwhy::diagnose
