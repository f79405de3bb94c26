// clwhy run --keep-last
#pragma once

#include <deque>
#include <future>

#include "diagnose/long/survey.hpp"
#include "record/collect/recording.hpp"

namespace clwhy::cli {

// The user gives one of the two, and the other is never reached.
struct KeepLast {
  model::Duration time = model::Duration::max();
  uint64_t bytes = UINT64_MAX;

  static KeepLast parse(const std::string& typed);  // throws text::BadInput
};

// Analyses a trace while it is written, and replaces its older calls with their results.
class Keeper {
 public:
  Keeper(collect::Recording& recording, KeepLast limit);
  Keeper(const Keeper&) = delete;
  ~Keeper();

  void wait();  // after this it has no thread until the next pass, so the process may fork

 private:
  // Windows that are dropped together.
  struct Stretch {
    trace::Checkpoint start;
    diagnose::Tally tally;
  };

  void after_pass();
  void step();
  void open(const std::string& path);
  void add(const trace::Checkpoint& start, diagnose::Tally window);
  const trace::Checkpoint& start_of(size_t stretch) const;
  size_t stretches_to_drop() const;
  void drop(size_t count);

  collect::Recording& recording_;
  const KeepLast limit_, stretch_limit_;
  std::chrono::steady_clock::time_point next_step_;
  std::atomic<uint64_t> size_read_ = 0;

  std::unique_ptr<model::Loader> loader_;
  std::optional<diagnose::Survey> survey_;  // its total is of the dropped windows
  std::deque<Stretch> stretches_;
  bool has_warned_ = false;
  std::future<void> step_;
};

}  // namespace clwhy::cli
