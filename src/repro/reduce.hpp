// From a run and a goal to the script that a reproducer ships.
#pragma once

#include <functional>
#include <set>

#include "experiment/script/from_model.hpp"
#include "repro/goal.hpp"

namespace clwhy::repro {

struct ReduceOptions {
  bool no_data = false, no_source = false;
  bool check = false;  // replay; without it, nothing from the trace is run
  std::string device;
  model::Duration budget = std::chrono::seconds(60);
  std::function<void(const std::string&)> progress;
};

struct Reduction {
  enum class Check : uint8_t {
    not_tried,
    no_device,       // `detail` says why
    passed,          // `detail` is the device, here and below
    ends_otherwise,  // the finding appears, but a status or the ending differs
    failed,
  };
  Script script;
  Check check{};
  std::string detail;
  std::string difference;  // a clause on why the last replay failed, if the goal is no finding
  size_t replays = 0;
  bool out_of_time = false;
  bool has_stand_ins = false;
  std::set<std::string_view> lost_rules;  // of the goal's: the last replay that passed lacks them
};

// Fits the goal's watches to what the replays show.
Reduction reduce(const model::Model& model, Goal& goal, const ReduceOptions& options);

}  // namespace clwhy::repro
