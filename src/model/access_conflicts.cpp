// Each space remembers, for each region that commands have named, the accesses that a later command
// could still conflict with. An access is forgotten once the host has waited for it, or once a
// write that covers it, and is at least as sure to happen, is known to follow it: whatever follows
// that write follows both.
#include "model/access_conflicts.hpp"

#include <algorithm>
#include <bit>
#include <map>

namespace clwhy::model {
namespace {

// How sure it is that an access touches its whole region. A launch at a global offset is likely to
// touch a part of its own, and so is one given a pointer into an allocation: each such part has its
// own grade, from `first_part` on.
enum Grade : uint32_t { exact, declared, doubtful, first_part };

bool outranks(Grade later, Grade earlier) {
  return later == earlier || (later < earlier && later <= declared);
}

// Regions sort by the magnitude of their span first, so that a search of each magnitude knows how
// far back an overlapping region can begin.
struct HistoryKey {
  int magnitude = 0;
  Region region;
  Grade grade{};
  auto operator<=>(const HistoryKey&) const = default;
};

struct RegionHistory {
  std::vector<AccessRef> writes, reads;
};

struct SpaceHistory {
  std::map<HistoryKey, RegionHistory> regions;
  uint64_t magnitudes = 0;  // a bit for each that may be in use
};

class ConflictFinder {
 public:
  ConflictFinder(const Model& model, Order& order, const ConflictVisitor& visit)
      : model_(model),
        order_(order),
        visit_(visit),
        spaces_(model.processes.size() + model.memories.size()),
        work_left_((model.run.is_window ? first_work / 16 : first_work) +
                   work_per_command * model.commands.size()),
        grading_left_(model.run.is_window ? first_grading / 16 : first_grading),
        has_offsets_(model.functions.size()) {
    for (const Shape& shape : model.shapes)
      if (shape.size.offset != opencl::Sizes{}) has_offsets_[shape.function.index()] = true;
  }

  bool run() {
    std::vector<Access> accesses;
    const Command* listed = nullptr;
    for (const CommandId id : model_.commands.ids()) {
      const Command& command = model_.commands[id];
      if (command.is_detached) continue;
      const bool repeats = listed && command.kind == CommandKind::launch &&
                           listed->kind == command.kind && listed->arguments == command.arguments &&
                           listed->detail == command.detail;
      if (!repeats) list_accesses(model_, id, accesses);
      listed = &command;
      now_ = command.call;
      for (uint32_t slot = 0; slot < accesses.size(); slot++) add({id, slot}, accesses[slot]);
      if (regions_ > sweep_at_) sweep();
    }
    return exhaustive_ && !order_.gave_up();
  }

 private:
  static constexpr int64_t first_work = 5'000'000, first_grading = 1'000'000, work_per_command = 8;
  static constexpr size_t most_regions = 200'000;
  // How many accesses to one region stay in view although a later write was not seen to follow
  // them.
  static constexpr size_t most_unordered = 64, most_unordered_in_a_hurry = 1;

  bool in_a_hurry() const { return work_left_ < 0; }
  bool settled(AccessRef access) const { return order_.synchronized(access.command) <= now_; }

  // Telling grades apart takes time, so a very long run is left with one.
  Grade grade_of(CommandId command, const Access& access) {
    if (access.argument < 0 || grading_left_ < 0) return exact;
    const ShapeId shape = model_.commands[command].shape();
    const FunctionId function = model_.shapes[shape].function;
    if (has_offsets_[function.index()]) return static_cast<Grade>(first_part + shape.index());
    const bool in_a_pool = model_.memory(access.memory).form >= Memory::Form::svm;
    if (in_a_pool) return static_cast<Grade>(first_part + (access.region.begin & INT32_MAX));
    return access.mode == Access::Mode::maybe_write ? doubtful : declared;
  }

  void add(AccessRef ref, const Access& access) {
    const size_t index = access.space.index(model_);
    const Region& region = access.region;
    if (index >= spaces_.size() || region.end() <= region.begin) return;
    SpaceHistory& space = spaces_[index];
    if (in_a_hurry() && space.regions.size() > 4) forget(space);
    RegionHistory* own = nullptr;
    const Grade grade = grade_of(ref.command, access);
    for (uint64_t left = space.magnitudes; left; left &= left - 1)
      compare_magnitude(space, std::countr_zero(left), ref, access, grade, own);
    if (!own) {
      const int magnitude = std::bit_width(region.end() - region.begin) - 1;
      space.magnitudes |= uint64_t{1} << magnitude;
      own = &space.regions[{magnitude, region, grade}];
      regions_++;
    }
    remember(access.writes() ? own->writes : own->reads, ref);
  }

