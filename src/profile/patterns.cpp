#include "profile/patterns.hpp"

#include <algorithm>
#include <span>
#include <unordered_map>

#include <cmath>
#include <tuple>
#include "profile/counts.hpp"

namespace clwhy::profile {
namespace {

using Entries = std::span<const LogEntry>;

constexpr double usual_share = 0.6;
constexpr uint64_t ways_of_a_cache = 8;
constexpr uint64_t bank_bytes = 4, window = kernel::CountingLayout::window;

uint32_t group_of(const LogEntry& entry) { return entry.item >> 16; }
uint32_t local_id_of(const LogEntry& entry) { return entry.item & 0xffff; }
std::pair<uint32_t, uint32_t> moment_of(const LogEntry& entry) {
  return {group_of(entry), entry.when};
}
int64_t distance(const LogEntry& from, const LogEntry& to) {
  return static_cast<int64_t>(to.address() - from.address());
}

// Calls `visit` with each run of entries that have the same key.
template <class Key, class Visit>
void for_each_run(Entries entries, const Key& key, const Visit& visit) {
  for (size_t begin = 0, end = 0; begin < entries.size(); begin = end) {
    while (end < entries.size() && key(entries[end]) == key(entries[begin])) end++;
    visit(entries.subspan(begin, end - begin));
  }
}

class Votes {
 public:
  void add(int64_t value) {
    votes_[value]++;
    total_++;
  }
  void add_none() { total_++; }
  bool any() const { return total_ != 0; }
  std::optional<int64_t> usual() const {
    for (const auto& [value, votes] : votes_)
      if (static_cast<double>(votes) >= usual_share * static_cast<double>(total_)) return value;
    return std::nullopt;
  }

 private:
  std::unordered_map<int64_t, uint64_t> votes_;
  uint64_t total_ = 0;
};

// The distinct pieces of `piece` bytes that accesses of `bytes` touch.
std::vector<uint64_t> pieces_touched(Entries request, uint64_t bytes, uint64_t piece) {
  std::vector<uint64_t> pieces;
  for (const LogEntry& entry : request)
    for (uint64_t at = entry.address() / piece; at * piece < entry.address() + bytes; at++)
      pieces.push_back(at);
  std::ranges::sort(pieces);
  pieces.erase(std::unique(pieces.begin(), pieces.end()), pieces.end());
  return pieces;
}

class PatternFinder {
 public:
  PatternFinder(const Outline& outline, const Outline::Access& access, const Counts& counts,
                const Traits& traits)
      : access_(access),
        traits_(traits),
        row_(std::max<uint64_t>(1, counts.local[0])),
        runs_in_an_item_(counts.most[outline.regions[access.region].scope]) {}

  // The entries are ordered by group, `when` and local id.
  AccessPattern find(Entries entries) {
    Entries earlier;
    const auto warp = [&](const LogEntry& it) { return local_id_of(it) / traits_.lanes; };
    for_each_run(entries, moment_of, [&](Entries together) {
      const bool follows =
          !earlier.empty() && together[0].when % window &&
          moment_of(earlier[0]) == std::pair(group_of(together[0]), together[0].when - 1);
      compare_neighbours(together, follows ? earlier : Entries());
      for_each_run(together, warp, [&](Entries request) { add_request(request); });
      draw(together, follows);
      earlier = together;
    });
    return finish();
  }

 private:
  static const LogEntry* find_item(Entries entries, uint64_t item) {
    const auto found = std::ranges::lower_bound(entries, item, {}, &LogEntry::item);
    return found != entries.end() && found->item == item ? &*found : nullptr;
  }

  void compare_neighbours(Entries together, Entries earlier) {
    for (size_t i = 0; i < together.size(); i++) {
      const LogEntry& entry = together[i];
      if (const LogEntry* before = find_item(earlier, entry.item))
        iterations_.add(distance(*before, entry));
      if (const LogEntry* below = find_item(together, entry.item + row_))
        rows_.add(distance(entry, *below));
      if (!i || (row_ > 1 && local_id_of(entry) / row_ != local_id_of(together[i - 1]) / row_))
        continue;
      const int64_t apart = entry.item - together[i - 1].item;
      const int64_t bytes = distance(together[i - 1], entry);
      apart&& bytes % apart == 0 ? items_.add(bytes / apart) : items_.add_none();
    }
  }

  // A wide access is served a part of the lanes at a time.
  void add_bank_passes(Entries request) {
    const uint64_t lanes = std::max<uint64_t>(
        1, traits_.banks * bank_bytes / std::max<uint64_t>(access_.bytes, bank_bytes));
    const auto part = [&](const LogEntry& it) { return local_id_of(it) / lanes; };
    for_each_run(request, part, [&](Entries served) {
      std::vector<uint64_t> words(traits_.banks);
      for (const uint64_t word : pieces_touched(served, access_.bytes, bank_bytes))
        words[word % traits_.banks]++;
      sums_.bank_passes += static_cast<double>(std::ranges::max(words));
      sums_.least_bank_passes++;
    });
  }

