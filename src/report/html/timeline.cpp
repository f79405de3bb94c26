#include "report/html/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "opencl/names.hpp"
#include "report/export/labels.hpp"
#include "report/html/lanes.hpp"
#include "report/html/owners.hpp"
#include "report/html/particulars.hpp"

namespace clwhy::report {
namespace {

// Styles are named in viewer/src/theme.ts.
std::string_view call_style(const model::Model& model, const model::Call& call) {
  using model::Action;
  if (call.status || !call.returned) return "failed";
  if (call.command()) return model.commands[call.command()].blocking ? "wait" : "enqueue";
  if (call.action() == Action::wait) return "wait";
  if (call.action() == Action::build) return "build";
  return "call";
}

std::string_view command_style(model::CommandKind kind) {
  if (kind == model::CommandKind::launch) return "kernels";
  return has_transfer(kind) || kind == model::CommandKind::migrate ? "transfers" : "call";
}

class TimelinePacker {
 public:
  TimelinePacker(const model::Model& model, const diagnose::Diagnosis& diagnosis,
                 const Detail& detail, Source source, Pack& pack)
      : model_(model),
        diagnosis_(diagnosis),
        detail_(detail),
        pack_(pack),
        particulars_(model, source, pack) {}

  void pack() {
    pack_path();
    pack_calls();
    pack_marks(model_.ranges, Role::range, "range", [](const auto& range) { return range.name; });
    pack_marks(model_.callbacks, Role::callback, "host", [](const auto& callback) {
      return fmt::format("callback of {}", trace::name_of(callback.registered_with));
    });
    pack_marks(model_.own_work, Role::recorder, "recorder",
               [](const auto& work) { return "clwhy: " + work.what; });
    place_commands();
    pack_commands();
    lanes_.finish();
  }

 private:
  using Role = Lanes::Role;
  // viewer/src/data/run.ts has the same list.
  enum class Timing : uint8_t { none, unfinished, estimated, run_only, stages };
  struct Life {
    Timing timing = Timing::none;
    model::Times times{};
  };

  const Owner& thread_of(model::ThreadId id) const { return owners_.threads[id.index()]; }
  Owner queue_of(model::CommandId id) const {
    const auto queue = id ? queue_index(model_, id) : std::nullopt;
    return queue ? owners_.queues[*queue] : Owner();
  }

  void pack_path() {
    PackedTable path = pack_.table(viewer::tables::path);
    if (model_.checks.asked) return;  // it would lead through the checks
    for (const diagnose::Segment& step : diagnosis_.accounting.path) {
      Owner owner = queue_of(step.command);
      if (!owner.track && step.thread) owner = thread_of(step.thread);
      path.add(lanes_.place(path_, Role::path, step.begin, step.end), step.begin,
               step.end - step.begin, pack_.string(diagnose::label_of(step.part)),
               pack_.string(diagnose::key_of(step.part)), step.call, step.command, owner.track,
               owner.name, step.estimated, step.merged);
    }
  }

  void pack_calls() {
    PackedTable calls = pack_.table(viewer::tables::calls);
    for (const model::CallId id : model_.calls.ids()) {
      const model::Call& call = model_.calls[id];
      const Lanes::Lane lane =
          lanes_.place(thread_of(call.thread).track, Role::call, call.begin, call.end);
      const Lanes::Span span{call.begin, call.end, pack_.string(call.name()),
                             pack_.string(call_style(model_, call))};
      if (!detail_.keeps(id)) {
        lanes_.merge(lane, span);
        continue;
      }
      lanes_.pass(lane);
      const std::string outcome = !call.returned ? "never returned"
                                  : call.status  ? opencl::error_name(call.status)
                                                 : "";
      calls.add(id, lane, call.begin, call.duration(), span.name, span.style, call.site,
                particulars_.subject(call), pack_.string(outcome), thread_of(call.thread).name);
      particulars_.add_notes(id);
    }
  }

