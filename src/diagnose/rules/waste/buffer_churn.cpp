#include <fmt/core.h>

#include <algorithm>

#include "diagnose/rules/late/fresh_memory.hpp"
#include "diagnose/rules/waste/waste.hpp"
#include "model/describe.hpp"
#include "opencl/cl.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::waste {

const Rule buffer_churn{
    .id = "buffer-churn",
    .symptom = "The same buffer is created and released over and over",
    .background =
        "A new buffer costs more than its create call. Drivers allocate at the first use, the "
        "system supplies pages at the first touch, and the release returns them. A loop that makes "
        "its buffers anew pays all that in every round.",
    .fix = "Create the buffer once, or keep a pool.",
    .limits = "Sub-buffers and CL_MEM_USE_HOST_PTR buffers are not counted.",
    .example = "example-performance buffer-churn",
    .remedy = Remedy::reuse,
    .pattern = true,
    .waste = true,
    .part = Part::allocation};

namespace {

constexpr Duration max_usual_enqueue = 10us;

// What making and releasing one buffer changed, besides its create call.
class Lifecycle {
 public:
  Lifecycle(const Graph& graph, const std::vector<bool>& recreated)
      : graph_(graph), model_(graph.model) {
    for (const late::Touch& touch : late::measure_touches(graph, recreated))
      touches_.emplace(touch.memory, touch.cost);
    for (const Call& call : model_.calls)
      if (call.has_command) {
        Duration& quickest = quickest_[static_cast<size_t>(call.api)];
        quickest = quickest.count() ? std::min(quickest, call.duration()) : call.duration();
      }
  }

  Duration creating(const Memory& memory) const {
    const Duration took = own_time(model_.objects[memory.object].created);
    // Data that the buffer was made from must still be copied into a kept one.
    const Duration copy(
        memory.flags & CL_MEM_COPY_HOST_PTR ? memory.size / late::copied_bytes_per_ns : 0);
    return took - std::min(copy, took);
  }

  template <class Visit>
  void for_each_effect(const Memory& memory, Visit visit) const {
    if (const CommandId use = memory.first_use) {
      const CallId enqueue = model_.commands[use].call;
      if (const Duration lazy = allocating_in_enqueue(memory); lazy > 0ns)
        visit(Occurrence{enqueue, use, {}, lazy, Change::call_shorter});
      if (const auto touch = touches_.find(memory.object); touch != touches_.end())
        visit(Occurrence{enqueue, use, {}, touch->second, Change::command_shorter});
    }
    if (const CallId release = model_.objects[memory.object].released) {
      const Duration own = own_time(release);
      // Removing the call also removes any wait for the device in it.
      const bool whole = own * 2 >= model_.calls[release].duration();
      visit(Occurrence{release, {}, {}, own, whole ? Change::call_removed : Change::call_shorter});
    }
  }

 private:
  // On a loaded machine, the thread would have lost its core somewhere else instead.
  Duration own_time(CallId id) const {
    const Duration took = model_.calls[id].duration();
    const Evidence* seen = took >= Model::slow_call ? model_.evidence_of(id) : nullptr;
    return took - std::min(took, seen ? seen->run_queue.value_or(0ns) : 0ns);
  }

  // A GPU's driver allocates inside the enqueue that first uses a buffer.
  Duration allocating_in_enqueue(const Memory& memory) const {
    const CommandId use = memory.first_use;
    const Device* device = model_.device_of(use);
    if (!device || device->is_cpu || memory.flags & CL_MEM_COPY_HOST_PTR) return {};
    const Command& command = model_.commands[use];
    if (command.kind != CommandKind::launch && command.kind != CommandKind::fill) return {};
    const Call& call = model_.calls[command.call];
    Time from = call.begin;
    if (command.previous) from = std::clamp(graph_.schedule[command.previous].end, from, call.end);
    const Duration usual =
        std::min<Duration>(quickest_[static_cast<size_t>(call.api)], max_usual_enqueue);
    return call.end - from - usual;
  }

  const Graph& graph_;
  const Model& model_;
  std::unordered_map<ObjectId, Duration> touches_;
  std::array<Duration, trace::api_count> quickest_{};
};

void describe_churn(const Model& model, const Lifecycle& lifecycle, Finding& finding,
                    const Occurrence& worst) {
  Duration calls{}, uses{};
  std::vector<Occurrence> creations = finding.occurrences;
  for (Occurrence& creation : creations) {
    const Memory& memory = model.memory(model.calls[creation.call].object());
    creation.cost = lifecycle.creating(memory);
    creation.change = Change::call_shorter;
    calls += creation.cost;
    lifecycle.for_each_effect(memory, [&](const Occurrence& effect) {
      (effect.command ? uses : calls) += effect.cost;
      finding.side_effects.push_back(effect);
    });
  }
  finding.side_effects.insert(finding.side_effects.end(), creations.begin(), creations.end());
  const Memory& memory = model.memory(model.calls[worst.call].object());
  const auto listed = static_cast<int64_t>(creations.size());
  finding.headline = fmt::format("Buffers are made anew {} times, at a cost of {}",
                                 count_in_words(), cost_in_words);
  finding.explanation = fmt::format(
      "Each, such as {} of {}, replaces a like one that was released before. Creating "
      "and releasing one takes {} on average{}.",
      name_object(model, memory.object), text::bytes(memory.size), text::duration(calls / listed),
      uses > 0ns ? fmt::format(", and its first use about {} more than usual",
                               text::duration(uses / listed))
                 : "");
  finding.remedy = memory.flags & CL_MEM_COPY_HOST_PTR
                       ? "create it once, and write each round's data into it."
                       : "create it once, outside the loop and at its largest size, or keep "
                         "released buffers in a pool.";
  finding.evidence = {{"bytes", static_cast<int64_t>(memory.size)},
                      {"mean_create_and_release_ns", calls / listed},
                      {"mean_first_use_ns", uses / listed}};
}

}  // namespace

void find_buffer_churn(const Graph& graph, std::vector<Finding>& findings) {
  const Model& model = graph.model;
  const std::vector<bool> recreated = late::find_recreated(model);
  if (std::find(recreated.begin(), recreated.end(), true) == recreated.end()) return;
  const Lifecycle lifecycle(graph, recreated);
  FindingGroups groups(model);
  for (size_t i = 0; i < recreated.size(); i++) {
    const Memory& memory = model.memories[i];
    const CallId created = model.objects[memory.object].created;
    if (!recreated[i] || model.calls[created].object() != memory.object) continue;
    Duration cost = lifecycle.creating(memory);
    lifecycle.for_each_effect(memory, [&](const Occurrence& effect) { cost += effect.cost; });
    groups.add(buffer_churn, {created, {}, {}, cost},
               [&model, &lifecycle](Finding& finding, const Occurrence& worst) {
                 describe_churn(model, lifecycle, finding, worst);
               });
  }
  groups.finish(findings);
}

}  // namespace clwhy::diagnose::waste
