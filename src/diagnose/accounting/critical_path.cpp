#include "diagnose/accounting/critical_path.hpp"

#include <algorithm>

#include "diagnose/accounting/ledger.hpp"

namespace clwhy::diagnose {
namespace {

using namespace model;
using namespace std::chrono_literals;

// Rows of a table that is sorted by call. The walk mostly asks for a call just before the last.
template <class Row>
class RowsByCall {
 public:
  explicit RowsByCall(std::span<const Row> rows) : rows_(rows), past_(rows.size()) {}

  std::span<const Row> of(CallId call) {
    if (past_ && rows_[past_ - 1].call > call) past_--;
    if ((past_ && rows_[past_ - 1].call > call) ||
        (past_ < rows_.size() && rows_[past_].call <= call))
      past_ = std::partition_point(rows_.begin(), rows_.end(),
                                   [&](const Row& row) { return row.call <= call; }) -
              rows_.begin();
    size_t first = past_;
    while (first && rows_[first - 1].call == call) first--;
    return rows_.subspan(first, past_ - first);
  }

 private:
  std::span<const Row> rows_;
  size_t past_;
};

class PathWalker {
 public:
  PathWalker(const Graph& graph, const Links& links, const Labels& labels)
      : graph_(graph),
        model_(graph.model),
        labels_(labels),
        ledger_(model_),
        links_(links.all()),
        waits_({model_.waits.begin(), model_.waits.size()}) {
    for (const ThreadId thread : model_.threads.ids()) {
      const CallId last = links.last_call(thread);
      if (last && (!last_ || ends_the_run(last) > ends_the_run(last_))) last_ = last;
    }
    if (!model_.processes.empty() && model_.processes[ProcessId(0)].mid_run)
      unrecorded_until_ =
          model_.commands.empty() ? model_.run.end : model_.call_of(CommandId(0)).begin;
  }

  Accounting walk() {
    Place place{last_};
    // Equal times in a damaged trace could form a cycle.
    size_t steps_left = 4 * (model_.calls.size() + model_.commands.size());
    while ((place.call || place.command) && ledger_.now() > model_.run.from && steps_left--)
      place = place.command ? through_command(place.command) : through_call(place.call);
    ledger_.book({.part = last_ ? Part::unknown : Part::host});
    return ledger_.finish();
  }

 private:
  struct Place {
    CallId call;
    CommandId command;
  };

  // A program that exits has not waited for a thread that is still blocked in a call.
  std::pair<bool, Time> ends_the_run(CallId id) const {
    const Call& call = model_.calls[id];
    // Nor does such a thread say anything of a run that goes on.
    if (model_.run.is_cut && call.end >= model_.run.end) return {true, call.begin};
    return {call.returned || model_.run.how != trace::run_end::How::exited, call.end};
  }

  void book_host(ThreadId thread, Time from) {
    if (ledger_.now() <= unrecorded_until_)
      return ledger_.book({.begin = from, .thread = thread, .part = Part::unknown});
    if (ledger_.now() - from >= 10us)
      for (const OwnWork* work : labels_.own_work(thread, from, ledger_.now())) {
        ledger_.book({.begin = work->end, .thread = thread});
        ledger_.book(
            {.begin = std::max(from, work->begin), .thread = thread, .part = Part::recorder});
      }
    ledger_.book({.begin = from, .thread = thread});
  }

  const Link* latest_link(CallId call, bool before_entry) {
    const Link* latest = nullptr;
    for (const Link& link : links_.of(call))
      if (link.before_entry == before_entry && (!latest || link.at > latest->at)) latest = &link;
    return latest;
  }

  Place through_call(CallId id) {
    const Call& call = model_.calls[id];
    book_host(call.thread, call.end);
    Segment inside{.begin = call.begin, .thread = call.thread, .call = id};
    inside.part = labels_.of_call(id);
    if (ledger_.now() == call.end)
      if (const CommandId awaited = what_it_waited_for(id, inside)) {
        inside.begin = graph_.schedule[awaited].end;
        ledger_.book(inside);
        return {.command = awaited};
      }
    ledger_.book(inside);
    return before_call(id);
  }

  // None if the call did not have to wait. A long wait for nothing known is marked as unknown.
  CommandId what_it_waited_for(CallId id, Segment& inside) {
    const Call& call = model_.calls[id];
    if (const Link* link = latest_link(id, false)) return link->command;
    const std::span<const Wait> wait = waits_.of(id);
    if (wait.empty() && call.action() != Action::wait) return {};
    const CommandId last = wait.empty() ? CommandId() : graph_.last_to_end(wait.front());
    if (last && graph_.schedule[last].end > call.begin) {
      if (call.returned || !awaits_the_host(last)) return last;
      // It hung while nothing ran, which is a matter of synchronisation.
      inside.part = Part::latency;
      return {};
    }
    const bool unseen = !last || model_.commands[last].kind == CommandKind::foreign;
    if (!call.returned || (unseen && call.duration() >= Model::slow_call))
      inside.part = Part::unknown;
    return {};
  }

  // Whether a command is held up, in the end, by a user event that nobody set.
  bool awaits_the_host(CommandId id) const {
    for (; id; id = graph_.readiness_if_flushed(id).command) {
      const Command& command = model_.commands[id];
      if (!command.queue) return command.kind == CommandKind::user_event && !command.completed_by;
      if (graph_.schedule.measured(id)) break;
    }
    return false;
  }

  Place before_call(CallId id) {
    const ThreadId thread = model_.calls[id].thread;
    if (const Link* link = latest_link(id, true)) {
      book_host(thread, link->at);
      return {link->source, link->command};
    }
    const CallId previous = previous_call(model_, id);
    if (!previous) book_host(thread, Time());
    return {previous};
  }

  Place through_command(CommandId id) {
    const Command& command = model_.commands[id];
    const Schedule::Span span = graph_.schedule[id];
    const bool estimated = command.queue && !graph_.schedule.measured(id);
    const auto book = [&](Time begin, Part part) {
      ledger_.book({.begin = begin, .command = id, .part = part, .estimated = estimated});
    };
    book(span.end, Part::latency);
    if (!command.queue)
      return {command.kind == CommandKind::user_event ? command.completed_by : command.call};
    book(std::min(span.start + labels_.touching(id), span.end), part_of(command.kind));
    book(span.start, Part::allocation);
    const Readiness ready = graph_.readiness(id);
    book(std::max(ready.time, span.start - labels_.compiling(id)), Part::launch_compile);
    // What a command waits for inside its own enqueue is that call's doing.
    const bool in_enqueue = span.start <= model_.calls[command.call].end;
    book(ready.time, in_enqueue ? labels_.of_call(command.call) : Part::latency);
    return {ready.call, ready.command};
  }

  const Graph& graph_;
  const Model& model_;
  const Labels& labels_;
  Ledger ledger_;
  RowsByCall<Link> links_;
  RowsByCall<Wait> waits_;
  CallId last_;
  Time unrecorded_until_;  // before a delayed recording, most calls leave no record
};

}  // namespace

Accounting follow_critical_path(const Graph& graph, const Links& links, const Labels& labels) {
  return PathWalker(graph, links, labels).walk();
}

}  // namespace clwhy::diagnose
