#include "diagnose/what_if/rerun.hpp"

#include <algorithm>

namespace clwhy::diagnose {
namespace {

using namespace model;
using namespace std::chrono_literals;

constexpr size_t horizon_block = 256;
// With more threads, it costs more to see that all have the same lead than to carry on.
constexpr size_t threads_compared = 64;
// A longer delay before a transfer or a first launch is work of the driver's, which an earlier
// enqueue does not hide.
constexpr Duration longest_wake = 1ms;

// The rows of a table that is sorted by call, for calls that are asked for in order.
template <class Row>
class RowCursor {
 public:
  RowCursor(std::span<const Row> rows, CallId from)
      : next_(std::partition_point(rows.data(), rows.data() + rows.size(),
                                   [&](const Row& row) { return row.call < from; })),
        end_(rows.data() + rows.size()) {}

  std::span<const Row> take(CallId call) {
    const Row* first = next_;
    while (next_ != end_ && next_->call <= call) next_++;
    return {first, next_};
  }
  std::span<const Row> rest() const { return {next_, end_}; }

 private:
  const Row *next_, *end_;
};

// The latest of several times, as recorded and as re-run.
struct Join {
  Time recorded = Time::min(), rerun = Time::min();
  void add(Time time, Duration lead) {
    recorded = std::max(recorded, time);
    rerun = std::max(rerun, time - lead);
  }
  Duration lead() const { return recorded - rerun; }
};

}  // namespace

// From a change until everything has the same lead again, or the run ends. What began before the
// stretch has the lead `base`.
class Rerun::Simulation {
 public:
  Simulation(const Rerun& rerun, std::span<const Occurrence> changes, Duration base)
      : rerun_(rerun),
        graph_(rerun.graph_),
        model_(graph_.model),
        schedule_(graph_.schedule),
        first_call_(changes.front().call),
        base_(base),
        changes_(changes, first_call_),
        links_(rerun.links_.all(), first_call_),
        waits_({model_.waits.begin(), model_.waits.size()}, first_call_),
        thread_leads_(model_.threads.size(), base),
        last_launches_(model_.devices.size()) {
    first_command_ =
        first_where([&](size_t n) { return model_.commands[CommandId(n)].call >= first_call_; });
    const Time begin = model_.calls[first_call_].begin;
    next_start_ =
        first_where([&](size_t n) { return schedule_[schedule_.nth_to_start(n)].start >= begin; });
    ends_.add(rerun.horizon_before(CommandId(first_command_)), base);
  }

  // The lead after the stretch, or empty if the steps ran out.
  std::optional<Duration> run(int64_t& steps_left) {
    for (CallId id = first_call_; id.index() < model_.calls.size(); id = id.next()) {
      if (--steps_left < 0) return std::nullopt;
      const Call& call = model_.calls[id];
      catch_up(call.begin, id);
      if (id != first_call_ && is_level(id)) return lead_of(call.thread);
      enter(id);
    }
    catch_up(Time::max(), CallId());
    changes_.take(CallId());
    return final_lead();
  }
  std::span<const Occurrence> changes_left() const { return changes_.rest(); }

 private:
  struct Return {
    CallId call;
    const Wait* wait;
    std::span<const Link> links;
    std::span<const Occurrence> changes;
  };

  template <class Predicate>
  size_t first_where(Predicate holds) const {
    size_t low = 0, high = model_.commands.size();
    while (low < high) {
      const size_t middle = (low + high) / 2;
      if (holds(middle))
        high = middle;
      else
        low = middle + 1;
    }
    return low;
  }

  Duration& lead_of(ThreadId thread) { return thread_leads_[thread.index()]; }
  // Until a command has been re-run, this is the lead of its enqueue.
  Duration lead_of(CommandId id) const {
    const size_t index = id.index() - first_command_;
    return id.index() >= first_command_ && index < leads_.size() ? leads_[index] : base_;
  }
  void set_lead(CommandId id, Duration lead) {
    if (id.index() < first_command_) return;
    const size_t index = id.index() - first_command_;
    if (index >= leads_.size()) leads_.resize(index + 1, base_);
    leads_[index] = lead;
  }

