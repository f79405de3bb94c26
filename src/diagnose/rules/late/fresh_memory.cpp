#include "diagnose/rules/late/fresh_memory.hpp"

#include <algorithm>
#include <bit>
#include <map>
#include <tuple>

#include "diagnose/rules/late/activity.hpp"
#include "diagnose/statistics.hpp"
#include "opencl/cl.hpp"

namespace clwhy::diagnose::late {
namespace {

using namespace model;
using namespace std::chrono_literals;

constexpr uint64_t page_bytes = 4096, huge_page_bytes = 2 << 20, smallest_touched = 1 << 20;
constexpr size_t fewest_recreations = 4;
// For 4 KiB; a fault takes a quarter of a microsecond on bare metal, and up to this in a guest.
constexpr Duration slowest_fault = 30us;
// Without a count of faults, a launch must take this many times as long as its like.
constexpr int min_plain_slowdown = 3;
// Only a large buffer can get by with the few faults of huge pages, which anything may cause.
constexpr uint64_t min_huge_pages = 16, min_faults = 64;
// One fault may bring in this many small pages, and this many threads may share the clearing.
constexpr int max_pages_per_fault = 4, max_clearing_threads = 4;
constexpr uint32_t host_unified_memory = 0x1035;  // CL_DEVICE_HOST_UNIFIED_MEMORY, deprecated

void find_steady_runs(const Graph& graph, std::vector<Touch>& touches) {
  constexpr size_t enough_launches = 32;
  const Model& model = graph.model;
  std::vector<bool> is_first_use(model.commands.size());
  for (const Memory& memory : model.memories)
    if (memory.first_use && memory.size >= smallest_touched)
      is_first_use[memory.first_use.index()] = true;
  std::vector<bool> wanted(model.shapes.size());
  for (const Touch& touch : touches)
    if (const ShapeId shape = model.commands[touch.command].shape()) wanted[shape.index()] = true;
  std::unordered_map<ShapeId, std::vector<CommandId>> warm;
  for (const CommandId id : model.commands.ids()) {
    const ShapeId shape = model.commands[id].shape();
    if (!shape || !wanted[shape.index()] || is_first_use[id.index()] ||
        !graph.schedule.measured(id))
      continue;
    warm[shape].push_back(id);
    wanted[shape.index()] = warm[shape].size() < enough_launches;
  }
  for (Touch& touch : touches) {
    std::vector<Duration> runs;
    for (const CommandId other : warm[model.commands[touch.command].shape()])
      if (are_alike(model, touch.command, other)) runs.push_back(graph.schedule[other].run());
    if (!runs.empty()) touch.steady = spread_of(runs).median;
  }
}

// The touch's share of the process's system time, as time in its command's run. `all_bytes` were
// first touched during the same activity.
Duration time_in_system(const Graph& graph, const Touch& touch, const Activity& activity,
                        uint64_t all_bytes) {
  const Duration system = activity.system.value_or(0ns),
                 busy = system + activity.user.value_or(0ns);
  if (system <= 0ns) return {};
  // A page that is read before it is written faults twice; faults beyond that are of other memory.
  const auto bytes = static_cast<double>(touch.bytes);
  const double share = std::min(bytes / static_cast<double>(all_bytes),
                                2 * bytes / page_bytes / static_cast<double>(*activity.faults));
  // All workers take a kernel's faults, and usually one thread those of a transfer.
  const double threads =
      graph.model.commands[touch.command].is_launch ? 1.0 * busy / std::max(activity.span, 1ns) : 1;
  return std::chrono::duration_cast<Duration>(system * (share / threads));
}

// Zero unless the process took the faults that such a touch needs.
Duration price_touch(const Graph& graph, const Touch& touch, const Activity& activity,
                     uint64_t all_bytes) {
  const Duration run = graph.schedule[touch.command].run();
  const Device* device = graph.model.device_of(touch.command);
  if (!device || !(device->is_cpu || device->properties.number(host_unified_memory))) return {};
  const uint64_t pages = touch.bytes / page_bytes;
  if (!activity.faults) {
    const bool plain = device->is_cpu && touch.steady && run >= min_plain_slowdown * *touch.steady;
    return plain ? std::min<Duration>(run - *touch.steady, pages * slowest_fault) : 0ns;
  }
  const uint64_t huge_pages = touch.bytes / huge_page_bytes;
  if (*activity.faults < (huge_pages < min_huge_pages ? min_faults : huge_pages)) return {};

  const Duration in_system = time_in_system(graph, touch, activity, all_bytes);
  if (const auto transfer = graph.model.transfer_of(touch.command))
    return std::min(in_system, run - Duration(transfer->bytes() / copied_bytes_per_ns));
  // The system time of a short stretch is a matter of chance, but pages must at least be cleared.
  const Duration clearing(touch.bytes / copied_bytes_per_ns);
  if (!touch.steady) return std::min(std::max(in_system, clearing / max_clearing_threads), run);
  const Duration excess = run - *touch.steady;
  if (*activity.faults >= pages / max_pages_per_fault)
    return std::min<Duration>(excess, std::min(*activity.faults, pages) * slowest_fault);
  return std::min(excess, std::max(clearing, 2 * in_system));
}

void price_touches(const Graph& graph, std::vector<Touch>& touches) {
  std::vector<Activity> activities;
  std::unordered_map<CallId, uint64_t> bytes_by_activity;
  for (Touch& touch : touches) {
    const Schedule::Span span = graph.schedule[touch.command];
    activities.push_back(activity_around(graph.model, touch.command, span.start, span.end));
    touch.faults = activities.back().faults;
    bytes_by_activity[activities.back().call] += touch.bytes;
  }
  for (size_t i = 0; i < touches.size(); i++)
    touches[i].cost =
        price_touch(graph, touches[i], activities[i], bytes_by_activity[activities[i].call]);
}

}  // namespace

std::vector<bool> find_recreated(const Model& model) {
  struct History {
    std::vector<CallId> releases;  // a heap, the earliest on top
    std::vector<size_t> recreated;
  };
  std::map<std::tuple<SiteId, ObjectId, uint64_t, uint64_t>, History> histories;
  for (size_t i = 0; i < model.memories.size(); i++) {
    const Memory& memory = model.memories[i];
    const Object& object = model.objects[memory.object];
    // A view of other memory allocates nothing.
    if (!object.created || memory.parent || memory.shared || memory.flags & CL_MEM_USE_HOST_PTR)
      continue;
    const SiteId place = model.sites[model.calls[object.created].site].place;
    History& history =
        histories[{place, object.context, std::bit_width(memory.size), memory.flags}];
    auto& releases = history.releases;
    if (!releases.empty() && releases.front() < object.created) {
      std::pop_heap(releases.begin(), releases.end(), std::greater());
      releases.pop_back();
      history.recreated.push_back(i);
    }
    releases.push_back(object.released);
    std::push_heap(releases.begin(), releases.end(), std::greater());
  }
  std::vector<bool> recreated(model.memories.size());
  for (const auto& entry : histories)
    if (entry.second.recreated.size() >= fewest_recreations)
      for (const size_t i : entry.second.recreated) recreated[i] = true;
  return recreated;
}

std::vector<Touch> measure_touches(const Graph& graph, const std::vector<bool>& wanted) {
  const Model& model = graph.model;
  std::map<CommandId, Touch> by_command;
  for (size_t i = 0; i < model.memories.size(); i++) {
    const Memory& memory = model.memories[i];
    if (!wanted[i] || !memory.first_use || memory.parent || memory.size < smallest_touched ||
        memory.flags & CL_MEM_COPY_HOST_PTR || !graph.schedule.measured(memory.first_use))
      continue;
    Touch& touch = by_command[memory.first_use];
    touch.command = memory.first_use;
    touch.bytes += memory.size;
    if (!touch.memory || memory.size > model.memory(touch.memory).size)
      touch.memory = memory.object;
  }
  std::vector<Touch> touches;
  touches.reserve(by_command.size());
  for (const auto& entry : by_command) touches.push_back(entry.second);
  if (!touches.empty()) find_steady_runs(graph, touches);
  price_touches(graph, touches);
  std::erase_if(touches, [](const Touch& touch) { return touch.cost <= 0ns; });
  return touches;
}

}  // namespace clwhy::diagnose::late
