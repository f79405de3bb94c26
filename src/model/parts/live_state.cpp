#include "model/parts/live_state.hpp"

#include <algorithm>

#include "model/order.hpp"

namespace clwhy::model {
namespace {

// All of this is read again by each window, so each kind has a limit.
constexpr size_t live_events_kept = 1024, live_objects_kept = 16384;  // of each type
constexpr size_t released_objects_kept = 64, released_programs_kept = 16;
constexpr size_t unstamped_commands_kept = 16384, held_commands_kept = 64;
constexpr size_t shapes_kept = 512, failed_calls_kept = 16;
// A process may still release objects for a moment after its end is on record.
constexpr Duration time_to_exit = std::chrono::seconds(1);

class LiveChooser {
 public:
  LiveChooser(const Model& model, LiveState& state)
      : model_(model),
        state_(state),
        selection_(state.selection),
        last_uses_(model.objects.size()) {
    for (const Process& process : model.processes)
      is_gone_.push_back(process.ended && *process.ended + time_to_exit < model.run.end);
  }

  // Each thread's open calls, and its latest one.
  void keep_threads() {
    std::vector<bool> has_latest(model_.threads.size());
    for (size_t i = model_.calls.size(); i-- > 0;) {
      const Call& call = model_.calls[CallId(i)];
      if (call.returned && has_latest[call.thread.index()]) continue;
      if (is_gone(CallId(i)) || model_.threads[call.thread].ended) continue;
      // Those that count references come and go with their objects.
      if (call.returned && (call.action() == Action::retain || call.action() == Action::release))
        continue;
      selection_.keep(CallId(i));
      has_latest[call.thread.index()] = true;
    }
    for (const ThreadId id : model_.threads.ids())
      if (!model_.threads[id].ended && !is_gone_[model_.threads[id].process.index()])
        selection_.keep(id);
    const std::span failed(model_.failed_calls);
    for (const CallId id : failed.last(std::min(failed.size(), failed_calls_kept)))
      selection_.keep(id);
  }

  void keep_unfinished_commands(std::vector<CommandId> unstamped) {
    const Order order(model_);
    const auto is_unfinished = [&](CommandId id) {
      const Command& command = model_.commands[id];
      return command.queue && command.kind != CommandKind::rejected && !command.is_retired &&
             !command.completed_by && !order.observed(id) && !is_gone(command.call);
    };
    size_t left = unfinished_commands_kept, i = model_.commands.size();
    while (left && i-- > 0)
      if (const CommandId id(i); is_unfinished(id)) {
        selection_.leave_open(id, model_.commands[id].is_detached);
        left--;
      }
    // Those behind a user event that nobody has set may be what a later call hangs on.
    size_t held_left = held_commands_kept;
    for (const CommandId id : IdRange<Command>(0, left ? 0 : i)) {
      if (!is_unfinished(id)) continue;
      state_.census.has_lost_order = true;
      if (order.allowed(id) || !held_left) continue;
      selection_.leave_open(id, true);
      held_left--;
    }
    std::ranges::sort(unstamped, std::greater());
    unstamped.resize(std::min(unstamped.size(), unstamped_commands_kept));
    for (const CommandId id : unstamped) {
      if (is_unfinished(id)) selection_.leave_open(id, true);
      if (!is_gone(model_.commands[id].call)) selection_.keep(id);
    }
    for (const auto& [map, unmap] : selection_.mappings())
      if (const ObjectId memory = unmap ? ObjectId() : model_.transfer_of(map)->src.memory;
          memory && is_live(memory))
        selection_.keep(map);
  }

  // Also notes the last use of each object.
  void keep_first_launches() {
    std::vector<bool> is_seen(model_.shapes.size());
    size_t shapes_left = shapes_kept;
    for (size_t i = model_.commands.size(); i-- > 0;) {
      const CommandId id(i);
      const Command& command = model_.commands[id];
      if (command.kind == CommandKind::rejected) continue;
      const auto use = [&](ObjectId object) {
        if (object && !last_uses_[object.index()]) last_uses_[object.index()] = id;
      };
      use(command.queue);
      if (command.arguments) use(model_.argument_sets[command.arguments].kernel);
      model_.for_each_memory(id, use);
      const ShapeId shape = command.shape();
      if (!shape || is_seen[shape.index()] || !shapes_left || is_gone(command.call)) continue;
      is_seen[shape.index()] = true;
      shapes_left--;
      selection_.keep(model_.shapes[shape].first);
    }
  }

