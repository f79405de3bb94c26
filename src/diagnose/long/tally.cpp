#include "diagnose/long/tally.hpp"

#include <algorithm>
#include <bit>

#include "model/limits.hpp"
#include "trace/fields.hpp"

namespace clwhy::model {
void fields(auto& io, KernelSite& it) { io(it.file, it.line, it.column, it.text); }
}  // namespace clwhy::model

namespace clwhy::diagnose {

// These lists are a stored format: a change needs a new `tally_version`, and a reader of the old.
constexpr uint32_t tally_version = 1;

void fields(auto& io, Overview::Track& it) { io(it.is_queue, it.number); }
void fields(auto& io, Overview::Block& it) {
  io(it.begin, it.end, it.count, it.busy, it.longest, it.name, it.part);
  io.failed |= it.part > Part::unknown;
}
void fields(auto& io, Windows& it) {
  io(it.count, it.spans, it.has_lost_order, it.has_contents, it.transfer_time, it.overview.shift,
     it.overview.tracks, it.overview.path);
  io.failed |= it.overview.shift > 48;
}
void fields(auto& io, CallStatistics& it) {
  io(it.api, it.count, it.failed, it.total, it.max);
  io.failed |= static_cast<size_t>(it.api) >= trace::api_count || !it.count;
}
void fields(auto& io, KernelTally& it) {
  io(it.launches, it.runs.counts, it.runs.count, it.runs.total, it.runs.min, it.runs.max,
     it.estimated_launches, it.estimate);
}
void fields(auto& io, PhaseTally& it) {
  io(it.phase.name, it.phase.count, it.phase.depth, it.phase.parts, it.order);
}
void fields(auto& io, Gap& it) {
  uint32_t site = it.next_site.index();
  io(it.begin, it.end, it.host, it.next_in_words, site, it.longest_call, it.longest_call_took);
  it.next_site = model::SiteId(site);
  io.failed |= static_cast<size_t>(it.longest_call.value_or(model::Api())) >= trace::api_count;
}
void fields(auto& io, DeviceUse& it) { io(it.first, it.last, it.busy, it.estimated, it.gaps); }
void fields(auto& io, FindingKey& it) { io(it.place, it.call, it.cause); }
void fields(auto& io, PlacedOccurrence& it) {
  io(it.call, it.command, it.other, it.cost, it.change);
}
void fields(auto& io, FindingTally& it) {
  Finding& own = it.finding;
  trace::Excerpt excerpt = it.excerpt ? *it.excerpt : trace::Excerpt();
  io(own.severity, own.confidence, own.headline, own.headline_of_one, own.explanation, own.remedy,
     own.gain, own.kernels, own.count, own.cost, own.saving, own.evidence, own.minor,
     own.kernel_site, own.least_cost, own.gain_is_due, own.device_was_busy, it.worst_cost, it.at,
     it.call, it.occurrences, excerpt, it.excerpt_from, it.lead_from, it.lead_until);
  if (!it.excerpt) it.excerpt = std::make_shared<trace::Excerpt>(std::move(excerpt));
  io.failed |= own.severity > Severity::error || own.confidence > Confidence::certain;
}
void fields(auto& io, Tally& it) {
  io(it.windows, it.from, it.calls, it.kernels, it.bytes_to_device, it.bytes_to_host, it.overhead,
     it.estimated, it.parts, it.phases, it.devices, it.findings, it.damage, it.gaps);
}

namespace {

using model::Duration;

constexpr int bucket_bits = 7;  // 128 to each power of two

uint32_t bucket_of(Duration time) {
  const auto ns = static_cast<uint64_t>(time.count());
  const int dropped = std::max(static_cast<int>(std::bit_width(ns)) - bucket_bits - 1, 0);
  return static_cast<uint32_t>((dropped << bucket_bits) + (ns >> dropped));
}

Duration middle_of(uint32_t bucket) {
  const int dropped = std::clamp(static_cast<int>(bucket >> bucket_bits) - 1, 0, 50);
  const uint64_t low = uint64_t{(bucket - (dropped << bucket_bits)) & 0xFF} << dropped;
  return Duration(low + (uint64_t{1} << dropped >> 1));
}

void add_time(Duration& sum, Duration more) { sum = std::min(sum + more, model::most_in_all); }

void merge_device(DeviceUse& all, const DeviceUse& more) {
  all.first = std::min(all.first, more.first);
  all.last = std::max(all.last, more.last);
  all.busy += more.busy;
  all.estimated |= more.estimated;
  all.gaps.insert(all.gaps.end(), more.gaps.begin(), more.gaps.end());
  std::ranges::sort(all.gaps, {},
                    [](const Gap& it) { return std::pair(it.begin - it.end, it.begin); });
  all.gaps.resize(std::min(all.gaps.size(), DeviceUse::gaps_kept));
}

void merge_finding(FindingTally& all, FindingTally& more) {
  if (more.rank() > all.rank()) std::swap(all, more);
  Finding &kept = all.finding, &other = more.finding;
  // One about the analysis itself has nothing to count.
  if (all.at != model::Time::max()) kept.count += other.count;
  add_time(kept.cost, other.cost);
  if (other.saving) add_time(kept.saving ? *kept.saving : kept.saving.emplace(), *other.saving);
  for (std::string& kernel : other.kernels)
    if (std::ranges::find(kept.kernels, kernel) == kept.kernels.end())
      kept.kernels.push_back(std::move(kernel));
}

// Calls `merge(ours, theirs)` for each key that both have.
template <class Map, class Merge>
void merge_maps(Map& all, Map& more, Merge merge) {
  all.merge(more);
  for (auto& [key, value] : more) merge(all.at(key), value);
}

}  // namespace

void TimeHistogram::add(std::span<const Duration> times) {
  std::vector<uint32_t> dense;
  for (const Duration time : times) {
    const uint32_t bucket = bucket_of(time);
    if (bucket >= dense.size()) dense.resize(bucket + 1);
    dense[bucket]++;
    add_time(total, time);
    min = std::min(min, time);
    max = std::max(max, time);
  }
  count += times.size();
  for (uint32_t bucket = 0; bucket < dense.size(); bucket++)
    if (dense[bucket]) counts[bucket] += dense[bucket];
}

void TimeHistogram::merge(const TimeHistogram& other) {
  for (const auto& [bucket, more] : other.counts) counts[bucket] += more;
  count += other.count;
  add_time(total, other.total);
  min = std::min(min, other.min);
  max = std::max(max, other.max);
}

Duration TimeHistogram::ranked(uint64_t rank) const {
  uint64_t passed = 0;
  for (const auto& [bucket, more] : counts)
    if ((passed += more) > rank) return std::min(std::max(middle_of(bucket), min), max);
  return max;
}

Spread TimeHistogram::spread() const {
  if (!count) return {};
  return {total, min, ranked(count / 2), ranked((count * 99 + 99) / 100 - 1), max};
}

KernelStatistics KernelTally::statistics(const std::string& name) const {
  KernelStatistics row{name, launches, std::min(runs.count, launches), runs.spread()};
  const std::chrono::duration<double, std::nano> each =
      estimated_launches ? estimate / static_cast<double>(estimated_launches)
                         : 1.0 * row.device.median;
  const auto untimed = each * static_cast<double>(launches - row.timed_launches);
  row.estimated_total =
      row.device.total + std::chrono::round<Duration>(std::min(untimed, 1.0 * model::most_in_all));
  const uint64_t kept = std::min<uint64_t>(runs.count, 256);
  for (uint64_t i = 0; i < kept; i++)
    row.runs.push_back(runs.ranked((2 * i + 1) * runs.count / (2 * kept)));
  return row;
}

FindingTally::Rank FindingTally::rank() const {
  return {finding.severity == Severity::error, worst_cost, finding.severity, !finding.minor,
          -at.time_since_epoch()};
}

void Tally::merge(Tally other) {
  windows.count += other.windows.count;
  windows.spans += other.windows.spans;
  windows.has_lost_order |= other.windows.has_lost_order;
  add_time(windows.transfer_time, other.windows.transfer_time);
  windows.has_contents |= other.windows.has_contents;
  windows.overview.merge(std::move(other.windows.overview));
  from = std::min(from, other.from);
  merge_maps(calls, other.calls, [](CallStatistics& all, const CallStatistics& more) {
    all.count += more.count;
    all.failed += more.failed;
    add_time(all.total, more.total);
    all.max = std::max(all.max, more.max);
  });
  merge_maps(kernels, other.kernels, [](KernelTally& all, const KernelTally& more) {
    all.launches += more.launches;
    all.runs.merge(more.runs);
    all.estimated_launches += more.estimated_launches;
    add_time(all.estimate, more.estimate);
  });
  bytes_to_device += other.bytes_to_device;
  bytes_to_host += other.bytes_to_host;
  add_time(overhead, other.overhead);
  estimated += other.estimated;
  parts += other.parts;
  merge_maps(phases, other.phases, [](PhaseTally& all, PhaseTally& more) {
    if (more.order < all.order) std::swap(all, more);
    all.phase.count += more.phase.count;
    all.phase.parts += more.phase.parts;
  });
  merge_maps(devices, other.devices, merge_device);
  merge_maps(findings, other.findings, merge_finding);
  damage.merge(other.damage);
  gaps = std::max(gaps, other.gaps);
  if (other.ending) ending = std::move(other.ending);
}

std::string Tally::packed() const { return trace::pack_fields(tally_version, *this); }

std::optional<Tally> Tally::unpacked(std::string_view bytes) {
  uint32_t version = 0;
  Tally tally;
  if (!trace::unpack_fields(bytes, version, tally) || version != tally_version) return std::nullopt;
  return tally;
}

}  // namespace clwhy::diagnose
