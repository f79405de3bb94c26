#include "report/export/perfetto.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "opencl/names.hpp"
#include "report/export/labels.hpp"
#include "report/export/perfetto_stream.hpp"
#include "report/export/tracks.hpp"

namespace clwhy::report {
namespace {

// Slices that may overlap, on as many tracks of one name as that takes.
class SliceStack {
 public:
  SliceStack(PerfettoStream& stream, std::string name, PerfettoStream::Track parent = 0,
             uint32_t limit = UINT32_MAX)
      : stream_(stream), name_(std::move(name)), parent_(parent), packer_(limit) {}

  void start_on(PerfettoStream::Track track) { tracks_ = {track}; }
  // In order of beginning. Past the limit, a slice is left out.
  void add(const PerfettoStream::Event& event) {
    if (stream_.is_before_the_part(event.end)) return;
    const model::Time begin = std::max(event.begin, model::Time{});
    const auto place = packer_.place(begin, begin + (event.end - event.begin));
    if (!place.fits) return;
    if (place.lane == tracks_.size()) tracks_.push_back(stream_.track(name_, parent_));
    stream_.slice(tracks_[place.lane], event);
  }

 private:
  PerfettoStream& stream_;
  std::string name_;
  PerfettoStream::Track parent_;
  LanePacker packer_;
  std::vector<PerfettoStream::Track> tracks_;
};

class PerfettoExport {
 public:
  PerfettoExport(const model::Model& model, const diagnose::Diagnosis& diagnosis, OutputFile& file)
      : model_(model), diagnosis_(diagnosis), stream_(file) {
    stream_.from = model.run.from;
  }

  void write() {
    describe_tracks();
    write_calls();
    write_marks("range", "Ranges", model_.ranges, [](const auto& range) { return range.name; });
    write_marks("recorder", "clwhy", model_.own_work, [](const auto& work) { return work.what; });
    write_marks("callback", "Callbacks", model_.callbacks,
                [](const auto&) { return std::string("callback"); });
    write_commands();
    write_stages();
    write_counters();
    write_critical_path();
    write_findings();
    stream_.finish();
  }

 private:
  using Event = PerfettoStream::Event;
  using Track = PerfettoStream::Track;
  static constexpr uint32_t deepest_stages = 16;

  template <class T>
  static int64_t number(model::Id<T> id) {
    return int64_t{id.index()} + 1;
  }
  const model::Frame* site(model::CallId call) const {
    return call ? &model_.sites[model_.calls[call].site].shown : nullptr;
  }
  bool has_slice(model::CommandId id) const {
    return queue_index(model_, id) && diagnosis_.schedule.measured(id);
  }

  void describe_tracks() {
    for (const model::Process& process : model_.processes)
      stream_.process(process, static_cast<int32_t>(process.pid));
    for (const model::Thread& thread : model_.threads) {
      const uint64_t pid = thread.process ? model_.processes[thread.process].pid : thread.tid;
      threads_.push_back(
          stream_.thread(static_cast<int32_t>(pid), static_cast<int64_t>(thread.tid), thread.name));
    }
    for (const model::Queue& queue : model_.queues)
      queues_.push_back(stream_.track(
          fmt::format("{} ({})", queue_label(model_, queue), queue_note(model_, queue))));
  }

  std::vector<SliceStack> stacks(const std::vector<Track>& parents, const char* name,
                                 uint32_t limit = UINT32_MAX) {
    std::vector<SliceStack> made;
    made.reserve(parents.size());
    for (const Track parent : parents) made.emplace_back(stream_, name, parent, limit);
    return made;
  }

  void write_calls() {
    std::vector<SliceStack> lanes = stacks(threads_, "Nested calls");
    for (size_t i = 0; i < lanes.size(); i++) lanes[i].start_on(threads_[i]);
    for (const model::CallId id : model_.calls.ids()) {
      const model::Call& call = model_.calls[id];
      Event event{"call", call.name(), call.begin, call.end, site(id), {{"call", number(id)}}};
      const std::string error = call.status ? opencl::error_name(call.status) : "";
      if (call.status) event.arguments.emplace_back("error", error);
      if (!call.returned) event.arguments.emplace_back("returned", int64_t{0});
      if (const model::CommandId command = call.command()) {
        if (model_.function_of(command))
          event.arguments.emplace_back("kernel", command_label(model_, command));
        if (has_slice(command)) event.flows_out.push_back(number(command));
      }
      lanes[call.thread.index()].add(event);
    }
  }

  template <class Mark, class Name>
  void write_marks(const char* category, const char* track, std::vector<Mark> marks, Name name_of) {
    std::stable_sort(marks.begin(), marks.end(),
                     [](const Mark& a, const Mark& b) { return a.begin < b.begin; });
    std::vector<SliceStack> lanes = stacks(threads_, track);
    for (const Mark& mark : marks)
      lanes[mark.thread.index()].add({category, name_of(mark), mark.begin, mark.end});
  }

  // A flow for each entry of a wait list; its id holds both ends.
  std::vector<uint64_t> wait_flows(model::CommandId id) const {
    std::vector<uint64_t> flows;
    for (const model::CommandId earlier : model_.wait_list(id))
      if (has_slice(earlier)) flows.push_back(number(earlier) << 32 | number(id));
    std::sort(flows.begin(), flows.end());
    flows.erase(std::unique(flows.begin(), flows.end()), flows.end());
    return flows;
  }

