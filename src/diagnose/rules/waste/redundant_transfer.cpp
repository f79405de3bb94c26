#include <fmt/core.h>

#include <algorithm>

#include "diagnose/rules/waste/waste.hpp"
#include "model/access.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::waste {

const Rule redundant_transfer{
    .id = "redundant-transfer",
    .symptom = "A transfer moved bytes that were already there",
    .background =
        "A buffer keeps its contents between launches. Uploading the same table in every round, or "
        "writing back what was just read, only takes time.",
    .fix = "Transfer only what has changed.",
    .limits =
        "Hashing the data costs time, so this rule needs `clwhy run --hash-transfers`. It leaves "
        "out a buffer that a kernel or the host may have changed. If clwhy cannot read the "
        "kernel's source, declare inputs `const` or create them CL_MEM_READ_ONLY.",
    .example = "example-performance redundant-transfer",
    .remedy = Remedy::reuse,
    .pattern = true,
    .waste = true};

namespace {

// A part of a buffer whose bytes are known, and the call that showed them.
struct Known {
  Region region;
  BlobId blob;
  CallId call;
};

void describe_again(const Model& model, Finding& finding, const Occurrence& worst, CallId earlier) {
  const bool upload = model.commands[worst.command].kind == CommandKind::write;
  const Transfer transfer = *model.transfer_of(worst.command);
  finding.confidence = Confidence::certain;
  finding.headline = fmt::format("{} moved unchanged data, for {}",
                                 count_in_words(upload ? "write" : "read"), cost_in_words);
  finding.explanation = fmt::format(
      "The same {} of {} had crossed with {} at {}, and no command since could have changed them.",
      text::bytes(transfer.bytes()),
      name_object(model, upload ? transfer.dst.memory : transfer.src.memory),
      model.calls[earlier].name(), describe_site(model, earlier));
  finding.remedy = upload
                       ? "write it once, and again only when the host changes it."
                       : "keep the host's copy, and read again only after the device has written.";
  finding.evidence = {{"bytes", static_cast<int64_t>(transfer.bytes())},
                      {"earlier_call", std::string(model.calls[earlier].name())}};
}

class ContentTracker {
 public:
  ContentTracker(const Graph& graph, FindingGroups& groups)
      : graph_(graph), model_(graph.model), groups_(groups), known_(model_.memories.size()) {
    for (const Content& content : model_.contents) {
      const Call& call = model_.calls[content.call];
      if (call.has_command) {
        blobs_[call.command()] = content.blob;
      } else if (call.action() == Action::create && call.object() &&
                 model_.objects[call.object()].type == Type::mem) {
        const Region whole{.extent = {model_.memory(call.object()).size, 1, 1}};
        known_[model_.objects[call.object()].detail].push_back({whole, content.blob, content.call});
      }
    }
  }

  void visit(CommandId id) {
    const CommandKind kind = model_.commands[id].kind;
    if (kind == CommandKind::other)
      for (auto& regions : known_) regions.clear();
    list_accesses(model_, id, accesses_);
    const bool crosses = kind == CommandKind::read || kind == CommandKind::write;
    const auto blob = crosses ? blobs_.find(id) : blobs_.end();
    for (const Access& access : accesses_) {
      // The host may change its own memory unseen.
      if (!access.space.root || model_.memory(access.space.root).form >= Memory::Form::svm)
        continue;
      std::vector<Known>& regions = known_[model_.objects[access.space.root].detail];
      const bool hashed = blob != blobs_.end() && blob->second && access.memory &&
                          access.writes() == (kind == CommandKind::write);
      if (hashed && is_repeat(id, regions, {access.region, blob->second})) continue;
      if (access.writes()) forget(regions, access.region);
      if (hashed) remember(regions, {access.region, blob->second, model_.commands[id].call});
    }
  }

 private:
  bool is_repeat(CommandId id, const std::vector<Known>& regions, const Known& now) {
    const Command& command = model_.commands[id];
    // Reading back what was written may be a check, so only a second read counts.
    const auto same = std::find_if(regions.begin(), regions.end(), [&](const Known& known) {
      return known.region == now.region && known.blob == now.blob &&
             (command.kind == CommandKind::write ||
              model_.calls[known.call].action() == Action::read);
    });
    if (same == regions.end()) return false;
    groups_.add(redundant_transfer,
                {command.call, id, {}, time_taken(graph_, id), Change::call_removed},
                [&model = model_, earlier = same->call](Finding& finding, const Occurrence& worst) {
                  describe_again(model, finding, worst, earlier);
                });
    return true;
  }

  static void forget(std::vector<Known>& regions, const Region& written) {
    std::erase_if(regions, [&](const Known& known) {
      return known.region.begin < written.end() && written.begin < known.region.end();
    });
  }

  static void remember(std::vector<Known>& regions, const Known& known) {
    constexpr size_t most_regions = 64;
    if (regions.size() == most_regions) regions.erase(regions.begin());
    regions.push_back(known);
  }

  const Graph& graph_;
  const Model& model_;
  FindingGroups& groups_;
  std::unordered_map<CommandId, BlobId> blobs_;
  std::vector<std::vector<Known>> known_;  // by Model::memories
  std::vector<Access> accesses_;
};

}  // namespace

void find_redundant_transfers(const Graph& graph, std::vector<Finding>& findings) {
  if (graph.model.contents.empty()) return;
  FindingGroups groups(graph.model);
  ContentTracker tracker(graph, groups);
  for (const CommandId id : graph.model.commands.ids()) tracker.visit(id);
  groups.finish(findings);
}

}  // namespace clwhy::diagnose::waste
