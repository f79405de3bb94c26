#include <algorithm>
#include <unordered_map>

#include "diagnose/rules/wrong/conflict.hpp"
#include "diagnose/rules/wrong/wording.hpp"
#include "model/access_conflicts.hpp"

namespace clwhy::diagnose::wrong {

const Rule race{
    .id = "race",
    .symptom = "Two commands touch the same memory, one of them writing, and nothing orders them",
    .background =
        "Commands on different queues, or on one out-of-order queue, may run in any order or at "
        "once. Many drivers run them in order anyway, so a race can give right results for years "
        "and fail on the next device. It is reported even if this run came out right.\n\n"
        "Wait lists, barriers, user events and callbacks order commands, and so does a wait that "
        "returns before the later one is enqueued. A marker holds nothing back. A blocking call "
        "waits only for its own command and that command's prerequisites. Polling an event's "
        "status orders nothing.",
    .fix =
        "Put the first command's event in the wait list of the second, or enqueue a barrier "
        "between them. If they really use different parts of a buffer, pass sub-buffers.",
    .limits =
        "A kernel is taken to touch the whole of each buffer that its source uses. Where that "
        "matters, the finding is only `possible`. Command buffers, native kernels, pipes, SVM with "
        "atomics, buffers made over SVM and memory reached through stored pointers are left out. A "
        "command behind a semaphore or another API's event counts as ordered. Among very many "
        "unordered commands the search skips pairs, and a note says so.",
    .evidence =
        "`cause` is `search-bounded` for that note, and `overlapping-maps` for two maps for "
        "writing that overlap.",
    .example = "example-mistakes race",
    .remedy = Remedy::order_commands,
    .relation = Relation::races};

namespace {

void describe_race(Inquiry& inquiry, Finding& finding, const Conflict& conflict) {
  const Model& model = inquiry.model;
  const Conflict::Side &a = conflict.earlier, &b = conflict.later;
  const std::string first = describe_command(model, a.command),
                    second = describe_command(model, b.command);
  const bool twins = first == second && model.function_of(a.command);
  finding.headline = text::capitalized(fmt::format(
      "{} {} with {}", second, finding.confidence == Confidence::possible ? "may race" : "races",
      twins ? "an earlier launch of itself" : first));
  if (a.access.argument >= 0 && b.access.argument >= 0)
    finding.headline += " on " + name_object(model, b.access.memory);
  finding.explanation = text::capitalized(describe_object(model, b.access.memory));
  if (a.access.memory != b.access.memory) {
    finding.explanation += fmt::format(
        " shares {} with {}", text::bytes(conflict.overlap_end() - conflict.overlap_begin()),
        describe_object(model, a.access.memory));
  }
  finding.explanation +=
      fmt::format(": {}, and {}.", describe_side(inquiry, a), describe_side(inquiry, b));
  finding.remedy = ordering_remedy(model, conflict);
}

bool directly_follows(const Model& model, CommandId later, CommandId earlier) {
  const Command& command = model.commands[later];
  if (command.previous == earlier || std::ranges::count(model.wait_list(later), earlier))
    return true;
  const CallId seen = model.commands[earlier].completed_by;
  return seen < command.call && model.calls[seen].action() != Action::query &&
         model.calls[seen].end < model.calls[command.call].begin;
}

// Most programs order each command after the one before, which spares them the search.
bool has_concurrent_commands(const Model& model) {
  std::vector<CommandId> latest(model.processes.size());
  for (const CommandId id : model.commands.ids()) {
    const Command& command = model.commands[id];
    if (!command.queue || command.kind == CommandKind::rejected || command.is_detached) continue;
    CommandId& before =
        latest[latest.size() == 1 ? 0 : model.threads[model.call_of(id).thread].process.index()];
    if (before && !directly_follows(model, id, before)) return true;
    before = id;
  }
  return false;
}

class RaceReporter {
 public:
  explicit RaceReporter(Inquiry& inquiry) : inquiry_(inquiry), model_(inquiry.model) {}

  // Conflicts come in order of the later command.
  void add(AccessRef earlier, AccessRef later) {
    if (!model_.covers(later.command)) return;
    if (!pending_.empty() && pending_[0].conflict.later.command != later.command) flush();
    const uint64_t places = place_of(earlier.command) << 32 | place_of(later.command);
    if (!latest_ || latest_->first != places) latest_ = &*pairs_.try_emplace(places).first;
    Pair& pair = latest_->second;
    // A flood of conflicts between two places is sampled: it has nothing new to say.
    if (++pair.seen > (model_.run.is_window ? fully_judged / 32 : fully_judged) &&
        pair.seen % sampling_step) {
      sampled_ = true;
      return;
    }
    const Conflict conflict{side_of(earlier), side_of(later)};
    const Doubt doubt = judge(inquiry_, conflict);
    if (doubt != Doubt::harmless) pending_.push_back({conflict, doubt, &pair});
  }

