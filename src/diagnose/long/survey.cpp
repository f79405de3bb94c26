#include "diagnose/long/survey.hpp"

#include <algorithm>
#include <condition_variable>
#include <future>

#include "os/heap.hpp"
#include "os/machine.hpp"

namespace clwhy::diagnose {
namespace {

using namespace model;

// A window takes up to about 40 MiB.
constexpr size_t most_survey_threads = 6;
constexpr size_t occurrences_kept = 32, last_calls_kept = 2000;
// The calls on each side of a finding that stay, for the first so many findings.
constexpr size_t reach_of_an_error = 1000, reach_of_others = 250, findings_with_reach = 64;

void count_transfers(const Model& model, const Schedule& schedule, Tally& tally) {
  for (const Command& command : model.commands) {
    if (!has_transfer(command.kind) || !model.covers(command.call)) continue;
    tally.windows.transfer_time +=
        trusted_run_time(model, schedule.clocks, model.commands.id_of(command))
            .value_or(Duration());
    if (command.kind != CommandKind::read && command.kind != CommandKind::write) continue;
    (command.kind == CommandKind::read ? tally.bytes_to_host : tally.bytes_to_device) +=
        model.transfer_forms[model.transfer_rows[command.transfer()].form].bytes();
  }
}

void add_statistics(const Statistics& statistics, Tally& tally) {
  for (const CallStatistics& row : statistics.calls) {
    tally.calls[row.api] = row;
    tally.windows.spans += row.count * (trace::enqueues(trace::action_of(row.api)) ? 2 : 1);
  }
  for (const KernelStatistics& row : statistics.kernels) {
    KernelTally& kernel = tally.kernels[row.name];
    kernel.launches = row.launches;
    kernel.runs.add(row.runs);
    kernel.estimate = row.estimated_total - row.device.total;
    kernel.estimated_launches = kernel.estimate.count() ? row.untimed_launches : 0;
  }
  tally.overhead = statistics.overhead;
}

void add_accounting(const Model& model, const Accounting& accounting, Time origin, Tally& tally) {
  tally.parts = accounting.parts;
  tally.estimated = accounting.estimated;
  for (const Phase& phase : accounting.phases)
    tally.phases.emplace(phase.name, PhaseTally{phase, {model.run.from, tally.phases.size()}});
  for (DeviceUse use : accounting.devices) {
    std::erase_if(use.gaps, [&](const Gap& gap) { return gap.begin < origin; });
    tally.devices[model.number_of(use.device)] = std::move(use);
  }
}

// The first few and the worst.
std::vector<Occurrence> occurrences_to_keep(const Finding& finding) {
  std::vector<Occurrence> kept;
  bool has_worst = false;
  for (const Occurrence& each : finding.occurrences) {
    const bool is_worst = each.call == finding.call && !std::exchange(has_worst, true);
    if (kept.size() < occurrences_kept || is_worst) kept.push_back(each);
  }
  return kept;
}

// The latest call that a finding's worst occurrence is about.
CallId focus_of(const Model& model, const Finding& finding) {
  CallId focus = finding.call;
  for (const Occurrence& each : finding.occurrences)
    if (each.call == finding.call && each.command)
      return std::max(focus, model.commands[each.command].call);
  return focus;
}

// Keeps the calls from `first` up to the end of the selection, with what goes on around them.
void close_with_surroundings(const Model& model, Selection& selection, size_t first, size_t end) {
  if (first < end) {
    const Time from = model.calls[CallId(first)].begin, until = model.calls[CallId(end - 1)].end;
    for (size_t row = 0; row < model.ranges.size(); row++)
      if (model.ranges[row].end >= from && model.ranges[row].begin <= until)
        selection.keep_range(row);
    for (size_t row = 0; row < model.callbacks.size(); row++)
      if (model.callbacks[row].end >= from && model.callbacks[row].first_call <= CallId(end))
        selection.keep_callback(row);
  }
  selection.close(CallId(first));
}

Ending ending_of(const Window& window) {
  const Model& model = window.model;
  const size_t end = model.first_call_from(model.run.until).index();
  Selection selection = window.select(CallId(end));
  selection.keep_the_run();
  for (const Queue& queue : model.queues) selection.keep(queue.object);
  for (const CallId id : model.unreturned_calls) selection.keep(id);
  close_with_surroundings(
      model, selection,
      std::min(end, std::max(model.past.calls, end - std::min(end, last_calls_kept))), end);
  Ending ending{std::move(window.extract({&selection, 1})[0].excerpt), model.run.end,
                model.run.until, model.run.is_cut, window.read};
  for (const Memory& memory : model.memories)
    if (!memory.parent && !model.objects[memory.object].released) {
      ending.live_buffers++;
      ending.live_bytes += memory.size;
    }
  for (const auto& [key, forgotten] : model.past.census.forgotten)
    if (key.type == Type::mem) {
      ending.live_buffers += forgotten.alive;
      ending.live_bytes += forgotten.alive_bytes;
    }
  return ending;
}

void place_calls(const Model& model, const Finding& finding, Window::Extract& extract,
                 FindingTally& kept) {
  const auto number_of = [&](CallId call) -> std::optional<uint64_t> {
    const auto found = extract.entries.find(call);
    return found == extract.entries.end() ? std::nullopt : std::optional(found->second);
  };
  const auto enqueue_of = [&](CommandId id) {
    return number_of(id ? model.commands[id].call : CallId());
  };
  kept.call = number_of(finding.call);
  for (const Occurrence& each : finding.occurrences)
    kept.occurrences.push_back({number_of(each.call), enqueue_of(each.command),
                                enqueue_of(each.other), each.cost, each.change});
  kept.excerpt = std::make_shared<trace::Excerpt>(std::move(extract.excerpt));
}

}  // namespace

// One pass over what the trace has. Each stored checkpoint starts a chain of windows, which ends at
// the next. A window makes its successor's checkpoint before it is analysed, so that even a single
// chain keeps two cores busy.
class Survey::Round {
 public:
  explicit Round(Survey& survey) : survey_(survey), loader_(*survey.loader_) {
    ready_.push_back(survey.frontier);
    for (const trace::Frames::Stored& stored : loader_.frames.checkpoints())
      if (stored.record > survey.frontier.position.record &&
          Time(Duration(stored.from_ns)) < loader_.options.until)
        stored_.push_back(&stored);
    std::ranges::reverse(stored_);
  }