  void enter(CallId id) {
    const Call& call = model_.calls[id];
    const auto links = links_.take(id);
    const auto waits = waits_.take(id);
    const auto changes = changes_.take(id);
    Join woken;
    bool waits_inside = !waits.empty();
    for (const Link& link : links) {
      waits_inside |= !link.before_entry;
      if (!link.before_entry) continue;
      if (link.since > Time()) woken.add(link.since, lead_of(call.thread));
      woken.add(link.at,
                link.command ? lead_of(link.command) : lead_of(model_.calls[link.source].thread));
    }
    if (woken.recorded != Time::min()) lead_of(call.thread) = woken.lead();
    if (const CommandId command = call.command()) {
      set_lead(command, lead_of(call.thread));
      unstarted_++;
      if (!changes.empty()) changed_.emplace(command, changes);
    }
    if (!waits_inside && changes.empty()) return;
    const auto place = std::find_if(returns_.begin(), returns_.end(), [&](const Return& other) {
      return model_.calls[other.call].end < call.end;
    });
    returns_.insert(place, {id, waits.empty() ? nullptr : &waits.front(), links, changes});
  }

  // Re-runs the starts and returns up to a time, in their recorded order.
  void catch_up(Time time, CallId next_call) {
    for (;;) {
      const Time next_return =
          returns_.empty() ? Time::max() : model_.calls[returns_.back().call].end;
      if (next_start_ < model_.commands.size()) {
        const CommandId id = schedule_.nth_to_start(next_start_);
        const CallId enqueue = model_.commands[id].call;
        if (schedule_[id].start <= std::min(time, next_return) && enqueue < next_call) {
          next_start_++;
          if (id.index() >= first_command_) start(id);
          continue;
        }
      }
      if (returns_.empty() || next_return > time) return;
      leave(returns_.back());
      returns_.pop_back();
    }
  }

  void leave(const Return& leaving) {
    const Call& call = model_.calls[leaving.call];
    Duration& lead = lead_of(call.thread);
    Join ready;
    Time since = call.begin;
    for (const Link& link : leaving.links) {
      if (link.before_entry) continue;
      since = std::min(since, link.since);
      ready.add(link.at, lead_of(link.command));
    }
    ready.add(since, lead);
    if (leaving.wait)
      for (const CommandId id : model_.waited[leaving.wait->commands])
        if (id) ready.add(std::min(schedule_[id].end, call.end), lead_of(id));
    Duration after = ready.lead();
    for (const Occurrence& change : leaving.changes) {
      if (change.change == Change::call_removed)
        after = lead + call.duration();
      else if (change.change == Change::call_stops_waiting)
        after = lead + std::min(change.cost, call.end - since);
      else if (change.change == Change::call_shorter)
        after += std::min(change.cost, call.end - ready.recorded);
    }
    lead = after;
    const CommandId own = call.command();
    if (own && graph_.released(own) == call.end && schedule_[own].start > call.end)
      set_lead(own, lead);
  }

  void start(CommandId id) {
    const Command& command = model_.commands[id];
    if (model_.calls[command.call].command() == id) unstarted_--;
    if (!command.queue) {
      if (command.completed_by) set_lead(id, lead_of(model_.calls[command.completed_by].thread));
      return;
    }
    const Schedule::Span span = schedule_[id];
    Readiness ready = graph_.readiness(id);
    Duration delay = span.start - ready.time, run = span.run();
    if (!changed_.empty()) apply_changes(id, ready, delay, run);

    Time begin = graph_.released(id) - lead_of(id) + delay;
    if (ready.cause == Readiness::Cause::flush)
      begin = std::max(begin, ready.time - lead_of(model_.calls[ready.call].thread) + delay);
    // A command that found the device asleep starts faster when it is queued behind another.
    const auto device = device_index(model_, id);
    const bool woke =
        delay < longest_wake || (command.shape() && model_.shapes[command.shape()].first != id);
    if (ready.cause == Readiness::Cause::enqueue && woke && device)
      delay = std::min(delay, schedule_.turnarounds[*device]);
    const auto follow = [&](CommandId other) {
      begin = std::max(begin, schedule_[other].end - lead_of(other) + delay);
    };
    model_.for_each_prerequisite(id, follow);
    if (ready.cause == Readiness::Cause::device) follow(ready.command);
    // Kernels that took turns on a device are taken to need all of it.
    if (command.is_launch && device) {
      CommandId& last = last_launches_[*device];
      if (last && schedule_[last].end <= ready.time) follow(last);
      last = id;
    }
    const Duration lead = span.end - (begin + run);
    set_lead(id, lead);
    ends_.add(span.end, lead);
    if (command.completed_by) awaited_ends_.add(span.end, lead);
  }

