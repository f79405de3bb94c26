#include "diagnose/accounting/graph.hpp"

#include <algorithm>
#include <array>

namespace clwhy::diagnose {
namespace {

using namespace model;
using namespace std::chrono_literals;

// The call that enqueues a transfer of this size spends its time on the bytes.
constexpr uint64_t bulk_transfer_bytes = 64 << 10;

Part part_by_name(Api api) {
  const auto names = [name = trace::name_of(api)](std::initializer_list<std::string_view> words) {
    for (const std::string_view word : words)
      if (name.find(word) != std::string_view::npos) return true;
    return false;
  };
  const Action action = trace::action_of(api);
  if (action == Action::allocate || action == Action::free) return Part::allocation;
  if (trace::enqueues(action) || action == Action::set_argument) return Part::latency;
  if (names({"Event", "CommandBuffer", "clCommand", "ExecInfo", "Timer"})) return Part::latency;
  if (names({"Program", "Kernel", "Compiler"})) return Part::build;
  if (names({"Buffer", "Image", "Mem", "Pipe", "Sampler", "GL"})) return Part::allocation;
  if (names({"Platform", "Device", "Context", "Queue", "Extension"})) return Part::startup;
  return Part::latency;
}

}  // namespace

Time Graph::released(CommandId id) const {
  const Command& command = model.commands[id];
  const Call& call = model.calls[command.call];
  return !command.blocking && call.end <= schedule[id].start ? call.end : call.begin;
}

Readiness Graph::readiness_if_flushed(CommandId id) const {
  Readiness ready{.time = released(id), .call = model.commands[id].call};
  const auto consider = [&](Readiness::Cause cause, CommandId other) {
    if (schedule[other].end > ready.time) ready = {cause, schedule[other].end, other};
  };
  model.for_each_prerequisite(
      id, [&](CommandId other) { consider(Readiness::Cause::prerequisite, other); });
  if (!schedule.rivals.empty())
    if (const auto rival = schedule.rivals.find(id); rival != schedule.rivals.end())
      consider(Readiness::Cause::device, rival->second);
  return ready;
}

Readiness Graph::readiness(CommandId id) const {
  const Readiness ready = readiness_if_flushed(id);
  const CallId flush = model.commands[id].flushed_by;
  const Time start = schedule[id].start;
  if (start - ready.time < Model::slow_call || !flush || !schedule.measured(id)) return ready;
  // A command that sat for long, and was submitted and started as soon as it was flushed.
  const Time flushed = model.calls[flush].begin;
  const Duration held = flushed - ready.time;
  if (held < Model::slow_call || start < flushed) return ready;
  const auto times = model.times(id);
  const bool submitted_early = times && times->stages_known && times->submit < flushed - held / 4;
  // A GPU's driver may stamp SUBMIT and still hold a batch back; a CPU's worker just lacks a core.
  const Device* device = model.device_of(id);
  if (submitted_early && (!device || device->is_cpu)) return ready;
  if (start - flushed > held / (submitted_early ? 32 : 4)) return ready;
  return {.cause = Readiness::Cause::flush, .time = flushed, .call = flush};
}

CommandId Graph::last_to_end(const Wait& wait) const {
  CommandId last;
  for (const CommandId id : model.waited[wait.commands])
    if (id && (!last || schedule[id].end >= schedule[last].end)) last = id;
  return last;
}

bool are_alike(const Model& model, CommandId a, CommandId b) {
  const ShapeId shape = model.commands[a].shape();
  const auto first = model.arguments_of(a), second = model.arguments_of(b);
  return shape && shape == model.commands[b].shape() &&
         std::equal(first.begin(), first.end(), second.begin(), second.end(),
                    [](const Argument& x, const Argument& y) {
                      return x.form == y.form && (x.form != Argument::Form::scalar || x == y);
                    });
}

CallId previous_call(const Model& model, CallId id) {
  const Call& call = model.calls[id];
  const Time began = model.threads[call.thread].began;
  for (uint32_t index = id.index(); index-- > 0;) {
    const Call& earlier = model.calls[CallId(index)];
    if (earlier.thread == call.thread && (call.in_callback || !earlier.in_callback))
      return CallId(index);
    if (earlier.begin < began - 1ms) break;
  }
  return {};
}

Part part_of(const Model& model, const Call& call) {
  static const auto by_api = [] {
    std::array<Part, trace::api_count> parts{};
    for (size_t api = 0; api < parts.size(); api++)
      parts[api] = part_by_name(static_cast<Api>(api));
    return parts;
  }();
  if (call.has_command && call.action() != Action::launch) {
    const auto transfer = model.transfer_of(call.command());
    if ((transfer && transfer->bytes() >= bulk_transfer_bytes) ||
        model.commands[call.command()].kind == CommandKind::migrate)
      return Part::transfers;
  }
  return by_api[static_cast<size_t>(call.api)];
}

Part part_of(CommandKind kind) {
  if (kind == CommandKind::launch || kind == CommandKind::other) return Part::kernels;
  return occupies_device(kind) ? Part::transfers : Part::latency;
}

}  // namespace clwhy::diagnose