  void work() {
    std::unique_lock lock(survey_.mutex_);
    for (;;) {
      changed_.wait(lock,
                    [&] { return failure || !ready_.empty() || !stored_.empty() || !reading_; });
      if (failure || (ready_.empty() && stored_.empty())) return;
      std::optional<trace::Checkpoint> start;
      const trace::Frames::Stored* stored = ready_.empty() ? stored_.back() : nullptr;
      if (stored) {
        stored_.pop_back();
      } else {
        start = std::move(ready_.back());
        ready_.pop_back();
      }
      reading_++;
      lock.unlock();
      std::exception_ptr error;
      try {
        if (stored) start = loader_.frames.load(*stored);
        if (start) analyse(*start);
      } catch (...) {
        error = std::current_exception();
      }
      lock.lock();
      if (error) failure = error;
      reading_--;
      changed_.notify_all();
    }
  }

  Tally last;
  std::exception_ptr failure;

 private:
  void analyse(const trace::Checkpoint& start) {
    Window window(loader_, start, survey_.options_.pace,
                  [&](trace::Checkpoint next, bool is_stored) {
                    if (is_stored) return;
                    if (survey_.on_new_checkpoint) survey_.on_new_checkpoint(next);
                    const std::lock_guard lock(survey_.mutex_);
                    ready_.push_back(std::move(next));
                    changed_.notify_one();
                  });
    const Run& run = window.model.run;
    if (window.model.checks.asked) throw IsChecked();
    const bool is_wanted = window.is_last ? survey_.options_.wants_ending : run.from < run.until;
    Tally tally = is_wanted ? survey_.tally_of(window) : Tally();

    const std::lock_guard lock(survey_.mutex_);
    bytes_read_ += window.read.intact_end - loader_.frames.place_of(start.position.offset);
    loader_.show_progress(std::min(bytes_read_, window.read.intact_end));
    if (window.is_last) {
      last = std::move(tally);
      survey_.frontier = start;
    } else if (survey_.on_window) {
      survey_.on_window(start, std::move(tally));
    } else {
      survey_.total.merge(std::move(tally));
    }
  }