  void compare_magnitude(SpaceHistory& space, int magnitude, AccessRef ref, const Access& access,
                         Grade grade, RegionHistory*& own) {
    const Region& region = access.region;
    const uint64_t longest = (uint64_t{2} << magnitude) - 1, end = region.end();
    auto at =
        space.regions.lower_bound({magnitude, {region.begin - std::min(region.begin, longest)}});
    while (at != space.regions.end() && at->first.magnitude == magnitude &&
           at->first.region.begin < end) {
      const Region& other = at->first.region;
      RegionHistory& history = at->second;
      const bool same = other == region && at->first.grade == grade;
      grading_left_ -= at->first.grade != grade;
      int64_t rows = 0;
      if (other == region || region.overlaps(other, rows)) {
        const bool supersedes =
            access.writes() && region.holds(other) && outranks(grade, at->first.grade);
        compare(history.writes, ref, supersedes, true);
        if (access.writes()) compare(history.reads, ref, supersedes, false);
      }
      if (same) {
        own = &history;
      } else {
        work_left_ -= rows + 1;
      }
      const bool spent = !same && history.writes.empty() && history.reads.empty();
      at = spent ? space.regions.erase(at) : std::next(at);
      regions_ -= spent;
    }
  }

  void compare(std::vector<AccessRef>& earlier, AccessRef later, bool supersedes, bool writes) {
    size_t kept = 0;
    for (const AccessRef one : earlier) {
      if (settled(one)) continue;
      if (one.command != later.command) {
        if (order_.before(one.command, later.command)) {
          if (supersedes && stands_for(later, one)) continue;
        } else if (!order_.before(later.command, one.command)) {
          work_left_ -= 4;
          visit_(one, later);
        }
      }
      earlier[kept++] = one;
    }
    earlier.resize(kept);
    work_left_ -= kept ? kept - 1 : 0;
    const size_t most = in_a_hurry() ? most_unordered_in_a_hurry : most_unordered;
    // Reads pile up in a correct program too; they cost time only while writes keep passing them.
    if (kept > most && (writes || supersedes || in_a_hurry())) {
      earlier.erase(earlier.begin(), earlier.end() - most);
      exhaustive_ = false;
    }
  }

  // Not if a user event holds it back: a command enqueued later could then come between the two.
  bool stands_for(AccessRef later, AccessRef earlier) const {
    return order_.allowed(later.command) <= std::max(now_, order_.allowed(earlier.command));
  }

  void remember(std::vector<AccessRef>& accesses, AccessRef ref) {
    if (accesses.size() == accesses.capacity() && !accesses.empty()) {
      thin_out(accesses, ref);
      if (accesses.size() * 2 > accesses.capacity()) accesses.reserve(accesses.capacity() * 2);
    }
    accesses.push_back(ref);
  }

  // A later access of the same region and kind stands for one that it follows.
  void thin_out(std::vector<AccessRef>& accesses, AccessRef newest) {
    size_t kept = 0;
    for (size_t i = 0; i < accesses.size(); i++) {
      const AccessRef one = accesses[i], next = i + 1 < accesses.size() ? accesses[i + 1] : newest;
      if (settled(one)) continue;
      if (order_.plainly_before(one.command, next.command) && stands_for(next, one)) continue;
      accesses[kept++] = one;
    }
    accesses.resize(kept);
  }

  void forget(SpaceHistory& space) {
    regions_ -= space.regions.size();
    space = {};
    exhaustive_ = false;
  }

  void sweep() {
    const auto is_settled = [&](AccessRef access) { return settled(access); };
    for (SpaceHistory& space : spaces_) {
      regions_ -= std::erase_if(space.regions, [&](const auto& entry) {
        const RegionHistory& history = entry.second;
        return std::all_of(history.writes.rbegin(), history.writes.rend(), is_settled) &&
               std::all_of(history.reads.rbegin(), history.reads.rend(), is_settled);
      });
    }
    if (regions_ > most_regions)
      for (SpaceHistory& space : spaces_) forget(space);
    sweep_at_ = regions_ * 2 + spaces_.size() / 16 + 64;
  }

  const Model& model_;
  Order& order_;
  const ConflictVisitor& visit_;
  std::vector<SpaceHistory> spaces_;
  CallId now_;
  size_t regions_ = 0, sweep_at_ = 0;
  int64_t work_left_, grading_left_;
  std::vector<bool> has_offsets_;  // by function
  bool exhaustive_ = true;
};

}  // namespace

bool find_conflicts(const Model& model, Order& order, const ConflictVisitor& visit) {
  return ConflictFinder(model, order, visit).run();
}

}  // namespace clwhy::model
