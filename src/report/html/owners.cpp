#include "report/html/owners.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>
#include <span>

#include "report/export/labels.hpp"
#include "text/units.hpp"

namespace clwhy::report {
namespace {

constexpr size_t most_unshared_tracks = 12;
// Any more would push the queues off the screen.
constexpr size_t threads_above_queues = 6;

struct TimeInUse {
  model::Time begin = model::Time::max(), end = model::Time::min();
  void cover(model::Time from, model::Time to) {
    begin = std::min(begin, from);
    end = std::max(end, to);
  }
};

using TrackMembers = std::vector<size_t>;

// In order of first use. Those that were never used are left out.
std::vector<TrackMembers> share_tracks(const std::vector<TimeInUse>& uses) {
  std::vector<size_t> order(uses.size());
  std::iota(order.begin(), order.end(), 0);
  std::erase_if(order, [&](size_t i) { return uses[i].begin == model::Time::max(); });
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return uses[a].begin < uses[b].begin; });
  std::vector<TrackMembers> tracks;
  LanePacker packer;
  for (const size_t i : order) {
    const size_t track = order.size() <= most_unshared_tracks
                             ? tracks.size()
                             : packer.place(uses[i].begin, uses[i].end).lane;
    if (track == tracks.size()) tracks.emplace_back();
    tracks[track].push_back(i);
  }
  return tracks;
}

std::vector<TimeInUse> thread_uses(const model::Model& model) {
  std::vector<TimeInUse> uses(model.threads.size());
  const auto cover = [&uses](const auto& spans) {
    for (const auto& span : spans) uses[span.thread.index()].cover(span.begin, span.end);
  };
  cover(model.calls);
  cover(model.ranges);
  cover(model.callbacks);
  cover(model.own_work);
  return uses;
}

std::vector<TimeInUse> queue_uses(const model::Model& model, const std::vector<Counter>& depths) {
  std::vector<TimeInUse> uses(depths.size());
  for (size_t i = 0; i < depths.size(); i++)
    if (const auto& steps = depths[i].steps; !steps.empty())
      uses[i].cover(steps.front().time, steps.back().value ? model.run.end : steps.back().time);
  return uses;
}

// Styles are named in viewer/src/theme.ts.
void add_overview(const diagnose::Overview& overview, Pack& pack, Lanes& lanes) {
  for (const auto& [owner, blocks] : overview.tracks) {
    const bool is_shared = owner.number == diagnose::Overview::most_tracks;
    const Lanes::Track track =
        lanes.track(fmt::format("{} {}{}", owner.is_queue ? "Queue" : "Thread", owner.number,
                                is_shared ? " and up" : ""),
                    "overview");
    const Lanes::Role role = owner.is_queue ? Lanes::Role::run : Lanes::Role::call;
    for (auto at = blocks.begin(); at != blocks.end(); ++at) {
      const diagnose::Overview::Block& block = at->second;
      // Spans that overlap the next block would make a lane each.
      const model::Time end =
          std::max(block.begin, std::next(at) == blocks.end()
                                    ? block.end
                                    : std::min(block.end, std::next(at)->second.begin));
      lanes.block(lanes.place(track, role, block.begin, end),
                  {block.begin, end, pack.string(block.name),
                   pack.string(owner.is_queue ? key_of(block.part) : "call")},
                  block.count, std::min(block.busy, end - block.begin));
    }
  }
}

}  // namespace

Owners make_owners(const model::Model& model, const diagnose::Diagnosis& diagnosis, Pack& pack,
                   Lanes& lanes) {
  Owners owners{std::vector<Owner>(model.threads.size()), std::vector<Owner>(model.queues.size())};
  if (diagnosis.windows) add_overview(diagnosis.windows->overview, pack, lanes);
  const auto add_threads = [&](std::span<const TrackMembers> tracks) {
    for (const TrackMembers& members : tracks) {
      const model::ThreadId first(members[0]);
      const Lanes::Track track =
          members.size() > 1
              ? lanes.track(text::count(members.size(), "thread"), "one after another")
              : lanes.track(thread_label(model, first), model.threads[first].name);
      for (const size_t i : members)
        owners.threads[i] = {track, pack.string(thread_label(model, model::ThreadId(i)))};
    }
  };
  const std::vector<TrackMembers> threads = share_tracks(thread_uses(model));
  const size_t above = std::min(threads.size(), threads_above_queues);
  add_threads(std::span(threads).first(above));

  const std::vector<Counter> depths = queue_depths(model, diagnosis.schedule);
  std::vector<TrackMembers> queues = share_tracks(queue_uses(model, depths));
  std::sort(queues.begin(), queues.end());  // by number
  for (const TrackMembers& members : queues) {
    const model::Queue& first = model.queues[members[0]];
    const Lanes::Track track =
        members.size() > 1 ? lanes.track(text::count(members.size(), "queue"), "one after another")
                           : lanes.track(queue_label(model, first), queue_note(model, first));
    Counter depth;
    for (const size_t i : members) {
      owners.queues[i] = {track, pack.string(queue_label(model, model.queues[i]))};
      depth.steps.insert(depth.steps.end(), depths[i].steps.begin(), depths[i].steps.end());
      depth.estimated |= depths[i].estimated;
    }
    if (!diagnosis.windows) lanes.counter(track, depth, "commands");
  }
  if (!diagnosis.windows)
    lanes.counter(lanes.track("Device memory", ""), device_memory(model), "bytes");
  add_threads(std::span(threads).subspan(above));
  return owners;
}

}  // namespace clwhy::report