  Survey& survey_;
  Loader& loader_;
  std::vector<trace::Checkpoint> ready_;
  std::vector<const trace::Frames::Stored*> stored_;  // the next last
  std::condition_variable changed_;
  size_t reading_ = 0;
  uint64_t bytes_read_ = 0;
};

Survey::Survey(Loader& loader, SurveyOptions options)
    : frontier(loader.frames.checkpoint_before(loader.options.from.time_since_epoch().count())),
      loader_(&loader),
      options_(std::move(options)) {
  os::reuse_freed_memory();
  const auto& beginning = loader.frames.beginning();
  if (!beginning) return;
  if (loader.options.from > Time() || loader.options.until < Time::max()) {
    loader.options.from = std::max(loader.options.from, loader.kept_from());
    return;
  }
  std::optional<Tally> earlier = Tally::unpacked(beginning->totals);
  if (!earlier)
    throw trace::Unreadable(loader.frames.path() +
                            " has totals that this clwhy cannot read; --from reads its calls");
  total = std::move(*earlier);
  for (const auto& [key, finding] : total.findings) best_ranks_[key] = finding.rank();
}

Tally Survey::advance() {
  Round round(*this);
  const size_t threads =
      options_.threads ? options_.threads : std::min(os::usable_cores(), most_survey_threads);
  std::vector<std::future<void>> others;
  // With either policy, so that it is no error if a limit forbids more threads.
  while (others.size() + 1 < threads)
    others.push_back(std::async(std::launch::async | std::launch::deferred, [&] { round.work(); }));
  round.work();
  for (std::future<void>& other : others) other.get();
  if (round.failure) std::rethrow_exception(round.failure);
  return std::move(round.last);
}

Tally Survey::tally_of(Window& window) {
  const Model& model = window.model;
  const Time origin = loader_->options.from;
  Diagnosis diagnosis = options_.diagnose(window.model);
  Tally tally{.windows = {1, 0, model.past.census.has_lost_order, !model.contents.empty()},
              .from = model.run.from,
              .damage = window.read.damage,
              .gaps = window.read.gaps};
  if (options_.has_overview)
    tally.windows.overview = Overview(model, diagnosis.schedule, diagnosis.accounting, origin);
  add_statistics(diagnosis.statistics, tally);
  count_transfers(model, diagnosis.schedule, tally);
  add_accounting(model, diagnosis.accounting, origin, tally);
  add_findings(window, diagnosis.findings, tally);
  if (window.is_last) tally.ending = ending_of(window);
  return tally;
}

void Survey::add_findings(const Window& window, std::vector<Finding>& findings, Tally& tally) {
  const Model& model = window.model;
  std::vector<Selection> selections;
  std::vector<std::pair<const Finding*, FindingTally*>> placed;
  for (Finding& finding : findings) {
    const RuleAndKey key{finding.rule, finding.key};
    FindingTally& kept = tally.findings[key];
    for (const Occurrence& each : finding.occurrences)
      kept.worst_cost = std::max(kept.worst_cost, each.cost);
    finding.occurrences = occurrences_to_keep(finding);
    finding.side_effects = {};
    kept.finding = finding;
    kept.finding.occurrences = {};
    const CallId focus = focus_of(model, finding);
    kept.at = focus ? model.calls[focus].begin
              : finding.occurrences.empty() && finding.severity != Severity::error ? Time::max()
                                                                                   : model.run.end;

    std::unique_lock lock(mutex_);
    const auto best = best_ranks_.find(key);
    if (best != best_ranks_.end() && best->second > kept.rank()) continue;
    // The last window may be read again, once it has grown.
    if (!window.is_last) best_ranks_[key] = kept.rank();
    const size_t reach = best_ranks_.size() > findings_with_reach ? 1
                         : finding.severity == Severity::error    ? reach_of_an_error
                                                                  : reach_of_others;
    lock.unlock();
    size_t end = focus ? std::min(focus.index() + reach, model.calls.size()) : model.calls.size();
    const size_t first =
        !focus || focus.index() < model.past.calls
            ? end = model.calls.size()
            : std::max(model.past.calls, focus.index() - std::min<size_t>(focus.index(), reach));
    Selection& selection = selections.emplace_back(window.select(CallId(end)));
    selection.keep(finding.call);
    for (const Occurrence& each : finding.occurrences) {
      selection.keep(each.call);
      for (const CommandId id : {each.command, each.other}) selection.keep(id);
    }
    close_with_surroundings(model, selection, first, end);
    kept.excerpt_from = first < end ? model.calls[CallId(first)].begin : Time();
    kept.lead_from = Time(Duration(window.start().from_ns));
    if (first < end) kept.lead_from = std::min(kept.lead_from, kept.excerpt_from);
    kept.lead_until = end < model.calls.size() ? model.calls[CallId(end)].begin
                      : model.run.is_cut       ? model.run.end
                                               : Time::max();
    placed.emplace_back(&finding, &kept);
  }
  std::vector<Window::Extract> extracts = window.extract(selections);
  for (size_t i = 0; i < placed.size(); i++)
    place_calls(model, *placed[i].first, extracts[i], *placed[i].second);
}

}  // namespace clwhy::diagnose
