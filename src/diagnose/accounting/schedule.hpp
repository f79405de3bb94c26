// When every command ran, on the host's clock: measured where it was timed, and otherwise estimated
// between its enqueue and the waits that saw it complete. No command starts before its enqueue or
// its prerequisites' ends, so a time may differ from Model::times() by the clocks' error.
#pragma once

#include <unordered_map>
#include <vector>

#include "diagnose/accounting/clock_check.hpp"
#include "model/ids.hpp"

namespace clwhy::diagnose {

struct Schedule {
  struct Span {
    model::Time start, end;
    model::Duration run() const { return end - start; }
  };

  const Span& operator[](model::CommandId id) const { return spans[id.index()]; }
  bool measured(model::CommandId id) const { return measured_commands[id.index()]; }
  // Prerequisites come before what needs them.
  model::CommandId nth_to_start(size_t n) const {
    return start_order.empty() ? model::CommandId(n) : start_order[n];
  }

  std::vector<Span> spans;
  std::vector<bool> measured_commands;
  std::vector<model::CommandId> start_order;  // empty if it is the order of the ids
  // For a command that was ready but had to wait for its device: the one that held the device.
  std::unordered_map<model::CommandId, model::CommandId> rivals;
  std::vector<ClockCheck> clocks;  // by Model::devices
  // By Model::devices: the usual pause between two commands that were both ready.
  std::vector<model::Duration> turnarounds;
};

Schedule schedule_commands(const model::Model& model);

}  // namespace clwhy::diagnose
