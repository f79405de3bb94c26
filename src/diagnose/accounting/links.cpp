#include "diagnose/accounting/links.hpp"

#include <algorithm>

namespace clwhy::diagnose {
namespace {

using namespace model;
using namespace std::chrono_literals;

// A thread that is away for less has hardly slept.
constexpr Duration shortest_sleep = 50us;
constexpr size_t threads_considered = 32;

std::vector<CallId> find_last_calls(const Model& model) {
  std::vector<CallId> last(model.threads.size());
  for (const CallId id : model.calls.ids()) {
    const Call& call = model.calls[id];
    CallId& known = last[call.thread.index()];
    if (!known || call.end >= model.calls[known].end) known = id;
  }
  return last;
}

// Follows all threads' calls in order of entry.
class LinkFinder {
 public:
  LinkFinder(const Graph& graph, const std::vector<CallId>& last_calls, std::vector<Link>& links)
      : graph_(graph),
        model_(graph.model),
        last_calls_(last_calls),
        links_(links),
        threads_(model_.threads.size()) {
    for (const Callback& callback : model_.callbacks)
      if (callback.command) callbacks_.push_back(&callback);
    std::stable_sort(callbacks_.begin(), callbacks_.end(),
                     [](const Callback* a, const Callback* b) { return a->begin < b->begin; });
  }

  void visit(CallId id) {
    const Call& call = model_.calls[id];
    ThreadState& thread = threads_[call.thread.index()];
    if (thread.latest && call.begin < thread.returned) return;  // nested in a callback
    if (!thread.latest || call.in_callback || call.begin - thread.returned >= shortest_sleep) {
      link_to_callback(id, thread);
      if (!call.in_callback) link_to_threads(id, thread);
    }
    link_poll(id, thread);
    if (recent_.empty() || recent_.back() != call.thread) note_active(call.thread);
    time_in_calls_ += call.duration();
    thread.before_latest = thread.latest;
    thread.latest = id;
    thread.returned = call.end;
    thread.time_in_calls = time_in_calls_;
  }

 private:
  struct ThreadState {
    CallId latest, before_latest;
    Time returned;
    Duration time_in_calls{};  // of all threads, up to and with `latest`
    std::optional<Time> polling_since;
  };

  void note_active(ThreadId thread) {
    std::erase(recent_, thread);
    if (recent_.size() == threads_considered) recent_.erase(recent_.begin());
    recent_.push_back(thread);
  }

  // A thread that asks for statuses, and nothing else, until one is complete.
  void link_poll(CallId id, ThreadState& thread) {
    const Call& call = model_.calls[id];
    if (call.api != Api::clGetEventInfo) {
      if (call.api != Api::clFlush) thread.polling_since.reset();
      return;
    }
    const ObjectId event = call.object();
    const bool is_event = event && model_.objects[event].type == Type::event;
    const CommandId command = is_event ? model_.command_of_event(event) : CommandId();
    if (command && model_.commands[command].completed_by == id && thread.polling_since) {
      const Time end = graph_.schedule[command].end;
      if (end > *thread.polling_since)
        links_.push_back({id, false, *thread.polling_since, end, command});
      thread.polling_since = call.end;
    }
    if (!thread.polling_since) thread.polling_since = call.begin;
  }

  // A callback's own first call, or a thread that woke just after a callback ran.
  void link_to_callback(CallId id, const ThreadState& thread) {
    const Call& call = model_.calls[id];
    while (begun_ < callbacks_.size() && callbacks_[begun_]->begin <= call.begin) begun_++;
    const size_t oldest = begun_ - std::min(begun_, threads_considered);
    for (size_t i = begun_; i > oldest && callbacks_[i - 1]->begin >= thread.returned; i--) {
      const Callback& callback = *callbacks_[i - 1];
      const bool caused = call.in_callback
                              ? callback.thread == call.thread
                              : call.begin - callback.end <= (call.begin - thread.returned) / 4;
      if (!caused || graph_.schedule[callback.command].end > callback.begin + 1ms) continue;
      links_.push_back({id, true, thread.returned, callback.begin, callback.command});
      return;
    }
  }

  // A thread follows another if it is new, if the other made its last call meanwhile, or if it
  // woke just as the other ended a series of OpenCL calls.
  void link_to_threads(CallId id, const ThreadState& thread) {
    const Call& call = model_.calls[id];
    const Duration away = call.begin - thread.returned;
    for (auto other_id = recent_.rbegin(); other_id != recent_.rend(); ++other_id) {
      if (*other_id == call.thread) continue;
      const ThreadState& other = threads_[other_id->index()];
      const bool in_call = other.returned > call.begin;
      const CallId source = in_call ? other.before_latest : other.latest;
      if (!source || model_.calls[source].end <= thread.returned) continue;
      const Call& returned = model_.calls[source];
      const Duration in_calls = time_in_calls_ - thread.time_in_calls +
                                (source < thread.latest ? returned.end - thread.returned : 0ns);
      const bool woken = !in_call && call.begin - returned.end <= away / 4 && in_calls >= away / 4;
      // A last call just as this thread left says nothing of why it stayed away.
      const bool joined =
          source == last_calls_[other_id->index()] && returned.end - thread.returned >= away / 4;
      if (thread.latest && !woken && !joined) continue;
      links_.push_back({id, true, thread.returned, returned.end, {}, source});
      if (!thread.latest) return;
    }
  }

  const Graph& graph_;
  const Model& model_;
  const std::vector<CallId>& last_calls_;
  std::vector<Link>& links_;
  std::vector<ThreadState> threads_;
  std::vector<ThreadId> recent_;  // the most recent last
  std::vector<const Callback*> callbacks_;
  size_t begun_ = 0;
  Duration time_in_calls_{};
};

// Calls that are not defined to wait, but were found to.
void link_stalls(const Graph& graph, const std::vector<Finding>& findings,
                 std::vector<Link>& links) {
  const auto link = [&](CallId id, CommandId command) {
    if (!id || !command || graph.model.wait_of(id)) return;
    const Call& call = graph.model.calls[id];
    const Time end = graph.schedule[command].end;
    // The clocks' error may put the end just after the return.
    if (end > call.begin && end <= call.end + call.duration() / 16)
      links.push_back({id, false, call.begin, std::min(end, call.end), command});
  };
  for (const Finding& finding : findings)
    for (const Occurrence& occurrence : finding.occurrences)
      if (occurrence.change == Change::call_stops_waiting) link(occurrence.call, occurrence.other);
  for (const CallId id : graph.model.slow_calls) {
    const Call& call = graph.model.calls[id];
    const CommandId own = call.command();
    if (own && graph.schedule.measured(own) && graph.schedule[own].start < call.end) link(id, own);
  }
}

}  // namespace

Links::Links(const Graph& graph, const std::vector<Finding>& findings)
    : last_calls_(find_last_calls(graph.model)) {
  LinkFinder finder(graph, last_calls_, links_);
  for (const CallId id : graph.model.calls.ids()) finder.visit(id);
  link_stalls(graph, findings, links_);
  std::stable_sort(links_.begin(), links_.end(),
                   [](const Link& a, const Link& b) { return a.call < b.call; });
}

}  // namespace clwhy::diagnose
