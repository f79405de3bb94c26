#include <algorithm>
#include <unordered_map>

#include "diagnose/rules/wrong/conflict.hpp"
#include "diagnose/rules/wrong/wording.hpp"
#include "model/access_conflicts.hpp"

namespace clwhy::diagnose::wrong {

const Rule race{
    "race", "Two commands touch the same memory, one of them writing, and nothing orders them",
    "Commands on different queues, or on one out-of-order queue, may run in any order or at once. "
    "They are ordered only by wait lists, barriers, user events, callbacks, and waits that return "
    "before the later command is enqueued. A marker holds nothing back, a blocking call waits only "
    "for its own command and that command's prerequisites, and polling an event's status orders "
    "nothing. Many drivers run commands in order anyway, so a race can give right results for "
    "years "
    "and fail on the next device.\n\n"
    "A kernel is taken to write each argument that is not `const`, `__constant` or `read_only`, "
    "unless the buffer is CL_MEM_READ_ONLY. The trace cannot show which part of a buffer a kernel "
    "touches: where that matters, the finding is a warning. Sub-buffers make the parts explicit."};

namespace {

void describe_race(Inquiry& inquiry, Finding& finding, const Conflict& conflict) {
  const Model& model = inquiry.model;
  const Conflict::Side &a = conflict.earlier, &b = conflict.later;
  finding.headline = text::capitalized(
      fmt::format("{} races with {} on {}", describe_command(model, b.command),
                  describe_command(model, a.command), name_object(model, b.access.memory)));
  finding.explanation = text::capitalized(describe_object(model, b.access.memory));
  if (a.access.memory != b.access.memory) {
    finding.explanation += fmt::format(
        " shares {} with {}", text::bytes(conflict.overlap_end() - conflict.overlap_begin()),
        describe_object(model, a.access.memory));
  }
  finding.explanation +=
      fmt::format(": {}, and {}.", describe_side(inquiry, a), describe_side(inquiry, b));
  finding.remedy = ordering_remedy(model, conflict);
  const auto declared = [](const Conflict::Side& side) {
    return side.access.argument >= 0 && side.access.writes();
  };
  if ((declared(a) || !a.access.writes()) && (declared(b) || !b.access.writes()))
    finding.remedy += " If a kernel only reads the argument, declare it `const`.";
}

// Commands of a single in-order queue cannot race, which spares most programs the search.
bool has_concurrent_commands(const Model& model) {
  std::vector<bool> started(model.processes.size());
  for (const Command& command : model.commands) {
    if (!command.queue || command.kind == CommandKind::rejected) continue;
    if (model.queue(command.queue).out_of_order) return true;
    if (command.previous) continue;
    const size_t process = model.threads[model.calls[command.call].thread].process.index();
    if (started[process]) return true;
    started[process] = true;
  }
  return false;
}

class RaceReporter {
 public:
  explicit RaceReporter(Inquiry& inquiry) : inquiry_(inquiry), model_(inquiry.model) {}

  void add(AccessRef earlier, AccessRef later) {
    const CallId call = model_.commands[later.command].call;
    const uint64_t earlier_place = place_of(model_.commands[earlier.command].call);
    Pair& pair = pairs_[earlier_place << 32 | place_of(call)];
    // A flood of conflicts between two places is sampled: it has nothing new to say.
    if (++pair.seen > fully_judged && pair.seen % 64) {
      sampled_ = true;
      return;
    }
    if (pair.counted == later.command && pair.doubt <= Doubt::declared_write) return;
    const Conflict conflict{side_of(earlier), side_of(later)};
    const Doubt doubt = judge(inquiry_, conflict);
    if (doubt == Doubt::harmless || (pair.counted == later.command && pair.doubt <= doubt)) return;
    if (pair.counted == later.command && doubt > Doubt::declared_write) return;
    if (!pair.counted && reported_pairs_++ >= most_pairs) {
      sampled_ = true;
      return;
    }
    pair.counted = later.command;
    pair.doubt = doubt;
    const auto describe = [&inquiry = inquiry_, conflict, doubt](Finding& finding,
                                                                 const Occurrence&) {
      (conflict.in_host_memory() ? describe_host_memory_race : describe_race)(inquiry, finding,
                                                                              conflict);
      finish_conflict(inquiry, finding, conflict, doubt);
    };
    inquiry_.folder.add(conflict.in_host_memory() ? host_memory_race : race,
                        {call, later.command, earlier.command}, describe,
                        earlier_place << 2 | (doubt > Doubt::declared_write) << 1);
  }

  bool left_some_out() const { return sampled_ && reported_pairs_; }

 private:
  static constexpr uint64_t fully_judged = 200'000, most_pairs = 1000;
  struct Pair {
    uint64_t seen = 0;
    CommandId counted;  // the latest command that counted as an occurrence
    Doubt doubt{};
  };

  uint64_t place_of(CallId call) const {
    return model_.sites[model_.calls[call].site].place.index();
  }

  Conflict::Side side_of(AccessRef ref) {
    list_accesses(model_, inquiry_.declarations, ref.command, accesses_);
    return {ref.command, accesses_[ref.slot]};
  }

  Inquiry& inquiry_;
  const Model& model_;
  std::unordered_map<uint64_t, Pair> pairs_;  // by the two places
  std::vector<Access> accesses_;
  uint64_t reported_pairs_ = 0;
  bool sampled_ = false;
};

Finding search_was_cut_short() {
  Finding finding{race.id, Severity::note, Confidence::possible};
  finding.headline = "The search for races left out some pairs of commands";
  finding.explanation =
      "Too many unordered commands use the same memory to compare them all. The races reported "
      "are real, but their counts are lower bounds, and there may be others.";
  finding.remedy = "record a shorter run for a full search.";
  finding.evidence = {{"cause", std::string("search-bounded")}};
  return finding;
}

}  // namespace

void find_races(Inquiry& inquiry) {
  if (!has_concurrent_commands(inquiry.model)) return;
  RaceReporter reporter(inquiry);
  const bool exhaustive =
      find_conflicts(inquiry.model, inquiry.order(), inquiry.declarations,
                     [&](AccessRef earlier, AccessRef later) { reporter.add(earlier, later); });
  if (!exhaustive || reporter.left_some_out()) inquiry.findings.push_back(search_was_cut_short());
}

}  // namespace clwhy::diagnose::wrong
