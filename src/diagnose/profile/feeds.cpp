#include <algorithm>
#include <map>

#include "diagnose/profile/launches.hpp"
#include "opencl/cl.hpp"

namespace clwhy::diagnose::profile {
namespace {

void add_feed(Feed& total, const Feed& more) {
  total.count += more.count;
  total.bytes += more.bytes;
  total.timed_bytes += more.timed_bytes;
  total.time += more.time;
}

// Gives each transfer into a buffer to the next kernel that uses it, and each one out to the last.
class FeedFinder {
 public:
  explicit FeedFinder(const Graph& graph)
      : graph_(graph),
        model_(graph.model),
        last_users_(model_.memories.size(), no_kernel),
        has_arrivals_(model_.memories.size()) {
    for (const Memory& memory : model_.memories) {
      const CallId created = model_.objects[memory.object].created;
      if (created && !memory.parent && memory.flags & CL_MEM_COPY_HOST_PTR)
        arrive({memory.object, CommandKind::other, true, 1, memory.size, memory.size,
                model_.calls[created].duration()});
    }
  }

  void visit(CommandId id) {
    const CommandKind kind = model_.commands[id].kind;
    if (kind == CommandKind::launch) return visit_launch(id);
    const auto transfer = has_transfer(kind) ? model_.transfer_of(id) : std::nullopt;
    if (!transfer) return;
    const auto run = graph_.run_time(id);
    Feed feed{{}, kind, true, 1, transfer->bytes(), run ? transfer->bytes() : 0, run.value_or(0ns)};
    if (transfer->dst.memory) {
      feed.memory = model_.root_of(transfer->dst.memory);
      arrive(feed);
    } else if (transfer->src.memory) {
      feed.memory = model_.root_of(transfer->src.memory);
      feed.inward = false;
      if (const uint32_t kernel = last_users_[row_of(feed.memory)]; kernel != no_kernel)
        credit(kernel, feed);
    }
  }

  std::vector<std::vector<Feed>> finish() const {
    std::vector<std::vector<Feed>> feeds(model_.kernel_names.size());
    for (const auto& [key, feed] : totals_) feeds[std::get<0>(key)].push_back(feed);
    for (auto& list : feeds)
      std::stable_sort(list.begin(), list.end(),
                       [](const Feed& a, const Feed& b) { return a.time > b.time; });
    return feeds;
  }

 private:
  static constexpr uint32_t no_kernel = UINT32_MAX;
  uint32_t row_of(ObjectId memory) const { return model_.objects[memory].detail; }

  void arrive(const Feed& feed) {
    has_arrivals_[row_of(feed.memory)] = true;
    const auto [entry, is_new] = arrivals_.try_emplace({feed.memory, feed.kind}, feed);
    if (!is_new) add_feed(entry->second, feed);
  }

  void visit_launch(CommandId id) {
    const Function* function = model_.function_of(id);
    if (!function) return;
    model_.for_each_memory(id, [&](ObjectId memory) {
      const ObjectId root = model_.root_of(memory);
      last_users_[row_of(root)] = function->name_index;
      if (!has_arrivals_[row_of(root)]) return;
      has_arrivals_[row_of(root)] = false;
      auto entry = arrivals_.lower_bound({root, CommandKind()});
      for (; entry != arrivals_.end() && entry->first.first == root; entry = arrivals_.erase(entry))
        credit(function->name_index, entry->second);
    });
  }

  // Buffers that one place makes over and over share a row.
  void credit(uint32_t kernel, const Feed& feed) {
    const CallId created = model_.objects[feed.memory].created;
    const SiteId place = created ? model_.sites[model_.calls[created].site].place : SiteId();
    const auto [entry, is_new] = totals_.try_emplace(
        {kernel, place, model_.memory(feed.memory).size, feed.kind, feed.inward}, feed);
    if (!is_new) add_feed(entry->second, feed);
  }

  const Graph& graph_;
  const Model& model_;
  std::vector<uint32_t> last_users_;
  std::vector<bool> has_arrivals_;
  std::map<std::pair<ObjectId, CommandKind>, Feed> arrivals_;
  std::map<std::tuple<uint32_t, SiteId, uint64_t, CommandKind, bool>, Feed> totals_;
};

}  // namespace

std::vector<std::vector<Feed>> find_feeds(const Graph& graph) {
  FeedFinder finder(graph);
  for (const CommandId id : graph.model.commands.ids()) finder.visit(id);
  return finder.finish();
}

}  // namespace clwhy::diagnose::profile