  void keep_objects() {
    using Dated = std::pair<CallId, ObjectId>;
    std::array<std::vector<Dated>, std::tuple_size_v<decltype(state_.census.objects)>> live,
        released;
    for (const ObjectId id : model_.objects.ids()) {
      const Object& object = model_.objects[id];
      const auto type = static_cast<size_t>(object.type);
      if (object.created ? is_gone(object.created) : object.type == Type::event) continue;
      CallId date = object.created ? object.created : CallId(0);
      if (const CommandId use = last_uses_[id.index()]) date = model_.commands[use].call;
      if (is_live(id)) live[type].emplace_back(date, id);
      if (object.released) released[type].emplace_back(object.released, id);
    }
    const auto latest = [](std::vector<Dated>& objects, size_t most) {
      if (objects.size() > most)
        std::nth_element(objects.begin(), objects.end() - most, objects.end());
      return std::span(objects).last(std::min(objects.size(), most));
    };
    for (size_t i = 0; i < live.size(); i++) {
      const auto type = static_cast<Type>(i);
      for (const Dated& it :
           latest(live[i], type == Type::event ? live_events_kept : live_objects_kept))
        keep_live(it.second);
      for (const Dated& it : latest(
               released[i], type == Type::program ? released_programs_kept : released_objects_kept))
        selection_.keep(it.second);
    }
  }

  void take_census() {
    trace::Census& census = state_.census;
    census.objects = model_.past.rows_left_out;
    std::pair<const trace::ForgottenKey, trace::Forgotten>* latest = nullptr;
    for (const ObjectId id : model_.objects.ids()) {
      const Object& object = model_.objects[id];
      census.objects[static_cast<size_t>(object.type)]++;
      if (!object.created || selection_.keeps(id)) continue;
      const Call& call = model_.calls[object.created];
      const trace::ForgottenKey key{model_.threads[call.thread].process.index(), call.site.index(),
                                    object.type};
      if (!latest || latest->first != key) latest = &*census.forgotten.try_emplace(key).first;
      (is_live(id) ? latest->second.alive : latest->second.released)++;
      if (is_live(id) && object.type == Type::mem && !model_.memory(id).parent)
        latest->second.alive_bytes += model_.memory(id).size;
    }
    std::erase_if(census.forgotten, [&](const auto& entry) {
      return entry.first.process >= is_gone_.size() || is_gone_[entry.first.process];
    });
    census.launches.resize(model_.kernel_names.size());
    for (size_t i = 0; i < census.launches.size(); i++)
      census.launches[i].first = model_.kernel_names[i];
    for (const CommandId id : IdRange<Command>(model_.past.commands, model_.commands.size()))
      if (model_.commands[id].kind == CommandKind::launch)
        census.launches[model_.function_of(id)->name_index].second++;
  }

 private:
  bool is_gone(CallId call) const {
    return is_gone_[model_.threads[model_.calls[call].thread].process.index()];
  }
  bool is_live(ObjectId id) const {
    return !model_.objects[id].released && model_.objects[id].references > 0;
  }

  void keep_live(ObjectId id) {
    selection_.keep(id);
    selection_.keep(last_uses_[id.index()]);
    if (model_.objects[id].type == Type::mem) selection_.keep(model_.memory(id).first_use);
    if (model_.objects[id].type == Type::kernel) selection_.keep_arguments(id);
  }

  const Model& model_;
  LiveState& state_;
  Selection& selection_;
  std::vector<bool> is_gone_;         // by process
  std::vector<CommandId> last_uses_;  // by object
};

}  // namespace

LiveState::LiveState(const Model& model, const Origins& origins, const Unfinished& unfinished)
    : selection(model, origins, {}), census(model.past.census) {
  selection.keep_the_run();
  for (const size_t row : unfinished.callbacks) selection.keep_callback(row);
  for (const size_t row : unfinished.ranges) selection.keep_range(row);
  LiveChooser chooser(model, *this);
  chooser.keep_threads();
  chooser.keep_unfinished_commands(unfinished.unstamped);
  chooser.keep_first_launches();
  chooser.keep_objects();
  selection.close({});
  chooser.take_census();
  census.threads = unfinished.threads_with_calls;
  census.made_unseen = unfinished.made_unseen;
  census.has_gaps = unfinished.has_gaps;
}

}  // namespace clwhy::model
