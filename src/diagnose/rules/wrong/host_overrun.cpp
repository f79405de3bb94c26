// Transfers whose host pointer lies in memory of a known size, and that run past its end.
#include <algorithm>
#include <map>

#include "diagnose/rules/wrong/wording.hpp"

namespace clwhy::diagnose::wrong {

const Rule host_overrun{
    .id = "host-overrun",
    .symptom = "A transfer runs past the end of its host memory",
    .background =
        "A driver checks a transfer against the buffer, but takes the host pointer on trust. A "
        "download that is too long overwrites whatever follows the host memory, and an upload "
        "sends it.",
    .fix =
        "Make the host memory as large as the transfer, or the transfer smaller. The finding gives "
        "both sizes.",
    .limits =
        "clwhy knows the size of host memory only where OpenCL handed it out, as a mapping or an "
        "SVM or USM allocation. For memory from malloc or on the stack, use AddressSanitizer.",
    .evidence = "`size` is the bytes needed, and `limit` the bytes that are there.",
    .example = "example-mistakes host-overrun",
    .remedy = Remedy::correct_call};

namespace {

class OverrunFinder {
 public:
  explicit OverrunFinder(Inquiry& inquiry) : inquiry_(inquiry), model_(inquiry.model) {}

  void see(CommandId id) {
    const Command& command = model_.commands[id];
    if (!has_transfer(command.kind)) return;
    const Transfer transfer = model_.transfer(command.transfer());
    if (command.kind == CommandKind::map) {
      const uint64_t begin = transfer.dst.offset;
      mappings_.emplace(
          std::pair(transfer.src.memory, begin),
          Mapping{begin + transfer.dst.slice_pitch * transfer.extent[2], command.call});
    } else if (command.kind == CommandKind::unmap) {
      close(transfer);
    } else if (transfer.bytes()) {
      check(id, transfer, transfer.src, command.kind == CommandKind::write, false);
      check(id, transfer, transfer.dst, command.kind == CommandKind::read, true);
    }
  }

 private:
  struct Mapping {
    uint64_t end;
    CallId call;
  };

  // Of several maps that gave one pointer, the longest stays.
  void close(const Transfer& unmap) {
    const auto [first, last] = mappings_.equal_range({unmap.dst.memory, unmap.src.offset});
    if (first != last)
      mappings_.erase(std::min_element(
          first, last, [](const auto& a, const auto& b) { return a.second.end < b.second.end; }));
  }

  void check(CommandId id, const Transfer& transfer, const Endpoint& side, bool is_host_pointer,
             bool writes) {
    const ObjectId holder = side.pinned_by    ? side.pinned_by
                            : is_host_pointer ? side.memory
                                              : ObjectId();
    // The address of memory that was released may have been given out again.
    if (!holder || model_.objects[holder].released < model_.commands[id].call) return;
    const uint64_t end = Region::of(side, transfer.extent).end();
    Mapping room{model_.memory(holder).size, model_.objects[holder].created};
    if (side.pinned_by) {
      // The program's own array may go on after the part that it made a buffer of.
      if (model_.memory(model_.root_of(holder)).flags & CL_MEM_USE_HOST_PTR) return;
      room = {side.offset, {}};
      auto next = mappings_.upper_bound({holder, side.offset});
      while (next != mappings_.begin() && std::prev(next)->first.first == holder) {
        if ((--next)->second.end >= end) return;
      }
      // Mappings that adjoin count as one.
      for (; next != mappings_.end() && next->first <= std::pair(holder, room.end); ++next)
        if (next->second.end > room.end) room = next->second;
    }
    if (end <= room.end || room.end <= side.offset || !inquiry_.claim(model_.commands[id].call))
      return;
    const uint64_t needed = end - side.offset, available = room.end - side.offset;
    const std::string what =
        (side.pinned_by ? "the mapping of " : "") + name_object(model_, holder);
    const auto describe = [=, &model = model_](Finding& finding, const Occurrence&) {
      finding.severity = Severity::error;
      finding.confidence = Confidence::certain;
      finding.headline = text::capitalized(fmt::format("{} runs {} past the end of its host memory",
                                                       describe_command(model, id),
                                                       text::bytes(needed - available)));
      finding.explanation = fmt::format(
          "It needs {} from its pointer on. That lies in {} ({}), which has {} from there, so it "
          "{} "
          "whatever follows.",
          text::count(needed, "byte"), what, locate(model, room.call), text::count(available),
          writes ? "overwrites" : "sends");
      finding.remedy = fmt::format("make that memory {} longer, or transfer less.",
                                   text::count(needed - available, "byte"));
      finding.evidence = {{"size", whole(needed)},
                          {"limit", whole(available)},
                          {"host_memory_site", locate(model, room.call)}};
      doubt_if_gaps(model, finding);
    };
    inquiry_.groups.add(host_overrun, {model_.commands[id].call, id}, describe);
  }

  Inquiry& inquiry_;
  const Model& model_;
  std::multimap<std::pair<ObjectId, uint64_t>, Mapping> mappings_;  // by object and pointer
};

}  // namespace

void find_host_overruns(Inquiry& inquiry) {
  OverrunFinder finder(inquiry);
  for (const CommandId id : inquiry.model.commands.ids()) finder.see(id);
}

}  // namespace clwhy::diagnose::wrong
