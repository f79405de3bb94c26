#include "record/recorder/timing/shapes.hpp"

#include <algorithm>

namespace clwhy::recorder {

// Threads that share a queue may race here, which at worst times one command more or less.
struct alignas(32) Shape {
  Relaxed<uint64_t> latest;  // when it was last enqueued
  Relaxed<uint32_t> tag;
  Relaxed<uint32_t> commands;
  Relaxed<int32_t> score;  // rises with each tiny command, and falls with each that is not
  Relaxed<uint32_t> to_skip;
};

constinit HintTable<8192> object_hints;

namespace {

constexpr uint64_t tiny_command_ns = 50'000, long_command_ns = 1'000'000;
constexpr uint64_t flood_pace_ns = 500'000;  // at longer intervals, an event costs under 1%
constexpr int32_t proven_score = 200, best_score = 264, outlier_penalty = 32;
constexpr uint32_t always_timed_first = 4;
constexpr uint32_t first_interval = 64, last_interval = 1024;

Shape shape_table[4096];
// Shapes that differ only in their sizes from a proven flood start as proven themselves.
HintTable<1024> flooding_families;

// Cheaper than `mix`, and good enough if `mix` has the last word.
[[gnu::always_inline]] inline uint64_t mix_sizes(uint64_t hash, const Call& call, int index,
                                                 uint64_t count) {
  const auto* sizes = call.argument<const size_t*>(index);
  if (!sizes || count > 3 || !call.thread->readable.has(sizes, count * sizeof *sizes)) return hash;
  for (uint64_t i = 0; i < count; i++) hash = (hash ^ sizes[i]) * 0x9e3779b97f4a7c15;
  return hash;
}

uint64_t family_of(const Call& call) {
  const uint64_t family = mix(call.site ^ index_of(call.api()) << 20, call.given[0]);
  if (call.layout->action != Action::launch) return family;
  // Programs that make a kernel for each launch get a new handle each time.
  const uint16_t identity = object_hints.get(call.given[1]);
  return mix(family, identity ? identity : call.given[1]);
}

uint64_t shape_key(const Call& call, uint64_t family) {
  const Layout& layout = *call.layout;
  if (layout.action == Action::launch) {
    const uint64_t key = family + call.thread->timing.hash_of_arguments(call.given[1]);
    if (layout.api == Api::clEnqueueTask) return key;
    constexpr int dimensions = 2, global = 4, local_size = 5;
    return mix_sizes(mix_sizes(key, call, global, call.given[dimensions]) + 1, call, local_size,
                     call.given[dimensions]);
  }
  if (layout.region != no_parameter) return mix_sizes(family, call, layout.region, 3);
  if (layout.size != no_parameter) return mix(family, std::bit_width(call.given[layout.size]));
  return layout.count > 2 ? mix(family, layout.api == Api::clEnqueueCommandBufferKHR
                                            ? call.given[2]
                                            : object_hints.get(call.given[1]))
                          : family;
}

// Of the two places that a shape may have, it takes the one that has been idle longer.
Shape& find_shape(uint64_t key, uint32_t tag, uint64_t family) {
  Shape* pair = &shape_table[key % std::size(shape_table) & ~size_t{1}];
  if (pair[0].tag == tag) return pair[0];
  if (pair[1].tag == tag) return pair[1];
  Shape& shape = pair[pair[1].latest < pair[0].latest];
  shape.tag = tag;
  shape.commands = 0;
  shape.to_skip = 0;
  shape.score = flooding_families.get(family) ? proven_score : 0;
  return shape;
}

// The gaps are random, so that samples do not keep step with a loop of the program's.
uint32_t next_gap(ThreadTiming& thread, uint32_t commands) {
  const uint32_t interval = std::clamp(commands / 8, first_interval, last_interval);
  thread.random = mix(thread.random, commands);
  return interval / 2 + static_cast<uint32_t>(thread.random % interval);
}

}  // namespace

bool is_worth_timing(Call& call) {
  const uint64_t family = family_of(call), key = mix(0, shape_key(call, family));
  const auto tag = static_cast<uint32_t>(key >> 32 | 1);
  Shape& shape = find_shape(key, tag, family);
  call.timing.shape = &shape;
  call.timing.shape_tag = tag;

  // The thread's latest return is recent in a flood. After a pause it is not, and the command
  // after this one is the one to be timed.
  const uint64_t now = call.thread->evidence.latest(), before = shape.latest;
  const bool is_flood = now < before || ticks_to_ns(now - before) < flood_pace_ns;
  const uint32_t commands = std::min<uint32_t>(shape.commands + 1, INT32_MAX);
  shape.latest = now;
  shape.commands = commands;
  if (!is_flood || commands <= always_timed_first || shape.score < proven_score) return true;
  if (const uint32_t to_skip = shape.to_skip) {
    shape.to_skip = to_skip - 1;
    return false;
  }
  shape.to_skip = next_gap(call.thread->timing, commands);
  flooding_families.set(family, 1);
  return true;
}

void learn_duration(Shape& shape, uint32_t tag, uint64_t duration_ns) {
  if (shape.tag != tag) return;
  const int32_t change = duration_ns < tiny_command_ns   ? 1
                         : duration_ns < long_command_ns ? -outlier_penalty
                                                         : -best_score;
  shape.score = std::clamp(shape.score + change, 0, best_score);
}

}  // namespace clwhy::recorder
