// A mapped buffer belongs to the host until it is unmapped, even on an in-order queue.
#include <algorithm>
#include <unordered_map>

#include "diagnose/rules/wrong/wording.hpp"

namespace clwhy::diagnose::wrong {
namespace {

struct OpenMap {
  CommandId command;
  uint64_t pointer;
  Access access;
};

bool needs_unmap(const Memory& memory) {
  return memory.form < Memory::Form::svm ||
         (memory.form == Memory::Form::svm && !(memory.flags & CL_MEM_SVM_FINE_GRAIN_BUFFER));
}

void describe_use_while_mapped(const Model& model, Finding& finding, const Occurrence& worst) {
  const Transfer mapping = *model.transfer_of(worst.other);
  finding.severity = Severity::warning;
  finding.confidence = Confidence::likely;
  finding.headline = text::capitalized(fmt::format("{} uses {} while it is mapped",
                                                   describe_command(model, worst.command),
                                                   name_object(model, mapping.src.memory)));
  finding.explanation = fmt::format(
      "It was mapped with {} at {}, and no unmap had been enqueued. The result is undefined: it "
      "works where host and device share memory, and gives stale data where the mapping is a copy.",
      opencl::map_flags_name(mapping.map_flags), locate(model, model.commands[worst.other].call));
  finding.remedy = fmt::format("enqueue {} before this command, and map again after it.",
                               model.call_of(worst.other).api == Api::clEnqueueSVMMap
                                   ? "clEnqueueSVMUnmap"
                                   : "clEnqueueUnmapMemObject");
  finding.evidence = {{"cause", std::string("still-mapped")},
                      {"earlier_site", locate(model, model.commands[worst.other].call)}};
  doubt_if_gaps(model, finding);
}

void describe_second_map(const Model& model, Finding& finding, const Occurrence& worst) {
  const std::string earlier = locate(model, model.commands[worst.other].call);
  finding.severity = Severity::warning;
  finding.confidence = Confidence::certain;
  finding.headline = text::capitalized(
      fmt::format("{} overlaps another map for writing", describe_command(model, worst.command)));
  finding.explanation = fmt::format(
      "The first is {}, and no unmap had been enqueued. This driver accepted the call. Another may "
      "refuse it, or give each map a copy, and then one unmap undoes the other's writes.",
      command_at(model, worst.other));
  finding.remedy = "unmap the first before this call, or map regions that do not overlap.";
  finding.evidence = {{"cause", std::string("overlapping-maps")}, {"earlier_site", earlier}};
  doubt_if_gaps(model, finding);
}

class MapWatcher {
 public:
  explicit MapWatcher(Inquiry& inquiry) : inquiry_(inquiry), model_(inquiry.model) {}

  void see(CommandId id) {
    const CommandKind kind = model_.commands[id].kind;
    if (kind == CommandKind::map) {
      open(id);
    } else if (kind == CommandKind::unmap) {
      close(id);
    } else if (!open_.empty()) {
      bool names_mapped = false;
      model_.for_each_memory(
          id, [&](ObjectId memory) { names_mapped |= open_.count(model_.root_of(memory)) != 0; });
      if (names_mapped) check(id);
    }
  }

 private:
  static constexpr size_t most_maps_of_one_buffer = 16;
  static constexpr uint64_t still_mapped = 1, overlapping_maps = UINT64_MAX;  // causes of `race`

  void open(CommandId id) {
    list_accesses(model_, id, accesses_);
    if (accesses_.empty() || !needs_unmap(model_.memory(accesses_[0].memory))) return;
    auto& maps = open_[model_.root_of(accesses_[0].memory)];
    const auto overlapped = std::ranges::find_if(maps, [&](const OpenMap& map) {
      return map.access.writes() && accesses_[0].writes() && collides(map, id, accesses_[0]);
    });
    if (overlapped != maps.end())
      inquiry_.groups.add(
          race, {model_.commands[id].call, id, overlapped->command},
          [&model = model_](Finding& finding, const Occurrence& worst) {
            describe_second_map(model, finding, worst);
          },
          overlapping_maps);
    if (maps.size() < most_maps_of_one_buffer)
      maps.push_back({id, model_.transfer_of(id)->dst.offset, accesses_[0]});
  }

  void close(CommandId id) {
    const auto transfer = model_.transfer_of(id);
    if (!transfer || !transfer->dst.memory) return;
    const auto found = open_.find(model_.root_of(transfer->dst.memory));
    if (found == open_.end()) return;
    std::erase_if(found->second,
                  [&](const OpenMap& map) { return map.pointer == transfer->src.offset; });
    if (found->second.empty()) open_.erase(found);
  }

  void check(CommandId id) {
    list_accesses(model_, id, accesses_);
    for (const Access& access : accesses_) {
      const auto found = access.memory ? open_.find(model_.root_of(access.memory)) : open_.end();
      if (found == open_.end()) continue;
      for (const OpenMap& map : found->second) {
        if (!collides(map, id, access)) continue;
        inquiry_.groups.add(
            race, {model_.commands[id].call, id, map.command},
            [&model = model_](Finding& finding, const Occurrence& worst) {
              describe_use_while_mapped(model, finding, worst);
            },
            still_mapped);
        return;
      }
    }
  }

  bool collides(const OpenMap& map, CommandId id, const Access& access) {
    int64_t work = 0;
    if (!map.access.writes() && !(access.mode == Access::Mode::write)) return false;
    if (!map.access.region.overlaps(access.region, work)) return false;
    // An allocation may be a pool of arrays, of which a kernel is given just one.
    if (model_.memory(access.memory).form == Memory::Form::svm &&
        (access.argument < 0 || access.region.begin < map.access.region.begin))
      return false;
    // One that a user event holds back may yet follow the unmap; an unordered one is a plain race.
    Order& order = inquiry_.order();
    return order.allowed(id) == model_.commands[id].call && order.before(map.command, id);
  }

  Inquiry& inquiry_;
  const Model& model_;
  std::unordered_map<ObjectId, std::vector<OpenMap>> open_;  // by root
  std::vector<Access> accesses_;
};

}  // namespace

void find_uses_while_mapped(Inquiry& inquiry) {
  MapWatcher watcher(inquiry);
  for (const CommandId id : inquiry.model.commands.ids()) watcher.see(id);
}

}  // namespace clwhy::diagnose::wrong
