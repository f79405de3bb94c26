#include "model/load.hpp"

#include <algorithm>

#include "model/build/builder.hpp"
#include "model/kernels.hpp"
#include "model/limits.hpp"
#include "trace/writer.hpp"

namespace clwhy::model {
namespace {

// QUEUED is stamped inside the enqueue call, and END before the wait that saw it returns.
ClockBound bound_of(const Model& model, const Command& command) {
  const Stamps& stamps = model.stamps[command.stamps];
  const Call& call = model.calls[command.call];
  const bool has_queued = stamps.queued && stamps.queued <= stamps.start;
  Time seen = command.completed_by ? model.calls[command.completed_by].end : model.run.end;
  const Evidence* evidence =
      call.duration() >= Model::slow_call ? model.evidence_of(command.call) : nullptr;
  if (evidence && evidence->own_status == 0) seen = call.end;
  const uint64_t stamp = has_queued ? stamps.queued : stamps.start;
  const Time by_end = seen - Duration(std::min(stamps.end - stamp, uint64_t{1} << 56));
  const Time latest = has_queued ? call.end : seen;
  return {stamp, call.begin, by_end >= call.begin ? std::min(latest, by_end) : latest};
}

void fit_clocks(Model& model) {
  std::vector<DeviceClock::Fitter> fitters(model.devices.size());
  for (const CommandId id : model.commands.ids())
    if (const Device* device = model.run_time(id) ? model.device_of(id) : nullptr)
      fitters[device - model.devices.data()].add(bound_of(model, model.commands[id]));
  for (size_t i = 0; i < fitters.size(); i++) model.devices[i].clock = fitters[i].finish();
}

// A command counts as a first use from its call's entry, before the driver may reject it.
void forget_rejected_first_uses(Model& model) {
  const auto forget = [&](CommandId& first) {
    if (first && model.commands[first].kind == CommandKind::rejected) first = {};
  };
  for (const ShapeId id : model.shapes.ids()) forget(model.shapes[id].first);
  for (Memory& memory : model.memories) forget(memory.first_use);
}

// Passes on the first calls, and of the rest only what the collector and later steps added.
class FirstCalls final : public trace::Sink {
 public:
  FirstCalls(build::Builder& builder, uint64_t count) : builder_(builder), left_(count) {}

  void on_record(const trace::Record& record) override {
    if (!is_over_ && (record.kind < trace::Kind::first_call || left_-- > 0))
      return builder_.on_record(record);
    if (!std::exchange(is_over_, true)) {
      const uint64_t words[trace::max_words] = {
          static_cast<uint64_t>(trace::run_end::How::still_running)};
      builder_.on_record({trace::Kind::run_end, 0, 0, record.time_ns, words});
    }
    if (record.stream == 0 && record.kind != trace::Kind::run_end) builder_.on_record(record);
  }
  void on_gap(uint32_t stream) override { builder_.on_gap(stream); }

 private:
  build::Builder& builder_;
  uint64_t left_;
  bool is_over_ = false;
};

// Only a signature tells a null or a stale buffer from a number, and signatures come last.
bool was_misread(const Function& function) {
  using Form = Argument::Form;
  for (size_t i = 0; i < function.given.size(); i++) {
    const kernel::Parameter& parameter = function.parameter(i);
    const auto taken_for = [&](Form form) {
      return function.given[i] >> static_cast<int>(form) & 1;
    };
    if (parameter.kind == kernel::Parameter::Kind::unknown) continue;
    if (taken_for(parameter.kind == kernel::Parameter::Kind::local ? Form::null : Form::local) ||
        taken_for(parameter.takes_memory() ? Form::scalar : Form::memory))
      return true;
  }
  return false;
}

void read_records(Model& model, const std::string& path, const LoadOptions& options) {
  model.run.path = path;
  build::Builder builder(model, options);
  FirstCalls first_calls(builder, options.most_calls);
  trace::Sink& sink =
      options.most_calls == UINT64_MAX ? static_cast<trace::Sink&>(builder) : first_calls;
  builder.finish(trace::read(path, sink, options.progress, options.notes));
  enforce_limits(model);
}

}  // namespace

Model load(const std::string& path, const LoadOptions& options) {
  Model model;
  read_records(model, path, options);
  std::vector<std::string> notes = add_kernel_facts(model);
  if (std::any_of(model.functions.begin(), model.functions.end(), was_misread)) {
    model = {.earlier_functions = std::move(model.functions)};
    read_records(model, path, options);
    model.earlier_functions = {};
    notes = add_kernel_facts(model);
  }
  if (options.annotate) {
    std::ranges::move(add_source_files(model), std::back_inserter(notes));
    try {
      trace::append_notes(path, notes);
    } catch (const std::system_error&) {  // the trace is whole without them
    }
  }
  forget_rejected_first_uses(model);
  fit_clocks(model);
  return model;
}

}  // namespace clwhy::model
