// Turns what came back from the device into records.
#include <utility>
#include "check/results.hpp"

namespace clwhy::check {
namespace {

using kernel::Proof;
using kernel::Report;
using kernel::ShadowWord;
using kernel::TwinObject;
using kernel::TwinSite;
using trace::Fault;
using trace::Touch;
namespace flag = trace::fault_flag;

class FaultWriter {
 public:
  FaultWriter(uint64_t serial, const Launched& launch)
      : serial_(serial), launch_(launch), twin_(launch.twin->about) {
    for (const Report::Entry& entry : launch.report.entries)
      if (entry.code && entry.site() < twin_.sites.size() && entry.object() < twin_.objects.size())
        entries_.push_back(entry);
    std::ranges::sort(entries_, {}, &Report::Entry::site);
  }

  std::vector<std::string> write_all() {
    std::vector<std::string> gaps;
    if (launch_.report.overflowed) gaps.emplace_back("faults after the first 31 of a launch");
    for (const Report::Entry& entry : entries_) {
      if (entry.kind() == Report::many_barriers)
        gaps.emplace_back("races within a group after its first 16,383 barriers");
      else if (entry.kind() == Report::unknown_pointer)
        gaps.push_back("accesses through a pointer into no known allocation (line " +
                       std::to_string(twin_.sites[entry.site()].place.line) + ")");
      else if (!is_consequence(entry))
        write(entry);
    }
    return gaps;
  }

 private:
  static bool is(const Report::Entry& entry, Fault kind) {
    return entry.kind() == static_cast<uint32_t>(kind);
  }
  template <class Test>
  bool any(Test test) const {
    return std::ranges::any_of(entries_, test);
  }

  bool is_proven(const Report::Entry& vote) const {
    const TwinSite& site = twin_.sites[vote.site()];
    return site.proof == Proof::direct ||
           (site.proof == Proof::if_reached && (site.barriers & launch_.report.barriers_reached));
  }

  // One finding for each cause: leaves out what another entry explains, and what is no fault.
  bool is_consequence(const Report::Entry& entry) const {
    const bool diverges =
        any([&](auto& one) { return is(one, Fault::divergence) && is_proven(one); });
    const bool has_stand_in_values =
        any([](auto& one) { return one.kind() <= static_cast<uint32_t>(Fault::pixel); });
    const auto races = [&](auto& one) {
      return is(one, Fault::race) && one.object() == entry.object();
    };
    switch (entry.kind()) {
      case static_cast<uint32_t>(Fault::outside):
      case static_cast<uint32_t>(Fault::index):
      case static_cast<uint32_t>(Fault::pixel):
        // A CPU has taken work-items along that had turned away.
        return launch_.is_on_cpu && any([&](auto& one) {
                 return is(one, Fault::divergence) && is_proven(one) &&
                        twin_.sites[one.site()].order < twin_.sites[entry.site()].order;
               });
      case static_cast<uint32_t>(Fault::unwritten):
        return diverges || any(races) || any([&](auto& one) {
                 return one.kind() <= static_cast<uint32_t>(Fault::index) &&
                        one.object() == entry.object() &&
                        twin_.sites[one.site()].touch != Touch::load;
               });
      case static_cast<uint32_t>(Fault::race): return diverges;
      case static_cast<uint32_t>(Fault::same_value): return diverges || any(races);
      case static_cast<uint32_t>(Fault::lockstep_race):
        return diverges || twin_.has_sub_group_barrier || any(races);
      case static_cast<uint32_t>(Fault::divergence):
        // A GPU lets each work-item go its own way, so there a barrier that none reached is none.
        return !is_proven(entry) &&
               (diverges ||
                (!launch_.is_on_cpu && twin_.sites[entry.site()].proof == Proof::if_reached));
      case Report::garbage_used:
      case Report::non_finite_global: return true;
      case Report::non_finite_local:
        if (!any([](auto& one) { return one.kind() == Report::non_finite_global; }) ||
            any([&](auto& one) {
              return is(one, Fault::non_finite) && one.site() == entry.site();
            }))
          return true;
        [[fallthrough]];
      case static_cast<uint32_t>(Fault::non_finite):
        return diverges || has_stand_in_values ||
               any([&](auto& one) { return is(one, Fault::removed_test); });
      default: return false;
    }
  }

