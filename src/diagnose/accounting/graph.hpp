// The dependency graph of a run: what each command and each wait was held up by.
#pragma once

#include <optional>

#include "diagnose/accounting/accounting.hpp"
#include "diagnose/accounting/schedule.hpp"
#include "model/model.hpp"

namespace clwhy::diagnose {

// The last thing that a command needed before it could start.
struct Readiness {
  enum class Cause : uint8_t { enqueue, flush, prerequisite, device };
  Cause cause = Cause::enqueue;
  model::Time time;
  model::CommandId command;  // the prerequisite, or the command that held the device
  model::CallId call;        // the enqueue, or the flush
};

class Graph {
 public:
  Graph(const model::Model& model, const Schedule& schedule) : model(model), schedule(schedule) {}

  // When the host handed a command over: the return of its enqueue, or the entry if it started
  // before that.
  model::Time released(model::CommandId id) const;
  // As if every command were flushed at once.
  Readiness readiness_if_flushed(model::CommandId id) const;
  Readiness readiness(model::CommandId id) const;
  // From being ready to starting: the driver's share.
  model::Duration delay(model::CommandId id) const {
    return schedule[id].start - readiness(id).time;
  }
  // END - START as the driver gave them, if they can be trusted.
  std::optional<model::Duration> run_time(model::CommandId id) const {
    return schedule.measured(id) ? model.run_time(id) : std::nullopt;
  }
  // Of the commands that a wait named, the one that ended last.
  model::CommandId last_to_end(const model::Wait& wait) const;

  const model::Model& model;
  const Schedule& schedule;
};

// A command's row in Model::devices.
inline std::optional<uint32_t> device_index(const model::Model& model, model::CommandId id) {
  const model::ObjectId queue = model.commands[id].queue;
  const model::ObjectId device = queue ? model.queue(queue).device : model::ObjectId();
  return device ? std::optional(model.objects[device].detail) : std::nullopt;
}

// END - START as the driver gave them, unless its device's clock failed its check.
inline std::optional<model::Duration> trusted_run_time(const model::Model& model,
                                                       std::span<const ClockCheck> clocks,
                                                       model::CommandId id) {
  if (!model.commands[id].stamps) return std::nullopt;
  const auto device = device_index(model, id);
  if (device && *device < clocks.size() && !clocks[*device].trusted()) return std::nullopt;
  return model.run_time(id);
}

// Whether it gives the device work, as markers and user events do not.
constexpr bool occupies_device(model::CommandKind kind) {
  return kind <= model::CommandKind::migrate || kind == model::CommandKind::other;
}

// Launches of one shape with the same scalars, which may be expected to run equally long.
bool are_alike(const model::Model& model, model::CommandId a, model::CommandId b);

// The thread's call before this one, stepping over those of callbacks that ran inside it.
model::CallId previous_call(const model::Model& model, model::CallId id);

// What time in this call, or this command's run, counts as unless a finding knows better.
Part part_of(const model::Model& model, const model::Call& call);
Part part_of(model::CommandKind kind);

}  // namespace clwhy::diagnose
