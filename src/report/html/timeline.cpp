#include "report/html/timeline.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "opencl/names.hpp"
#include "report/export/labels.hpp"
#include "report/html/lanes.hpp"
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
                 const Detail& detail, Pack& pack)
      : model_(model), diagnosis_(diagnosis), detail_(detail), pack_(pack) {}

  void pack() {
    make_tracks();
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

  void make_tracks() {
    path_ = lanes_.track("Critical path", "");
    for (const model::Thread& thread : model_.threads)
      threads_.push_back(
          lanes_.track(thread_label(model_, model_.threads.id_of(thread)), thread.name));
    const std::vector<Counter> depths = queue_depths(model_, diagnosis_.schedule);
    for (const model::Queue& queue : model_.queues) {
      const Counter& depth = depths[queues_.size()];
      queues_.push_back(lanes_.track(queue_label(model_, queue), queue_note(model_, queue)));
      lanes_.counter(queues_.back(), depth, "commands");
    }
    lanes_.counter(lanes_.track("Device memory", ""), device_memory(model_), "bytes");
  }

  void pack_path() {
    PackedTable path = pack_.table(
        "path", "lane +begin duration name style +call +command track estimated merged");
    for (const diagnose::Segment& step : diagnosis_.accounting.path) {
      const auto queue = step.command ? queue_index(model_, step.command) : std::nullopt;
      const Lanes::Track track = queue         ? queues_[*queue]
                                 : step.thread ? threads_[step.thread.index()]
                                               : path_;
      path.add(lanes_.place(path_, Role::path, step.begin, step.end), step.begin,
               step.end - step.begin, pack_.string(diagnose::label_of(step.part)),
               pack_.string(diagnose::key_of(step.part)), step.call, step.command, track,
               step.estimated, step.merged);
    }
  }

  void pack_calls() {
    PackedTable calls =
        pack_.table("calls", "+id lane +begin duration name style site subject outcome");
    for (const model::CallId id : model_.calls.ids()) {
      const model::Call& call = model_.calls[id];
      const Lanes::Lane lane =
          lanes_.place(threads_[call.thread.index()], Role::call, call.begin, call.end);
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
                particulars_.subject(call), pack_.string(outcome));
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
          lanes_.place(threads_[mark.thread.index()], role, mark.begin, mark.end);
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
      const Lanes::Lane lane =
          lanes_.place(queues_[*queue_index(model_, id)], Role::run, span.begin, span.end);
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
          lanes_.place(queues_[*queue_index(model_, id)], Role::wait, times.queued, times.start));
    });
  }

  void pack_commands() {
    PackedTable commands =
        pack_.table("commands",
                    "+id +call name style lane waitLane timing +queued toSubmit +begin duration "
                    "work function +arguments +previous +completedBy bytes");
    PackedTable waits = pack_.table("waits", "+command +on");
    for (const model::CommandId id : model_.commands.ids()) {
      if (!detail_.keeps(id)) continue;
      const model::Command& command = model_.commands[id];
      const Life life = life_of(id);
      const Lanes::Span span = run_span(id, life);
      const model::Transfer* transfer = model_.transfer_of(id);
      commands.add(id, command.call, span.name, span.style, run_lanes_[id.index()],
                   wait_lanes_[id.index()], static_cast<int>(life.timing), life.times.queued,
                   life.times.submit - life.times.queued, span.begin, span.end - span.begin,
                   particulars_.work(id), particulars_.function(id), particulars_.arguments(id),
                   command.previous, command.completed_by, transfer ? transfer->bytes() : 0);
      for (const model::CommandId earlier : model_.wait_list(id)) waits.add(id, earlier);
    }
  }

  const model::Model& model_;
  const diagnose::Diagnosis& diagnosis_;
  const Detail& detail_;
  Pack& pack_;
  Lanes lanes_{pack_, detail_};
  Particulars particulars_{model_, pack_};
  Lanes::Track path_ = 0;
  std::vector<Lanes::Track> threads_, queues_;
  std::vector<int32_t> run_lanes_, wait_lanes_;  // by command; -1 for none
};

}  // namespace

void pack_timeline(const model::Model& model, const diagnose::Diagnosis& diagnosis,
                   const Detail& detail, Pack& pack) {
  TimelinePacker(model, diagnosis, detail, pack).pack();
}

}  // namespace clwhy::report
