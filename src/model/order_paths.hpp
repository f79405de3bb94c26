// Whether a path of prerequisites leads from one command to another, in 8 bytes a command.
//
// The graph is cut into chains, in which each command waits for the one before: an in-order queue,
// the barriers of another queue, a run of events. Two labels a command answer nearly every question
// at once. The others take a search, whose results are remembered by chain.
#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "model/model.hpp"

namespace clwhy::model {

class Paths {
 public:
  explicit Paths(const Model& model);

  // Needs first < second. Also true if the search runs out of steps.
  bool exists(CommandId first, CommandId second);
  bool on_one_chain(CommandId a, CommandId b) const {
    return labels_[a.index()].chain == labels_[b.index()].chain;
  }
  bool gave_up() const { return gave_up_; }

 private:
  struct Label {
    CommandId chain;  // its first command
    CommandId exit;   // the first command of another chain that depends on this one
  };
  // Where on one chain the commands that depend on `source` begin.
  struct Memo {
    CommandId source, chain;
    uint32_t no_below = 0, yes_from = UINT32_MAX;
  };
  struct Step {
    CommandId command;
    uint32_t tried = 0;
  };
  enum class Answer : uint8_t { no, yes, open };

  void label_chains();
  void label_exits();
  Answer look_up(CommandId id);
  Memo& memo_of(CommandId id);
  bool search(CommandId from);
  bool enter(CommandId id);

  const Model& model_;
  std::vector<Label> labels_;
  std::vector<Memo> memos_;
  std::array<CommandId, 4> goals_;  // the source, its exit, that one's exit and so on
  std::vector<Step> trail_;
  int64_t steps_left_;
  bool gave_up_ = false;
};

}  // namespace clwhy::model