  void add_request(Entries request) {
    sums_.requests++;
    sums_.lanes += static_cast<double>(request.size());
    std::unordered_map<uint64_t, uint64_t> users;
    uint64_t most = 0;
    for (const LogEntry& entry : request) most = std::max(most, ++users[entry.address()]);
    sums_.same_address += static_cast<double>(most);
    used_bytes_ += static_cast<double>(users.size() * access_.bytes);
    if (access_.space != trace::Space::local)
      sums_.fetches +=
          static_cast<double>(pieces_touched(request, access_.bytes, traits_.fetch_bytes).size());
    else if (traits_.banks)
      add_bank_passes(request);
  }

  // Keeps the fullest run of iterations of a group's first lanes.
  void draw(Entries together, bool follows) {
    constexpr uint64_t fewest_drawn = 16;
    if (!follows) drawing_.clear();
    const uint64_t lanes = std::max(traits_.lanes, fewest_drawn);
    std::vector<int64_t>& row = drawing_.emplace_back(lanes, -1);
    drawn_ = follows ? drawn_ : 0;
    for (const LogEntry& entry : together)
      if (local_id_of(entry) / lanes == local_id_of(together[0]) / lanes) {
        row[local_id_of(entry) % lanes] = static_cast<int64_t>(entry.address());
        drawn_++;
      }
    if (drawn_ <= most_drawn_) return;
    most_drawn_ = drawn_;
    sums_.picture = drawing_;
  }

  // A CPU fetches for one work-item at a time, and keeps a line while it moves along it.
  double used_share(const AccessPattern& pattern) const {
    const auto fetch = static_cast<double>(traits_.fetch_bytes);
    const std::optional<int64_t> stride =
        pattern.walks ? pattern.iteration_stride : pattern.item_stride;
    if (traits_.is_cpu && stride)
      return *stride ? std::min(1.0, access_.bytes / std::min<double>(std::abs(*stride), fetch))
                     : 1;
    return sums_.fetches > 0 ? std::min(1.0, used_bytes_ / (sums_.fetches * fetch)) : 1;
  }

  AccessPattern finish() const {
    if (!sums_.requests) return {};
    AccessPattern pattern = sums_;
    pattern.item_stride = items_.usual();
    pattern.row_stride = rows_.usual();
    pattern.iteration_stride = iterations_.usual();
    pattern.iterates = iterations_.any();
    pattern.walks = pattern.iterates && runs_in_an_item_ > ways_of_a_cache;
    for (double* sum : {&pattern.lanes, &pattern.fetches, &pattern.same_address,
                        &pattern.bank_passes, &pattern.least_bank_passes})
      *sum /= static_cast<double>(sums_.requests);
    if (pattern.least_bank_passes <= 0) pattern.bank_passes = pattern.least_bank_passes = 1;
    pattern.used_share = used_share(pattern);
    int64_t lowest = INT64_MAX;
    for (const std::vector<int64_t>& row : pattern.picture)
      for (const int64_t address : row) lowest = address < 0 ? lowest : std::min(lowest, address);
    lowest -= lowest % static_cast<int64_t>(traits_.fetch_bytes);
    for (std::vector<int64_t>& row : pattern.picture)
      for (int64_t& address : row) address -= address < 0 ? 0 : lowest;
    return pattern;
  }

  const Outline::Access& access_;
  const Traits& traits_;
  const uint64_t row_, runs_in_an_item_;
  AccessPattern sums_{.bank_passes = 0, .least_bank_passes = 0, .same_address = 0};
  double used_bytes_ = 0;
  Votes items_, rows_, iterations_;
  std::vector<std::vector<int64_t>> drawing_;
  uint64_t drawn_ = 0, most_drawn_ = 0;
};

}  // namespace

Patterns find_patterns(const Outline& outline, const Counts& counts, const Traits& traits) {
  const size_t regions = outline.regions.size();
  std::vector<LogEntry> log = counts.log;
  std::ranges::sort(log, {}, [](const LogEntry& it) {
    return std::pair(uint64_t{it.probe()} << 48 | uint64_t{group_of(it)} << 32 | it.when, it.item);
  });
  Patterns patterns{std::vector<AccessPattern>(outline.accesses.size()),
                    std::vector<double>(regions), std::vector<double>(regions)};
  const auto request = [&](const LogEntry& it) {
    return std::tuple(group_of(it), it.when, local_id_of(it) / traits.lanes);
  };
  for_each_run(log, std::mem_fn(&LogEntry::probe), [&](Entries entries) {
    const size_t probe = entries[0].probe();
    if (probe < regions) {
      double requests = 0, fewest = 0;
      for_each_run(entries, request, [&](Entries) { requests++; });
      for_each_run(entries, moment_of, [&](Entries together) {
        fewest += static_cast<double>(opencl::divide_up(together.size(), traits.lanes));
      });
      const auto all = static_cast<double>(entries.size()),
                 lanes = static_cast<double>(traits.lanes);
      patterns.active_lanes[probe] = std::min(all / requests, lanes);
      patterns.active_if_sorted[probe] = outline.sees_groups ? all / fewest : lanes;
    } else if (probe - regions < outline.accesses.size()) {
      patterns.accesses[probe - regions] =
          PatternFinder(outline, outline.accesses[probe - regions], counts, traits).find(entries);
    }
  });
  for (size_t i = 0; i < regions; i++)
    if (const int32_t parent = outline.regions[i].parent; patterns.active_lanes[i] <= 0)
      patterns.active_lanes[i] =
          parent < 0 ? static_cast<double>(traits.lanes) : patterns.active_lanes[parent];
  return patterns;
}

}  // namespace clwhy::profile
