#include "model/order_paths.hpp"

#include <algorithm>

namespace clwhy::model {
namespace {

constexpr unsigned path_memo_bits = 15;
constexpr int64_t first_path_steps = 10'000'000, path_steps_per_command = 16;

// Such a command's chain is kept for the next one of its queue.
bool is_backbone(const Model& model, const Command& command) {
  return command.kind == CommandKind::barrier ||
         (command.queue && !model.queue(command.queue).out_of_order);
}

}  // namespace

Paths::Paths(const Model& model)
    : model_(model),
      labels_(model.commands.size()),
      memos_(size_t{1} << path_memo_bits),
      steps_left_(first_path_steps + path_steps_per_command * labels_.size()) {
  label_chains();
  label_exits();
}

void Paths::label_chains() {
  std::vector<bool> continued(labels_.size()), kept(labels_.size());
  for (const CommandId id : model_.commands.ids()) {
    const Command& command = model_.commands[id];
    kept[id.index()] = is_backbone(model_, command);
    CommandId tail;
    if (kept[id.index()] && command.previous && !continued[command.previous.index()]) {
      tail = command.previous;
    } else {
      for (const CommandId earlier : model_.wait_list(id))
        if (!kept[earlier.index()] && !continued[earlier.index()]) tail = earlier;
    }
    labels_[id.index()].chain = tail ? labels_[tail.index()].chain : id;
    if (tail) continued[tail.index()] = true;
  }
}

void Paths::label_exits() {
  for (size_t i = labels_.size(); i-- > 0;) {
    const Label later = labels_[i];
    model_.for_each_prerequisite(CommandId(i), [&](CommandId id) {
      Label& label = labels_[id.index()];
      label.exit = std::min(label.exit, label.chain == later.chain ? later.exit : CommandId(i));
    });
  }
}

bool Paths::exists(CommandId first, CommandId second) {
  const Label source = labels_[first.index()];
  if (source.chain == labels_[second.index()].chain || source.exit == second) return true;
  if (source.exit > second) return false;
  goals_.fill({});
  goals_[0] = first;
  for (size_t i = 1; i < goals_.size() && goals_[i - 1] < second; i++)
    goals_[i] = labels_[goals_[i - 1].index()].exit;
  const Answer answer = look_up(second);
  return answer == Answer::open ? search(second) : answer == Answer::yes;
}

Paths::Answer Paths::look_up(CommandId id) {
  const CommandId chain = labels_[id.index()].chain;
  for (const CommandId goal : goals_)
    if (goal <= id && labels_[goal.index()].chain == chain) return Answer::yes;
  if (id < goals_[1]) return Answer::no;
  const Memo& memo = memo_of(id);
  if (id.index() >= memo.yes_from) return Answer::yes;
  return id.index() < memo.no_below ? Answer::no : Answer::open;
}

Paths::Memo& Paths::memo_of(CommandId id) {
  const CommandId source = goals_[0], chain = labels_[id.index()].chain;
  const uint64_t key = uint64_t{source.index()} << 32 | chain.index();
  Memo& memo = memos_[key * 0x9E3779B97F4A7C15 >> (64 - path_memo_bits)];
  if (memo.source != source || memo.chain != chain) memo = {source, chain};
  return memo;
}

// True if a direct prerequisite is already known to depend on the source.
bool Paths::enter(CommandId id) {
  trail_.push_back({id});
  const CommandId previous = model_.commands[id].previous;
  if (previous && look_up(previous) == Answer::yes) return true;
  const auto list = model_.wait_list(id);
  return std::any_of(list.begin(), list.end(), [&](CommandId earlier) {
    steps_left_--;
    return look_up(earlier) == Answer::yes;
  });
}

// Depth first, back through the prerequisites.
bool Paths::search(CommandId from) {
  trail_.clear();
  for (CommandId next = from; true;) {
    if (--steps_left_ < 0) return gave_up_ = true;
    if (next && enter(next)) break;
    Step& step = trail_.back();
    const auto list = model_.wait_list(step.command);
    if (step.tried > list.size()) {
      Memo& memo = memo_of(step.command);
      memo.no_below = std::max(memo.no_below, step.command.index() + 1);
      trail_.pop_back();
      if (trail_.empty()) return false;
      next = {};
      continue;
    }
    next = step.tried < list.size() ? list[step.tried] : model_.commands[step.command].previous;
    step.tried++;
    if (next && look_up(next) == Answer::no) next = {};
  }
  for (const Step& step : trail_) {
    Memo& memo = memo_of(step.command);
    memo.yes_from = std::min(memo.yes_from, step.command.index());
  }
  return true;
}

}  // namespace clwhy::model
