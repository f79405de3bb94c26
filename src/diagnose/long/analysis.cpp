#include "diagnose/long/analysis.hpp"

#include <algorithm>

#include "diagnose/rule.hpp"
#include "trace/writer.hpp"

namespace clwhy::diagnose {
namespace {

using namespace model;

// Up to about a million calls, one model takes no more memory than several windows.
constexpr uint64_t most_bytes_at_once = 8 << 20;

bool is_short(const Loader& loader, Pace pace) {
  return pace.stretches && !loader.frames.beginning() &&
         loader.frames.decoded_size() <= most_bytes_at_once;
}

Analysis analyse_at_once(Loader& loader, const SurveyOptions& options) {
  Analysis analysis{loader.load_part()};
  analysis.diagnosis = options.diagnose(analysis.model);
  return analysis;
}

// Empty if the run or the part has more than so many calls.
std::optional<Analysis> try_at_once(Loader& loader, const SurveyOptions& options, uint64_t calls) {
  const uint64_t most = std::exchange(loader.options.most_calls, calls);
  std::optional<Analysis> analysis;
  try {
    analysis = analyse_at_once(loader, options);
  } catch (const TooLong&) {
  }
  loader.options.most_calls = most;
  return analysis;
}

// Appends checkpoints to a trace as they come, so far as they take little room beside it.
class CheckpointStore {
 public:
  explicit CheckpointStore(const trace::Frames& frames) : frames_(frames) {}

  void add(const trace::Checkpoint& checkpoint) {
    constexpr uint64_t least_ratio = 8;
    const std::lock_guard lock(mutex_);
    const uint64_t since =
        checkpoint.position.offset - std::min(offset_, checkpoint.position.offset);
    if (has_failed_ || since < least_ratio * latest_size_) return;
    const std::string frame = trace::frame_of(checkpoint);
    latest_size_ = frame.size();
    if (since < least_ratio * latest_size_) return;
    offset_ = checkpoint.position.offset;
    try {
      trace::append_frames(frames_.path(), frame);
    } catch (const std::system_error&) {  // the trace is whole without them
      has_failed_ = true;
    }
  }

