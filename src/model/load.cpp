#include "model/load.hpp"

#include <algorithm>

#include "model/build/builder.hpp"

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

}  // namespace

Model load(const std::string& path, const LoadOptions& options) {
  Model model;
  model.run.path = path;
  build::Builder builder(model, options);
  builder.finish(trace::read(path, builder, options.progress, options.notes));
  forget_rejected_first_uses(model);
  fit_clocks(model);
  return model;
}

}  // namespace clwhy::model
