#include "check/host/watches.hpp"

#include <algorithm>
#include <atomic>
#include <cstring>

#include "os/thread.hpp"
#include "os/watchpoint.hpp"

namespace clwhy::check::host {
namespace {

constexpr size_t most_watched_threads = 32;
// A hit costs some microseconds, so a word with many that prove nothing is let go.
constexpr unsigned most_idle_hits = 256;

// The handler takes no lock. It reads what its own thread wrote, and changes only an armed watch.
struct Watch {
  enum class State : uint8_t { idle, armed, hit };
  std::atomic<State> state;
  os::Watchpoint point;
  uint64_t serial, address, bytes, value;
  bool loads_too, is_near_edge;
  unsigned rank;  // the highest gives way first
  unsigned idle_hits;
  uint64_t hit_number;
  recorder::ProgramStack stack;
};

struct WatchedThread {
  std::atomic<uint64_t> id;  // 0 if the entry is free
  std::array<Watch, os::watchpoints_per_thread> watches;
};

WatchedThread watched_threads[most_watched_threads];
std::atomic<uint64_t> hits_so_far;
os::ThreadKey watched_thread_key;
thread_local WatchedThread* own_watches;  // not for the handler: its first use may allocate

template <class Visit>
void for_each_watch(Visit visit) {
  for (WatchedThread& thread : watched_threads)
    if (thread.id)
      for (Watch& watch : thread.watches) visit(watch);
}

void disarm(Watch& watch) {
  auto armed = Watch::State::armed;
  if (watch.state.compare_exchange_strong(armed, Watch::State::idle)) watch.point.stop();
}

void note_hit(Watch& watch, const void* instruction) {
  const bool is_same_value =
      !watch.loads_too &&
      !std::memcmp(&watch.value, recorder::from_word<const void*>(watch.address), watch.bytes);
  if (is_same_value || !services().take_stack(instruction, watch.stack)) {
    if (++watch.idle_hits == most_idle_hits) disarm(watch);
    return;
  }
  watch.point.stop();
  watch.hit_number = ++hits_so_far;
  auto armed = Watch::State::armed;
  watch.state.compare_exchange_strong(armed, Watch::State::hit);
}

void on_hit(int watchpoint, const void* instruction) {
  const uint64_t id = os::thread_id();
  for (WatchedThread& thread : watched_threads) {
    if (thread.id != id) continue;
    for (Watch& watch : thread.watches)
      if (watch.state == Watch::State::armed && watch.point.id() == watchpoint)
        note_hit(watch, instruction);
  }
}

// The widest aligned word that holds that byte of the region, and nothing outside it.
std::pair<uint64_t, uint64_t> word_at(const Region& region, uint64_t offset) {
  const uint64_t row = region.row_start(offset / region.extent[0]);
  for (uint64_t bytes = sizeof(uint64_t);; bytes /= 2) {
    const uint64_t address = (row + offset % region.extent[0]) & -bytes;
    if (address >= row && address + bytes <= row + region.extent[0]) return {address, bytes};
  }
}

// An idle watch, or else the one that matters least, unless that matters more than `rank`.
Watch* find_room(uint64_t serial, unsigned rank) {
  Watch* least = nullptr;
  for (Watch& watch : own_watches->watches) {
    if (watch.state == Watch::State::idle) return &watch;
    if (watch.state == Watch::State::armed && watch.serial != serial && watch.rank >= rank &&
        (!least || std::pair(watch.rank, least->serial) > std::pair(least->rank, watch.serial)))
      least = &watch;
  }
  return least;
}

bool enlist_thread() {
  if (own_watches) return true;
  auto* free = std::ranges::find_if(watched_threads, [](auto& thread) { return !thread.id; });
  if (free == std::end(watched_threads) || !watched_thread_key.set(free)) return false;
  free->id = os::thread_id();
  own_watches = free;
  return true;
}

}  // namespace

bool watch(const WatchRequest& request) {
  // A callback's thread may be the driver's, which goes on to make the transfer.
  if (services().is_in_callback() || !os::listen_for_watchpoints(on_hit) || !enlist_thread())
    return false;
  const Region& region = request.region;
  const uint64_t size = region.bytes(), scattered = request.serial * 0x9e3779b97f4a7c15 >> 16;
  // A minor claim's first word ranks between the second and the third of another's.
  unsigned rank = request.is_minor ? 3 : 0;
  std::vector<uint64_t> taken;
  for (const uint64_t offset : {uint64_t{0}, size / 2, size - 1, scattered % size}) {
    const auto [address, bytes] = word_at(region, offset);
    if (std::ranges::count(taken, address)) continue;
    Watch* room = find_room(request.serial, rank);
    if (!room) break;
    disarm(*room);
    room->serial = request.serial;
    room->address = address;
    room->bytes = bytes;
    room->loads_too = request.loads_too;
    room->is_near_edge =
        region.rows() > 1 ||
        std::min(address - region.begin, region.end() - address - bytes) < os::widest_overread;
    room->rank = rank;
    room->idle_hits = 0;
    if ((!request.loads_too && !os::copy_if_readable(&room->value, address, bytes)) ||
        !room->point.watch(address, bytes, request.loads_too))
      return !taken.empty();
    room->state = Watch::State::armed;
    taken.push_back(address);
    rank += 2;
  }
  return true;
}

void stop_watching(uint64_t serial) {
  for_each_watch([&](Watch& watch) {
    if (watch.serial == serial) disarm(watch);
  });
}

bool is_watched(uint64_t serial) {
  bool found = false;
  for_each_watch(
      [&](Watch& watch) { found |= watch.serial == serial && watch.state != Watch::State::idle; });
  return found;
}

bool confirm_watches() {
  const auto is_armed = [](const Watch& watch) { return watch.state == Watch::State::armed; };
  if (!own_watches || std::ranges::none_of(own_watches->watches, is_armed) ||
      os::listen_for_watchpoints(on_hit))
    return true;
  std::ranges::for_each(own_watches->watches, disarm);
  return false;
}

std::vector<Hit> take_hits() {
  std::vector<Watch*> hit;
  for_each_watch([&](Watch& watch) {
    if (watch.state == Watch::State::hit) hit.push_back(&watch);
  });
  std::ranges::sort(hit, {}, &Watch::hit_number);
  std::vector<Hit> hits;
  for (Watch* watch : hit) {
    const bool may_be_overread = watch->loads_too && watch->is_near_edge;
    uint32_t site = 0;
    if (!(may_be_overread && os::is_in_c_library(recorder::from_word<const void*>(
                                 watch->stack.native.addresses[0]))) &&
        services().find_site(watch->stack, site))
      hits.push_back({watch->serial, watch->address, site, may_be_overread});
    watch->state = Watch::State::idle;
  }
  return hits;
}

void forget_watches_after_fork() {
  for (WatchedThread& thread : watched_threads) {
    if (!thread.id.exchange(0)) continue;
    for (Watch& watch : thread.watches) watch.state = Watch::State::idle, watch.point.close();
  }
  own_watches = nullptr;
}

void on_exit_of_watched_thread(void (*on_exit)(void*)) { watched_thread_key.create(on_exit); }

void close_watches() {
  if (!own_watches) return;
  for (Watch& watch : own_watches->watches) {
    disarm(watch);
    watch.state = Watch::State::idle;
    watch.point.close();
  }
  std::exchange(own_watches, nullptr)->id = 0;
}

}  // namespace clwhy::check::host
