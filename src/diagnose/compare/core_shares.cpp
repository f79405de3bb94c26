#include "diagnose/compare/core_shares.hpp"

#include <algorithm>
#include <cstdlib>
#include <unordered_map>

#include "opencl/cl.hpp"

namespace clwhy::diagnose {
namespace {

// The system charges a thread that still runs only at its next tick, which is nothing beside this.
constexpr model::Duration many_ticks = std::chrono::milliseconds(50);
constexpr model::Duration between_readings = std::chrono::microseconds(20);
// A longer wait for the reading means that the thread lost its core, and the span is misplaced.
constexpr model::Duration oldest_baseline = std::chrono::microseconds(2500);

// Of many cores together, which the model's limits do not bound.
using CoreTime = std::chrono::duration<double, std::nano>;

struct CpuInterval {
  model::Time begin, end;
  CoreTime used{};
  model::Duration by_caller{};
};

class ShareFinder {
 public:
  ShareFinder(const model::Model& model, const Schedule& schedule)
      : model_(model), schedule_(schedule), shares_(model.commands.size()) {
    for (const model::ShapeId shape : model.shapes.ids())
      cores_.push_back(usable_cores(model, shape));
    for (const model::CommandId id : model.commands.ids())
      if (const model::ShapeId shape = model.commands[id].shape();
          shape && cores_[shape.index()] && schedule.measured(id))
        launches_.push_back(id);
    std::sort(launches_.begin(), launches_.end(),
              [&](auto a, auto b) { return schedule[a].start < schedule[b].start; });
  }

  // Readings that follow each other are joined, until one finds the device at rest.
  std::vector<float> find() {
    std::unordered_map<model::ThreadId, CpuInterval> open;
    for (const model::Evidence& evidence : model_.evidence) {
      if (!evidence.process_user || !evidence.process_system) continue;
      const model::Call& call = model_.calls[evidence.call];
      if (evidence.span > call.duration() + oldest_baseline) continue;
      const model::Time begin = call.end - evidence.span;
      CpuInterval& interval = open[call.thread];
      if (interval.used.count() == 0 || begin > interval.end + between_readings) interval = {begin};
      interval.end = call.end;
      interval.used += *evidence.process_user + *evidence.process_system;
      interval.by_caller += evidence.cpu.value_or(model::Duration());
      if (runs_at(interval.end) && interval.end - interval.begin < many_ticks) continue;
      share_out(interval, model_.threads[call.thread].process);
      interval = {};
    }
    return std::move(shares_);
  }

 private:
  // The last launch that started by then, or else the first.
  auto latest_by(model::Time time) const {
    const auto after = std::partition_point(launches_.begin(), launches_.end(),
                                            [&](auto id) { return schedule_[id].start <= time; });
    return after == launches_.begin() ? after : after - 1;
  }

  bool runs_at(model::Time time) const {
    const auto launch = latest_by(time);
    return launch != launches_.end() && schedule_[*launch].start <= time &&
           schedule_[*launch].end > time + between_readings;
  }

  void share_out(const CpuInterval& interval, model::ProcessId process) {
    model::Duration busy{};
    CoreTime wanted{};
    std::vector<model::CommandId> inside;
    for (auto id = latest_by(interval.begin);
         id != launches_.end() && schedule_[*id].start < interval.end; ++id) {
      const Schedule::Span& span = schedule_[*id];
      const auto overlap = std::min(span.end, interval.end) - std::max(span.start, interval.begin);
      if (overlap.count() <= 0 || model_.threads[model_.call_of(*id).thread].process != process)
        continue;
      busy += overlap;
      wanted += CoreTime(overlap) * cores_[model_.commands[*id].shape().index()];
      if (overlap * 2 >= span.run()) inside.push_back(*id);
    }
    const model::Duration idle = std::max(interval.end - interval.begin - busy, model::Duration());
    const CoreTime used = interval.used - std::min(idle, interval.by_caller);
    // While the device was idle, the CPU time may have gone into something else, such as compiling.
    if (used.count() <= 0 || idle * 2 > busy) return;
    for (const model::CommandId id : inside)
      shares_[id.index()] = static_cast<float>(std::min(1.0, used / wanted));
  }

  const model::Model& model_;
  const Schedule& schedule_;
  std::vector<float> shares_;
  std::vector<unsigned> cores_;             // by shape
  std::vector<model::CommandId> launches_;  // by start
};

}  // namespace

unsigned usable_cores(const model::Model& model, model::ShapeId id) {
  const model::Shape* shape = id ? &model.shapes[id] : nullptr;
  if (!shape || !shape->device || !model.device(shape->device).is_cpu) return 0;
  uint64_t cores = model.device(shape->device).properties.number(CL_DEVICE_MAX_COMPUTE_UNITS);
  if (const uint64_t allowed = strtoull(model.run.fact("cores").c_str(), nullptr, 10))
    cores = std::min(cores, allowed);
  double groups = 1;
  for (unsigned axis = 0; axis < std::min<unsigned>(shape->size.dimensions, 3); axis++)
    groups *= static_cast<double>(shape->size.global[axis]) /
              static_cast<double>(
                  shape->size.local ? std::max<uint64_t>((*shape->size.local)[axis], 1) : 1);
  return static_cast<unsigned>(
      std::clamp(std::min(groups, static_cast<double>(cores)), 1.0, 4096.0));
}

std::vector<float> core_shares(const model::Model& model, const Schedule& schedule) {
  return ShareFinder(model, schedule).find();
}

}  // namespace clwhy::diagnose