  std::vector<uint64_t> global_id(uint64_t item, const std::vector<uint64_t>& group) const {
    const uint64_t items = std::max<uint64_t>(1, group[0] * group[1] * group[2]);
    std::vector<uint64_t> id(3);
    uint64_t within = item % items, groups = item / items;
    for (size_t axis = 0; axis < 3; axis++) {
      const uint64_t size = std::max<uint64_t>(1, group[axis]);
      const uint64_t count = (launch_.global[axis] + size - 1) / size;
      id[axis] = launch_.offset[axis] + groups % count * size + within % size;
      within /= size;
      groups /= count;
    }
    return id;
  }

  void add_place(Record& record, uint8_t key, const TwinSite& site) const {
    const kernel::TwinPlace& place = site.place;
    if (!place.line) return;
    record.add_list(
        key, {place.unit, place.line, place.column, static_cast<uint64_t>(site.touch), site.bytes});
    record.add(key + 1, place.file);
    record.add(key + 2, place.text);
    record.add(key + 3, site.expression);
  }

  // A value that passed through local memory has that object's bit, and is put down to the first
  // read.
  const Report::Entry* use_of(const Report::Entry& read) const {
    const auto bit_of = [](const Report::Entry& entry) { return 1U << entry.object() % 32; };
    uint32_t read_objects = 0;
    const Report::Entry* first = nullptr;
    for (const Report::Entry& entry : entries_)
      if (is(entry, Fault::unwritten)) {
        read_objects |= bit_of(entry);
        if (!first) first = &entry;
      }
    for (const Report::Entry& entry : entries_)
      if (entry.kind() == Report::garbage_used &&
          ((entry.a & bit_of(read)) || (&read == first && !(entry.a & read_objects))))
        return &entry;
    return nullptr;
  }

  static Touch touch_of(ShadowWord word, const TwinSite& site) {
    return word.state() < ShadowWord::write                        ? Touch::load
           : word.state() < ShadowWord::count || site.stores_lanes ? Touch::store
                                                                   : Touch::atomic;
  }

  // Marks repeat in a kernel with very many accesses, and then name no site.
  TwinSite site_of(ShadowWord word) const {
    const auto has_mark = [&](const TwinSite& site) {
      return site.mark == static_cast<int32_t>(word.mark());
    };
    TwinSite site = std::ranges::count_if(twin_.sites, has_mark) == 1
                        ? *std::ranges::find_if(twin_.sites, has_mark)
                        : TwinSite{};
    site.touch = touch_of(word, site);
    return site;
  }

