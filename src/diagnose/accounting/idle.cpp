#include "diagnose/accounting/idle.hpp"

#include <algorithm>

#include "diagnose/accounting/critical_path.hpp"
#include "model/describe.hpp"

namespace clwhy::diagnose {
namespace {

using namespace model;

constexpr size_t gaps_kept = DeviceUse::gaps_kept;

Duration gap_length(const Gap& gap) { return gap.end - gap.begin; }

void keep_if_large(std::vector<Gap>& gaps, Time begin, Time end, CommandId next) {
  if (end - begin < Model::slow_call) return;
  if (gaps.size() == gaps_kept && end - begin <= gap_length(gaps.back())) return;
  const auto place = std::partition_point(
      gaps.begin(), gaps.end(), [&](const Gap& gap) { return gap_length(gap) >= end - begin; });
  gaps.insert(place, {begin, end, next});
  if (gaps.size() > gaps_kept) gaps.pop_back();
}

}  // namespace

Gap describe_gap(const Graph& graph, const Labels& labels, Time begin, CommandId next) {
  const Model& model = graph.model;
  Gap gap{begin, graph.schedule[next].start, next};
  const Readiness ready = graph.readiness(next);
  const CallId enqueue = model.commands[next].call;
  const ThreadId thread = model.calls[enqueue].thread;
  Time now = std::clamp(ready.time, begin, gap.end);
  gap.host[Part::launch_compile] = std::min(labels.compiling(next), gap.end - now);
  gap.host[Part::latency] = gap.end - now - gap.host[Part::launch_compile];

  // The thread's last call before `now` is the enqueue, unless the command was held up after it.
  CallId id = enqueue;
  if (ready.cause != Readiness::Cause::enqueue)
    for (uint32_t index = model.first_call_from(now).index(); index > enqueue.index(); index--)
      if (id = CallId(index - 1); model.calls[id].thread == thread) break;
  Duration longest{};
  const auto book_host = [&](Time from) {
    for (const OwnWork* work : labels.own_work(thread, from, now)) {
      const Duration own = std::min(work->end, now) - std::max(work->begin, from);
      gap.host[Part::recorder] += own;
      gap.host[Part::host] -= own;
    }
    gap.host[Part::host] += now - from;
    now = from;
  };
  for (; id && now > begin; id = previous_call(model, id)) {
    const Call& call = model.calls[id];
    book_host(std::clamp(call.end, begin, now));
    const Duration inside = now - std::clamp(call.begin, begin, now);
    gap.host[labels.of_call(id)] += inside;
    now -= inside;
    if (inside <= longest) continue;
    longest = inside;
    gap.longest_call = Api{call.api};
    gap.longest_call_took = call.duration();
  }
  book_host(begin);
  return gap;
}

std::vector<DeviceUse> measure_device_use(const Graph& graph, const Labels& labels) {
  const Model& model = graph.model;
  std::vector<DeviceUse> uses(model.devices.size());
  for_each_device_turn(graph, [&](uint32_t device, CommandId id, CommandId before) {
    const Schedule::Span span = graph.schedule[id];
    if (span.end < model.run.from || span.start >= model.run.until) return;
    DeviceUse& use = uses[device];
    const Time start = std::max(span.start, model.run.from);
    if (before && span.start >= model.run.from)
      keep_if_large(use.gaps, graph.schedule[before].end, span.start, id);
    if (!use.device) {
      use.device = model.devices[device].object;
      use.first = start;
    } else if (start > use.last) {
      use.idle += start - use.last;
    }
    use.last = std::max(use.last, std::min(span.end, model.run.until));
    // Good drivers leave maps and migrations without stamps, and those hardly count.
    use.estimated |= !graph.schedule.measured(id) && model.commands[id].kind < CommandKind::map;
  });
  std::erase_if(uses, [](const DeviceUse& use) { return !use.device; });
  for (DeviceUse& use : uses) {
    use.busy = use.last - use.first - use.idle;
    // What came before a part of the run is not known in full.
    if (!model.run.is_window)
      std::erase_if(use.gaps, [&](const Gap& gap) { return gap.begin < model.run.from; });
    for (Gap& gap : use.gaps) {
      gap = describe_gap(graph, labels, gap.begin, gap.next);
      gap.next_in_words = describe_command(model, gap.next);
      gap.next_site = model.call_of(gap.next).site;
    }
  }
  return uses;
}

}  // namespace clwhy::diagnose
