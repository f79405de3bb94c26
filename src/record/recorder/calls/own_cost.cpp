#include "record/recorder/calls/own_cost.hpp"

#include <algorithm>

#include "record/recorder/entry/linker.hpp"
#include "record/recorder/support/heap_array.hpp"
#include "record/recorder/support/slots.hpp"
#include "record/recorder/support/spin_lock.hpp"

namespace clwhy::recorder {
namespace {

Relaxed<uint64_t> timing_cost_ticks, timing_cost_commands;

// Rehearses what every call needs: two readings of the clock and two records.
uint64_t rehearse_calls_ps() {
  constexpr size_t calls = 32, rounds = 4;
  const HeapArray<trace::Encoder> encoder(1);
  if (!encoder.data()) return 0;
  uint8_t bytes[2 * trace::max_record_head];
  uint64_t best = UINT64_MAX;
  for (size_t round = 0; round < rounds; round++) {
    const uint64_t began = ticks();
    for (size_t i = 0; i < calls; i++) {
      const uint64_t words[] = {1, 2, i % 4, 8, 1, i};
      uint8_t* out = encoder.data()->put(bytes, 0, trace::Kind::first_call, ticks(), words, 6, 0);
      out = encoder.data()->put(out, 1, trace::Kind::call_return, ticks(), words, 5, 0);
      asm volatile("" : : "r"(out) : "memory");
    }
    best = std::min(best, ticks() - began);
  }
  return ticks_to_ns(best * 1000 / calls);
}

}  // namespace

void write_call_cost(Stream& stream, const Library& library) {
  const char* path = module_path_of(library.find(Api::clGetPlatformIDs));
  const uint64_t cost_ps = rehearse_calls_ps();
  stream.write(slot::rare, trace::Kind::process, ticks(), {0, 0, 0, 0, 0, cost_ps, 0},
               {{trace::process::loader, path, path ? std::strlen(path) : 0}});
}

// On record at each doubling, so that a program that is killed has a figure too.
void add_timing_cost(Stream& stream, uint64_t duration, uint64_t commands) {
  constexpr uint64_t interruption_ns = 200'000, dearest_command_ns = 5'000;
  if (ticks_to_ns(duration) > interruption_ns + commands * dearest_command_ns) return;
  timing_cost_ticks.add(duration);
  const uint64_t total = timing_cost_commands.add(commands), before = total - commands;
  if ((total ^ before) > before) write_timing_cost(stream);
}

void write_timing_cost(Stream& stream) {
  if (const uint64_t commands = timing_cost_commands)
    stream.write(slot::rare, trace::Kind::process, ticks(),
                 {0, 0, 0, 0, 0, 0, ticks_to_ns(timing_cost_ticks) * 1000 / commands});
}

}  // namespace clwhy::recorder