  void write(const Report::Entry& entry) const {
    const Fault kind = entry.kind() == Report::non_finite_local ? Fault::non_finite
                                                                : static_cast<Fault>(entry.kind());
    TwinSite site = twin_.sites[entry.site()], other;
    const TwinObject object =
        kind == Fault::non_finite ? TwinObject{} : twin_.objects[entry.object()];
    constexpr uint64_t axis_mask = (1 << 21) - 1;
    const std::vector<uint64_t> group{entry.group & axis_mask, entry.group >> 21 & axis_mask,
                                      entry.group >> 42};
    const uint64_t group_items = std::max<uint64_t>(1, group[0] * group[1] * group[2]);
    std::optional<uint64_t> other_item;
    uint64_t a = entry.a, b = entry.b, c = entry.c, flags = site.flags;
    uint64_t size =
        launch_.sizes.contains(object.argument) ? launch_.sizes.at(object.argument) : object.size;
    if (entry.object() == TwinObject::allocation && launch_.allocations.contains(entry.b))
      size = launch_.allocations.at(entry.b);

    switch (kind) {
      case Fault::outside:
        b = uint64_t{entry.reach} + site.bytes;
        if (entry.object() == TwinObject::null || (object.argument && !size))
          flags |= flag::null_pointer;
        break;
      case Fault::unwritten:
        if (const Report::Entry* use = use_of(entry))
          other = twin_.sites[use->site()];
        else
          flags |= flag::unused;
        break;
      case Fault::misaligned:
      case Fault::index: b = site.figure; break;
      case Fault::race:
      case Fault::same_value:
      case Fault::lockstep_race: {
        const ShadowWord theirs{entry.b}, mine{entry.c};
        other = site_of(theirs);
        site.touch = touch_of(mine, site);
        b = static_cast<uint64_t>(other.touch);
        c = site.stores_lanes && other.stores_lanes &&
            std::max(mine.state(), theirs.state()) == ShadowWord::atomic;
        flags |= twin_.flags | (other.flags & flag::stores_constant);
        if (other.order > site.order) flags |= flag::other_is_later;
        if (theirs.item() != mine.item() &&
            launch_.global[0] * launch_.global[1] * launch_.global[2] <= ShadowWord::most_items / 2)
          other_item = theirs.item();
        break;
      }
      case Fault::divergence:
        other = twin_.sites.at(site.related);
        other_item = entry.item - entry.item % group_items + entry.a;
        if (!is_proven(entry)) flags |= flag::unproven;
        break;
      case Fault::non_finite:
        if (entry.other_site < twin_.sites.size()) other = twin_.sites[entry.other_site];
        // In place of an object, the entry says whether what was stored is a NaN.
        if (entry.object()) flags |= flag::stored_nan;
        if (entry.object() ? twin_.expects_nan : twin_.expects_infinity) flags |= flag::handled;
        break;
      default: break;
    }
    Record record(trace::Kind::fault, {serial_, static_cast<uint64_t>(kind), flags, entry.count, a,
                                       b, c, entry.d, static_cast<uint64_t>(object.space),
                                       object.argument, size, object.element_bytes, site.figure});
    record.add(trace::fault::name, object.name);
    record.add(trace::fault::element_type, object.element_type);
    record.add_list(trace::fault::item, global_id(entry.item, group));
    if (other_item) record.add_list(trace::fault::other_item, global_id(*other_item, group));
    record.add_list(trace::fault::group, group);
    add_place(record, trace::fault::place, site);
    add_place(record, trace::fault::other_place, other);
    add_place(record, trace::fault::declaration, {.place = object.place});
    record.write();
  }

  uint64_t serial_;
  const Launched& launch_;
  const kernel::Twin& twin_;
  std::vector<Report::Entry> entries_;
};

}  // namespace

std::vector<std::string> write_faults(uint64_t serial, const Launched& launch) {
  return FaultWriter(serial, launch).write_all();
}

// An element counts as written if any byte of it is, since a struct has padding.
std::vector<std::string> write_faults(uint64_t serial, const Download& download) {
  if (download.rows.empty()) return {};
  const uint64_t start = download.rows.front(), element = download.writer.element_bytes;
  const uint64_t origin = download.buffer.offset;
  Ranges written = download.known;
  for (auto at = download.marks.begin(); at != download.marks.end();) {
    const auto begin = std::find(at, download.marks.end(), 1);
    at = std::find(begin, download.marks.end(), 0);
    written.add(start + (begin - download.marks.begin()), start + (at - download.marks.begin()));
  }
  uint64_t first = UINT64_MAX, last = 0, bytes = 0;
  const auto add_gap = [&](uint64_t begin, uint64_t end, uint64_t row_end) {
    begin = origin + (begin - origin + element - 1) / element * element;
    if (end != row_end) end = origin + (end - origin) / element * element;
    if (begin >= end) return;
    first = std::min(first, begin), last = end, bytes += end - begin;
  };
  for (const uint64_t row : download.rows) {
    const uint64_t row_end = row + download.row_bytes;
    uint64_t at = row;
    written.for_each(row, row_end, [&](uint64_t begin, uint64_t end) {
      add_gap(std::exchange(at, end), begin, row_end);
    });
    add_gap(at, row_end, row_end);
    // From now on, the shadow need not be asked.
    if (written.holds(row, row_end)) download.buffer.storage->mark_written(row, row_end);
  }
  if (!bytes) return {};
  const uint64_t items = download.writer.items;
  const bool is_tail = last - first == bytes && last == download.rows.back() + download.row_bytes;
  const bool is_short = is_tail && items > 1 && first - origin == items * element;
  Record record(trace::Kind::fault,
                {serial, static_cast<uint64_t>(Fault::unwritten_download),
                 is_short ? uint64_t{flag::short_launch} : 0, 0, first - origin, last - origin,
                 bytes, download.rows.size() * download.row_bytes,
                 static_cast<uint64_t>(trace::Space::global), 0, download.buffer.size, element});
  record.add(trace::fault::element_type, download.writer.element_type);
  record.write();
  return {};
}

}  // namespace clwhy::check
