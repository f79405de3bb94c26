#include "diagnose/long/overview.hpp"

#include <algorithm>
#include <bit>

#include "diagnose/accounting/graph.hpp"

namespace clwhy::diagnose {
namespace {

using namespace model;

// Adds spans to the blocks of one track, mostly to the latest.
class TrackWriter {
 public:
  TrackWriter(Overview& overview, Overview::Track track, Time origin)
      : overview_(overview), track_(track), origin_(origin) {
    track_.number = std::min(track.number, Overview::most_tracks);
  }

  // The block, if the span is its longest so far.
  Overview::Block* add(Time begin, Time end) {
    const int64_t index = std::max(begin - origin_, Duration()).count() >> overview_.shift;
    if (!block_ || index != index_) block_ = &overview_.tracks[track_][index_ = index];
    block_->begin = std::min(block_->begin, std::max(begin, origin_));
    block_->end = std::max(block_->end, end);
    block_->busy += end - begin;
    if (block_->count++ && end - begin <= block_->longest) return nullptr;
    block_->longest = end - begin;
    return block_;
  }

 private:
  Overview& overview_;
  Overview::Track track_;
  Time origin_;
  int64_t index_ = 0;
  Overview::Block* block_ = nullptr;
};

}  // namespace

void Overview::Block::add(const Block& other) {
  begin = std::min(begin, other.begin);
  end = std::max(end, other.end);
  busy += other.busy;
  if (!count || other.longest > longest)
    std::tie(longest, name, part) = std::tie(other.longest, other.name, other.part);
  count += other.count;
}

Overview::Overview(const Model& model, const Schedule& schedule, const Accounting& accounting,
                   Time origin)
    : shift(std::bit_width(
          static_cast<uint64_t>((model.run.last() - origin).count() / most_blocks))) {
  std::vector<TrackWriter> threads, queues;
  for (const Thread& thread : model.threads)
    threads.emplace_back(*this, Track{false, thread.number}, origin);
  for (const Queue& queue : model.queues)
    queues.emplace_back(*this, Track{true, model.number_of(queue.object)}, origin);
  for (const Call& call : model.calls) {
    if (!model.run.covers(call.end)) continue;
    if (Block* block = threads[call.thread.index()].add(call.begin, call.end)) {
      block->name = call.name();
      block->part = part_of(model, call);
    }
    const CommandId id = call.command();
    if (!id || !model.commands[id].queue || !occupies_device(model.commands[id].kind)) continue;
    const Command& command = model.commands[id];
    if (Block* block =
            queues[model.objects[command.queue].detail].add(schedule[id].start, schedule[id].end)) {
      block->name = command.is_launch ? model.function_of(id)->name : call.name();
      block->part = part_of(command.kind);
    }
  }
  for (const Segment& step : accounting.path)
    for (Time at = step.begin; at < step.end;) {
      const int64_t index = (at - origin).count() >> shift;
      const Time next = std::min(step.end, origin + (index + 1) * grain());
      path[index][step.part] += next - std::exchange(at, next);
    }
}

void Overview::coarsen(uint8_t to_shift) {
  const int by = to_shift - std::exchange(shift, to_shift);
  if (!by) return;
  for (auto& [track, blocks] : tracks)
    for (const auto& [index, block] : std::exchange(blocks, {})) blocks[index >> by].add(block);
  for (const auto& [index, parts] : std::exchange(path, {})) path[index >> by] += parts;
}

void Overview::merge(Overview other) {
  other.coarsen(std::max(shift, other.shift));
  coarsen(other.shift);
  for (const auto& [track, blocks] : other.tracks)
    for (const auto& [index, block] : blocks) tracks[track][index].add(block);
  for (const auto& [index, parts] : other.path) path[index] += parts;
}

std::vector<Segment> Overview::segments(Time origin) const {
  std::vector<Segment> steps;
  for (const auto& [index, parts] : path) {
    const Time begin = origin + index * grain();
    if (steps.empty() || steps.back().part != parts.largest())
      steps.push_back({.begin = begin, .part = parts.largest(), .merged = true});
    steps.back().end = begin + parts.total();
  }
  return steps;
}

}  // namespace clwhy::diagnose