  template <class Mark, class Name>
  void pack_marks(std::vector<Mark> marks, Role role, std::string_view style, Name name_of) {
    std::sort(marks.begin(), marks.end(), [](const Mark& a, const Mark& b) {
      return std::tie(a.begin, b.end) < std::tie(b.begin, a.end);  // the outer one first
    });
    for (const Mark& mark : marks) {
      const Lanes::Lane lane =
          lanes_.place(thread_of(mark.thread).track, role, mark.begin, mark.end);
      const Lanes::Span span{mark.begin, mark.end, pack_.string(name_of(mark)),
                             pack_.string(style)};
      if (detail_.keeps(mark.begin, mark.end))
        lanes_.mark(lane, span);
      else
        lanes_.merge(lane, span);
    }
  }

  Life life_of(model::CommandId id) const {
    if (!queue_index(model_, id)) return {};
    const model::Time enqueued = model_.call_of(id).begin;
    if (const auto times = model_.times(id); times && diagnosis_.schedule.measured(id))
      return {times->stages_known ? Timing::stages : Timing::run_only, *times};
    if (!seen_to_finish(model_, id))
      return {Timing::unfinished, {enqueued, enqueued, model_.run.end, model_.run.end}};
    const auto& span = diagnosis_.schedule[id];
    return {Timing::estimated, {enqueued, enqueued, span.start, span.end}};
  }

  Lanes::Span run_span(model::CommandId id, const Life& life) {
    return {life.times.start, life.times.end, pack_.string(command_label(model_, id)),
            pack_.string(command_style(model_.commands[id].kind))};
  }

  void place_commands() {
    run_lanes_.assign(model_.commands.size(), -1);
    wait_lanes_ = run_lanes_;
    const auto start_of = [this](model::CommandId id) {
      const Life life = life_of(id);
      return life.timing > Timing::unfinished ? std::optional(life.times.start) : std::nullopt;
    };
    for_each_command_by(model_, start_of, [this](model::CommandId id) {
      const Lanes::Span span = run_span(id, life_of(id));
      const Lanes::Lane lane = lanes_.place(queue_of(id).track, Role::run, span.begin, span.end);
      run_lanes_[id.index()] = static_cast<int32_t>(lane);
      if (detail_.keeps(id))
        lanes_.pass(lane);
      else
        lanes_.merge(lane, span);
    });
    const auto queued_of = [this](model::CommandId id) -> std::optional<model::Time> {
      if (!detail_.keeps(id)) return std::nullopt;
      return life_of(id).times.queued;
    };
    for_each_command_by(model_, queued_of, [this](model::CommandId id) {
      const model::Times times = life_of(id).times;
      wait_lanes_[id.index()] = static_cast<int32_t>(
          lanes_.place(queue_of(id).track, Role::wait, times.queued, times.start));
    });
  }

  void pack_commands() {
    PackedTable commands = pack_.table(viewer::tables::commands);
    PackedTable waits = pack_.table(viewer::tables::waits);
    for (const model::CommandId id : model_.commands.ids()) {
      if (!detail_.keeps(id)) continue;
      const model::Command& command = model_.commands[id];
      const Life life = life_of(id);
      const Lanes::Span span = run_span(id, life);
      const auto transfer = model_.transfer_of(id);
      commands.add(id, command.call, span.name, span.style, run_lanes_[id.index()],
                   wait_lanes_[id.index()], static_cast<int>(life.timing), life.times.queued,
                   life.times.submit - life.times.queued, span.begin, span.end - span.begin,
                   particulars_.work(id), particulars_.function(id), particulars_.arguments(id),
                   command.previous, command.completed_by, transfer ? transfer->bytes() : 0,
                   queue_of(id).name);
      for (const model::CommandId earlier : model_.wait_list(id)) waits.add(id, earlier);
    }
  }

  const model::Model& model_;
  const diagnose::Diagnosis& diagnosis_;
  const Detail& detail_;
  Pack& pack_;
  Lanes lanes_{pack_, detail_};
  Particulars particulars_;
  Lanes::Track path_ = lanes_.track("Critical path", "");
  Owners owners_ = make_owners(model_, diagnosis_, pack_, lanes_);
  std::vector<int32_t> run_lanes_, wait_lanes_;  // by command; -1 for none
};

}  // namespace

void pack_timeline(const model::Model& model, const diagnose::Diagnosis& diagnosis,
                   const Detail& detail, Source source, Pack& pack) {
  TimelinePacker(model, diagnosis, detail, source, pack).pack();
}

}  // namespace clwhy::report