  void write_commands() {
    std::vector<uint64_t> flows;
    for (const model::CommandId id : model_.commands.ids())
      if (!model_.wait_list(id).empty() && has_slice(id))
        for (const uint64_t flow : wait_flows(id)) flows.push_back(flow);
    std::sort(flows.begin(), flows.end());

    std::vector<SliceStack> lanes = stacks(queues_, "Running");
    for_each_command_by(model_, stamp_of(&model::Times::start), [&](model::CommandId id) {
      std::string size;
      Event event = command_event(id, size);
      event.flows_in = wait_flows(id);
      event.flows_in.push_back(number(id));
      event.flows_out.assign(std::lower_bound(flows.begin(), flows.end(), number(id) << 32),
                             std::lower_bound(flows.begin(), flows.end(), (number(id) + 1) << 32));
      lanes[*queue_index(model_, id)].add(event);
    });
  }

  // The event refers to `size`.
  Event command_event(model::CommandId id, std::string& size) const {
    const model::Command& command = model_.commands[id];
    const model::Times times = *model_.times(id);
    Event event{command.is_launch ? "kernel" : "command",
                command_label(model_, id),
                times.start,
                times.end,
                site(command.call),
                {{"command", number(id)}}};
    if (times.stages_known) {
      event.arguments.emplace_back("queued_to_submit_ns", (times.submit - times.queued).count());
      event.arguments.emplace_back("submit_to_start_ns", (times.start - times.submit).count());
    }
    if (const auto transfer = model_.transfer_of(id))
      event.arguments.emplace_back("bytes", static_cast<int64_t>(transfer->bytes()));
    if (command.shape())
      event.arguments.emplace_back("work_size",
                                   size = opencl::to_string(model_.shapes[command.shape()].size));
    return event;
  }

  std::function<std::optional<model::Time>(model::CommandId)> stamp_of(
      model::Time model::Times::*stamp) const {
    return [this, stamp](model::CommandId id) {
      return has_slice(id) ? std::optional((*model_.times(id)).*stamp) : std::nullopt;
    };
  }

  void write_stages() {
    write_stage("queued", "Queued", &model::Times::queued, &model::Times::submit);
    write_stage("submitted", "Submitted", &model::Times::submit, &model::Times::start);
  }

  void write_stage(const char* category, const char* track, model::Time model::Times::*from,
                   model::Time model::Times::*to) {
    std::vector<SliceStack> lanes = stacks(queues_, track, deepest_stages);
    for_each_command_by(model_, stamp_of(from), [&](model::CommandId id) {
      const model::Times times = *model_.times(id);
      if (!times.stages_known || times.*from == times.*to) return;
      // Named apart from the run, so that a sum by a kernel's name is its time on the device.
      const std::string name = fmt::format("{} ({})", command_label(model_, id), category);
      lanes[*queue_index(model_, id)].add(
          {category, name, times.*from, times.*to, nullptr, {{"command", number(id)}}});
    });
  }

  void write_counter(const Counter& counter, std::string name, PerfettoStream::Unit unit,
                     Track parent) {
    if (counter.steps.empty()) return;
    const Track track =
        stream_.counter(counter.estimated ? name += " (estimated)" : name, unit, parent);
    for (const Counter::Step& step : counter.steps)
      if (&step == &counter.steps.back() || !stream_.is_before_the_part((&step + 1)->time))
        stream_.value(track, stream_.is_before_the_part(step.time) ? model_.run.from : step.time,
                      step.value);
  }

  void write_counters() {
    const std::vector<Counter> depths = queue_depths(model_, diagnosis_.schedule);
    for (size_t i = 0; i < depths.size(); i++)
      write_counter(depths[i], "Queue depth", PerfettoStream::Unit::count, queues_[i]);
    write_counter(device_memory(model_), "Device memory", PerfettoStream::Unit::bytes, 0);
  }

  void write_critical_path() {
    SliceStack path(stream_, "Critical path");
    for (const diagnose::Segment& segment : diagnosis_.accounting.path) {
      Event event{"critical_path", diagnose::label_of(segment.part), segment.begin, segment.end};
      if (segment.call) event.arguments.emplace_back("call", number(segment.call));
      if (segment.command) event.arguments.emplace_back("command", number(segment.command));
      if (segment.estimated) event.arguments.emplace_back("estimated", int64_t{1});
      if (segment.merged) event.arguments.emplace_back("merged", int64_t{1});
      path.add(event);
    }
  }

  void write_findings() {
    const Track track = diagnosis_.findings.empty() ? 0 : stream_.track("Findings");
    int64_t count = 0;
    for (const diagnose::Finding& finding : diagnosis_.findings) {
      const model::Time time = finding.call ? model_.calls[finding.call].begin : model_.run.from;
      stream_.instant(track, {"finding",
                              finding.rule,
                              time,
                              time,
                              site(finding.call),
                              {{"finding", ++count},
                               {"severity", diagnose::name_of(finding.severity)},
                               {"headline", finding.headline},
                               {"explanation", finding.explanation},
                               {"remedy", finding.remedy},
                               {"count", static_cast<int64_t>(finding.count)},
                               {"cost_ns", finding.cost.count()}}});
    }
  }

  const model::Model& model_;
  const diagnose::Diagnosis& diagnosis_;
  PerfettoStream stream_;
  std::vector<Track> threads_, queues_;
};

}  // namespace

void write_perfetto(const model::Model& model, const diagnose::Diagnosis& diagnosis,
                    OutputFile& file) {
  PerfettoExport(model, diagnosis, file).write();
}

}  // namespace clwhy::report