 private:
  const trace::Frames& frames_;
  std::mutex mutex_;
  uint64_t offset_ = 0, latest_size_ = 0;
  bool has_failed_ = false;
};

Statistics statistics_of(const Tally& tally) {
  Statistics statistics{.overhead = tally.overhead};
  for (const auto& entry : tally.calls) statistics.calls.push_back(entry.second);
  for (const auto& [name, kernel] : tally.kernels) {
    if (!kernel.launches) continue;
    const KernelStatistics& row = statistics.kernels.emplace_back(kernel.statistics(name));
    statistics.launches += row.launches;
    statistics.timed_launches += row.timed_launches;
  }
  sort_statistics(statistics);
  return statistics;
}

Accounting accounting_of(const Model& model, const Tally& tally) {
  Accounting accounting{tally.parts.total(), tally.parts, tally.estimated,
                        tally.windows.overview.segments(tally.from)};
  accounting.fetches_data = std::ranges::any_of(tally.calls, [](const auto& entry) {
    const Action action = trace::action_of(entry.first);
    return action == Action::read || action == Action::map || action == Action::other_command;
  });
  std::vector<const PhaseTally*> phases;
  for (const auto& entry : tally.phases) phases.push_back(&entry.second);
  std::ranges::sort(phases, {}, &PhaseTally::order);
  for (const PhaseTally* it : phases) {
    accounting.phases.push_back(it->phase);
    accounting.phases.back().count = std::max<uint64_t>(it->phase.count, 1);
  }
  for (const Device& device : model.devices) {
    const auto found = tally.devices.find(model.number_of(device.object));
    if (found == tally.devices.end()) continue;
    DeviceUse& use = accounting.devices.emplace_back(found->second);
    use.device = device.object;
    use.idle = use.last - use.first - use.busy;
    for (Gap& gap : use.gaps) {
      gap.next = {};
      if (gap.next_site.index() >= model.sites.size()) gap.next_site = SiteId(0);
    }
  }
  return accounting;
}

// Those that are findings, now that they are whole.
std::vector<FindingTally> whole_findings(Tally& tally) {
  std::vector<FindingTally> kept;
  for (auto& [key, each] : tally.findings) {
    const Rule* rule = find_rule(key.first);
    if (!rule || each.finding.count < rule->min_count ||
        each.finding.cost < each.finding.least_cost)
      continue;
    each.finding.rule = rule->id;
    kept.push_back(std::move(each));
  }
  // Where findings rank alike, they come by family, and then in the order in which they happened.
  std::map<std::string_view, std::pair<size_t, size_t>> places;
  for (size_t family = 0; family < families().size(); family++)
    for (const Rule* rule : families()[family]->rules) places[rule->id] = {family, places.size()};
  std::ranges::stable_sort(kept, {}, [&](const FindingTally& it) {
    const auto [family, rule] = places.at(it.finding.rule);
    return std::tuple(-it.finding.cost, family, it.at, rule);
  });
  return kept;
}

Finding placed_in(const Model& model, const std::unordered_map<uint64_t, CallId>& calls,
                  const FindingTally& kept) {
  const auto call_of = [&](std::optional<uint64_t> record) {
    const auto found = record ? calls.find(*record) : calls.end();
    return found == calls.end() ? CallId() : found->second;
  };
  const auto command_of = [&](std::optional<uint64_t> record) {
    const CallId id = call_of(record);
    if (!id) return CommandId();
    const Call& call = model.calls[id];
    const bool made_event = call.object() && model.objects[call.object()].type == Type::event;
    return made_event ? model.command_of_event(call.object()) : call.command();
  };
  Finding finding = kept.finding;
  finding.call = call_of(kept.call);
  for (const PlacedOccurrence& each : kept.occurrences)
    if (call_of(each.call))
      finding.occurrences.push_back({call_of(each.call), command_of(each.command),
                                     command_of(each.other), each.cost, each.change});
  return finding;
}

// Empty if the run is checked, or has a single window.
std::optional<Analysis> try_in_windows(Loader& loader, const SurveyOptions& options) {
  const LoadOptions asked = loader.options;
  loader.options.call_details = 0;
  loader.options.captured_data = false;
  std::optional<Tally> total;
  try {
    Survey survey(loader, options);
    CheckpointStore store(loader.frames);
    if (asked.annotate)
      survey.on_new_checkpoint = [&](const trace::Checkpoint& it) { store.add(it); };
    Tally last = survey.advance();
    if (survey.total.windows.count) total.emplace(std::move(survey.total)).merge(std::move(last));
  } catch (const IsChecked&) {
  }
  loader.options = asked;
  if (!total) return std::nullopt;
  return analysis_of(loader, std::move(*total));
}

}  // namespace

Analysis analysis_of(Loader& loader, Tally tally) {
  if (!tally.ending) throw trace::Unreadable(loader.frames.path() + " has malformed checkpoints");
  Ending& ending = *tally.ending;
  std::vector<FindingTally> findings = whole_findings(tally);
  std::vector<const trace::Excerpt*> excerpts{&ending.excerpt};
  for (const FindingTally& each : findings)
    if (each.excerpt) excerpts.push_back(each.excerpt.get());
  ending.read.damage = tally.damage;
  ending.read.gaps = tally.gaps;
  std::unordered_map<uint64_t, CallId> calls;
  Analysis analysis{loader.load(
      {.past = trace::Excerpt::joined(excerpts)},
      {.end = ending.end, .from = tally.from, .until = ending.until, .is_cut = ending.is_cut},
      ending.read, [&](uint64_t record, CallId id) { calls[record] = id; })};
  analysis.ending = std::move(ending.excerpt);

  Diagnosis& diagnosis = analysis.diagnosis;
  diagnosis = {statistics_of(tally), schedule_commands(analysis.model),
               accounting_of(analysis.model, tally)};
  diagnosis.windows = std::move(tally.windows);
  for (const FindingTally& each : findings) {
    Finding finding = placed_in(analysis.model, calls, each);
    finding.key.cause = &each - findings.data();  // so that it can be found again, once ranked
    if (const Rule& rule = rule_of(finding);
        !rule.weigh || rule.weigh(finding, diagnosis.accounting))
      diagnosis.findings.push_back(std::move(finding));
  }
  conclude(diagnosis);
  for (const Finding& finding : diagnosis.findings)
    analysis.findings.push_back(std::move(findings[finding.key.cause]));
  return analysis;
}

Analysis analyse(Loader& loader, const SurveyOptions& options) {
  const Pace pace = options.pace;
  if (is_short(loader, pace)) return analyse_at_once(loader, options);
  const bool is_part = loader.options.from > Time() || loader.options.until < Time::max();
  // A trace may be large for its data alone.
  const bool may_have_few_calls = loader.frames.checkpoints().empty() && !loader.frames.beginning();
  if (pace.stretches && (is_part || may_have_few_calls))
    if (auto analysis =
            try_at_once(loader, options, is_part ? most_calls_of_a_part_at_once : pace.records / 4))
      return std::move(*analysis);
  if (auto analysis = try_in_windows(loader, options)) return std::move(*analysis);
  return analyse_at_once(loader, options);
}

void add_checkpoints(Loader& loader) {
  if (is_short(loader, Pace::usual())) return;
  CheckpointStore store(loader.frames);
  std::optional<trace::Checkpoint> next = loader.frames.checkpoint_before(INT64_MAX);
  while (next) {
    const trace::Checkpoint start = *std::exchange(next, {});
    const Window window(loader, start, Pace::usual(), [&](trace::Checkpoint it, bool is_stored) {
      if (!is_stored) store.add(it);
      next = std::move(it);
    });
    loader.show_progress(window.read.intact_end);
  }
}

Model load_end(Loader& loader) {
  if (is_short(loader, Pace::usual())) return loader.load_part();
  for (trace::Checkpoint next = loader.frames.checkpoint_before(INT64_MAX);;) {
    const trace::Checkpoint start = std::exchange(next, {});
    Window window(loader, start, Pace::usual(),
                  [&](trace::Checkpoint it, bool /*is_stored*/) { next = std::move(it); });
    if (!window.is_last) continue;
    window.model.run.is_window = false;
    return std::move(window.model);
  }
}

Model load_around(Loader& loader, const Analysis& analysis, size_t finding) {
  const FindingTally& kept = analysis.findings.at(finding);
  if (kept.at < loader.kept_from() && kept.excerpt) {
    // The ending has the facts, sites and code. Its calls come later, and stay out.
    const trace::Excerpt* parts[] = {kept.excerpt.get(), nullptr};
    trace::Excerpt shared;
    uint64_t last = 0;
    kept.excerpt->for_each(
        [&](const trace::Record& record, trace::Remark) { last = record.number; });
    analysis.ending.for_each([&](const trace::Record& record, trace::Remark remark) {
      using trace::Kind;
      const bool describes_device =
          record.kind == Kind::property &&
          record[trace::property::type] <= static_cast<uint64_t>(Type::device);
      if (record.number < last &&
          (!record.stream || describes_device || record.kind == Kind::process ||
           (record.kind >= Kind::module && record.kind <= Kind::blob)))
        shared.add(record, remark);
    });
    parts[1] = &shared;
    return loader.load({.past = trace::Excerpt::joined(parts)},
                       {.from = kept.excerpt_from, .is_cut = true}, {});
  }
  loader.options.from = kept.lead_from;
  loader.options.until = kept.lead_until;
  return loader.load_part();
}

}  // namespace clwhy::diagnose