  void apply_changes(CommandId id, Readiness& ready, Duration& delay, Duration& run) {
    const auto found = changed_.find(id);
    if (found == changed_.end()) return;
    const bool started_in_call = schedule_[id].start <= model_.call_of(id).end;
    for (const Occurrence& change : found->second) {
      const bool sooner = change.change == Change::command_sooner;
      if (sooner && ready.cause == Readiness::Cause::flush)
        ready = graph_.readiness_if_flushed(id);
      else if (sooner || (change.change == Change::call_shorter && started_in_call))
        delay -= std::min(delay, change.cost);
      else if (change.change == Change::command_shorter)
        run -= std::min(run, change.cost);
      else if (change.change == Change::call_removed)
        delay = run = {};
    }
    changed_.erase(found);
  }

  // Whether nothing is in flight and all threads have one lead: then all that follows has it too.
  bool is_level(CallId id) {
    if (unstarted_ > 0 || !returns_.empty() || thread_leads_.size() > threads_compared)
      return false;
    const auto left = changes_.rest();
    if (!left.empty() && left.front().call.index() < id.index() + 64) return false;
    const Call& call = model_.calls[id];
    const Duration lead = lead_of(call.thread);
    if (ends_.recorded > call.begin || ends_.rerun > call.begin - lead) return false;
    for (const ThreadId thread : model_.threads.ids())
      if (lead_of(thread) != lead && rerun_.needed_until_[thread.index()] >= call.begin)
        return false;
    return true;
  }

  Duration final_lead() {
    // Where the run goes on, it will wait for the commands that are still outstanding.
    Join end = model_.run.is_cut ? ends_ : awaited_ends_;
    for (const ThreadId thread : model_.threads.ids())
      if (const CallId last = rerun_.links_.last_call(thread))
        end.add(model_.calls[last].end, lead_of(thread));
    const Time earlier_work = rerun_.horizon_before(CommandId(first_command_));
    if (earlier_work <= end.recorded) end.add(earlier_work, base_);
    return end.lead();
  }

  const Rerun& rerun_;
  const Graph& graph_;
  const Model& model_;
  const Schedule& schedule_;
  const CallId first_call_;
  const Duration base_;
  RowCursor<Occurrence> changes_;
  RowCursor<Link> links_;
  RowCursor<Wait> waits_;
  size_t first_command_ = 0, next_start_ = 0;
  int64_t unstarted_ = 0;
  std::vector<Duration> thread_leads_, leads_;
  std::vector<CommandId> last_launches_;  // by device
  std::vector<Return> returns_;           // the next last
  std::unordered_map<CommandId, std::span<const Occurrence>> changed_;
  Join ends_, awaited_ends_;
};

Rerun::Rerun(const Graph& graph, const Links& links)
    : graph_(graph), links_(links), needed_until_(graph.model.threads.size()) {
  const Model& model = graph.model;
  Time horizon;
  for (const CommandId id : model.commands.ids()) {
    if (id.index() % horizon_block == 0) block_horizons_.push_back(horizon);
    horizon = std::max(horizon, graph.schedule[id].end);
  }
  block_horizons_.push_back(horizon);
  for (const ThreadId thread : model.threads.ids())
    if (const CallId last = links.last_call(thread))
      needed_until_[thread.index()] = model.calls[last].end;
  for (const Link& link : links.all()) {
    if (!link.source) continue;
    Time& until = needed_until_[model.calls[link.source].thread.index()];
    until = std::max(until, model.calls[link.call].begin);
  }
}

Time Rerun::horizon_before(CommandId id) const {
  const size_t block = id.index() / horizon_block;
  Time horizon = block_horizons_[block];
  for (const CommandId earlier : IdRange<Command>(block * horizon_block, id.index()))
    horizon = std::max(horizon, graph_.schedule[earlier].end);
  return horizon;
}

std::optional<Duration> Rerun::saving(std::span<const Occurrence> changes, int64_t& steps_left) {
  Duration lead{};
  while (!changes.empty()) {
    steps_left -= 100;  // for setting a stretch up
    Simulation simulation(*this, changes, lead);
    const auto after = simulation.run(steps_left);
    if (!after) return std::nullopt;
    lead = *after;
    changes = simulation.changes_left();
  }
  return std::max(lead, 0ns);
}

}  // namespace clwhy::diagnose