  // Reports the conflicts of one command, except those that the event for another would end too.
  void flush() {
    constexpr size_t most_compared = 4;
    std::stable_sort(pending_.begin(), pending_.end(), [](const Judged& a, const Judged& b) {
      return std::tuple(!is_error(a.doubt), b.conflict.earlier.command, a.doubt) <
             std::tuple(!is_error(b.doubt), a.conflict.earlier.command, b.doubt);
    });
    std::vector<CommandId> named;
    for (const Judged& one : pending_) {
      const CommandId earlier = one.conflict.earlier.command;
      const auto ends_it = [&](CommandId other) {
        return other == earlier || inquiry_.order().before(earlier, other);
      };
      if (one.pair->counted == one.conflict.later.command || std::ranges::any_of(named, ends_it))
        continue;
      if (named.size() < most_compared) named.push_back(earlier);
      report(one);
    }
    pending_.clear();
  }

  bool reported_any() const { return reported_pairs_; }
  bool left_some_out() const { return sampled_ && reported_any(); }

 private:
  static constexpr uint64_t fully_judged = 100'000, sampling_step = 64, most_pairs = 200;
  struct Pair {
    uint64_t seen = 0;
    CommandId counted;  // the latest command that counted as an occurrence
  };
  struct Judged {
    Conflict conflict;
    Doubt doubt;
    Pair* pair;
  };

  void report(const Judged& one) {
    if (!one.pair->counted && reported_pairs_++ >= most_pairs) {
      sampled_ = true;
      return;
    }
    const CommandId earlier = one.conflict.earlier.command, later = one.conflict.later.command;
    one.pair->counted = later;
    const bool in_host_memory = one.conflict.in_host_memory();
    const auto describe = [&inquiry = inquiry_, one, in_host_memory](Finding& finding,
                                                                     const Occurrence&) {
      weigh_conflict(finding, one.doubt);
      (in_host_memory ? describe_host_memory_race : describe_race)(inquiry, finding, one.conflict);
      finish_conflict(inquiry, finding, one.conflict, one.doubt);
    };
    inquiry_.groups.add(in_host_memory ? host_memory_race : race,
                        {model_.commands[later].call, later, earlier}, describe,
                        place_of(earlier) << 2 | (is_error(one.doubt) ? 0 : 2));
  }

  uint64_t place_of(CommandId command) const {
    return model_.sites[model_.call_of(command).site].place.index();
  }

  Conflict::Side side_of(AccessRef ref) {
    list_accesses(model_, ref.command, accesses_);
    return {ref.command, accesses_[ref.slot]};
  }

  Inquiry& inquiry_;
  const Model& model_;
  std::unordered_map<uint64_t, Pair> pairs_;  // by the two places
  std::pair<const uint64_t, Pair>* latest_ = nullptr;
  std::vector<Judged> pending_;
  std::vector<Access> accesses_;
  uint64_t reported_pairs_ = 0;
  bool sampled_ = false;
};

Finding search_was_cut_short(bool found_any) {
  Finding finding{race.id, Severity::note, Confidence::possible};
  finding.headline = "The search for races left out some pairs of commands";
  finding.explanation = "Too many unordered commands use the same memory to compare them all. ";
  finding.explanation += found_any
                             ? "The counts of races are lower bounds, and there may be others."
                             : "Those that were compared have no race.";
  finding.minor = !found_any;
  finding.remedy = "record a shorter run for a full search.";
  finding.evidence = {{"cause", std::string("search-bounded")}};
  return finding;
}

}  // namespace

void find_races(Inquiry& inquiry) {
  if (!has_concurrent_commands(inquiry.model)) return;
  RaceReporter reporter(inquiry);
  const bool exhaustive =
      find_conflicts(inquiry.model, inquiry.order(),
                     [&](AccessRef earlier, AccessRef later) { reporter.add(earlier, later); });
  reporter.flush();
  if (!exhaustive || reporter.left_some_out())
    inquiry.findings.push_back(search_was_cut_short(reporter.reported_any()));
}

}  // namespace clwhy::diagnose::wrong
