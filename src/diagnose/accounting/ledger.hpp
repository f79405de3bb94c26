// Adds up the critical path as it is walked, from the end of the run to its start.
#pragma once

#include <vector>

#include "diagnose/accounting/accounting.hpp"
#include "model/model.hpp"

namespace clwhy::diagnose {

class Ledger {
 public:
  explicit Ledger(const model::Model& model);

  model::Time now() const { return now_; }
  // Books the time from `step.begin` until now(), if there is any, and moves now() back. So the
  // parts add up whatever times a damaged trace holds.
  void book(Segment step);
  Accounting finish();

 private:
  struct Boundary {
    model::Time time;
    uint32_t phase;
    bool is_end;
  };
  void list_phases(const model::Model& model);
  model::Time cross_boundaries(const Segment& step);
  void add_to_path(const Segment& step);
  void close_bundle();

  Accounting accounting_;
  model::Time now_, from_, until_;  // only the time between the last two is booked
  model::Duration grain_{};         // shorter steps are bundled
  Segment bundle_, longest_;
  Parts bundled_;
  size_t bundled_steps_ = 0;
  std::vector<Boundary> boundaries_;   // those still ahead, the next last
  std::vector<uint32_t> open_ranges_;  // by phase
};

}  // namespace clwhy::diagnose
