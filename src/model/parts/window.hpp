// Reads a run of any length as a series of small models. Each starts from a checkpoint and overlaps
// its neighbours, and together they cover each moment of the run once.
//
//   records   checkpoint | margin |  ...........  | margin | margin |
//                                 from            next     until
//                                              checkpoint
#pragma once

#include "model/parts/loader.hpp"
#include "model/parts/selection.hpp"

namespace clwhy::model {

// How far apart checkpoints are. The first limit that is reached counts.
struct Pace {
  uint64_t records = 1 << 18, margin = 1 << 12;
  bool stretches = true;  // to stay well above the size of a checkpoint
  Duration time = Duration::max();
  uint64_t bytes = UINT64_MAX;  // of the file

  static Pace usual();  // unless CLWHY_WINDOW gives a number of records
};

class Window {
 public:
  // Is given the next window's checkpoint as soon as there is one, and says whether it is stored in
  // the trace. It is not called for the last window.
  using OnNext = std::function<void(trace::Checkpoint next, bool is_stored)>;

  // Its `from` and `until` stay within the part that the loader's options name.
  Window(Loader& loader, const trace::Checkpoint& start, Pace pace, const OnNext& on_next);
  Window(const Window&) = delete;

  const trace::Checkpoint& start() const { return start_; }
  Selection select(CallId end = {}) const { return {model, origins_, end}; }
  struct Extract {
    trace::Excerpt excerpt;
    std::unordered_map<CallId, uint64_t> entries;  // the number of each call's first record
  };
  // Reads the window's records again, for closed selections.
  std::vector<Extract> extract(std::span<const Selection> selections) const;

  Model model;
  trace::ReadResult read;
  bool is_last = true;  // of the run or the part

 private:
  Loader& loader_;
  const trace::Checkpoint& start_;
  Origins origins_;
  uint64_t end_record_ = 0;
};

// For exactly that time, from the nearest one in the trace.
trace::Checkpoint checkpoint_at(Loader& loader, Time time);
// The same, from this earlier one.
trace::Checkpoint checkpoint_at(Loader& loader, Time time, trace::Checkpoint start);

}  // namespace clwhy::model
