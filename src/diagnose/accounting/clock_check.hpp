// Tests a device's stamps against the host's clock, which bounds them independently.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "model/ids.hpp"

namespace clwhy::model {
struct Model;
}

namespace clwhy::diagnose {

struct ClockCheck {
  enum class Fault : uint8_t {
    none,
    unusable,    // zero, or END before START
    frozen,      // they do not advance with the host's clock
    wrong_rate,  // they advance at another rate
    too_long,    // a command ran for longer than the host waited for it
    too_short,   // kernels take a nanosecond or so, whatever their size
    coarse,      // a tick is as long as the commands
  };
  model::ObjectId device;
  Fault fault = Fault::none;
  uint64_t checked = 0, faulty = 0;  // commands
  uint64_t covered_faulty = 0;       // of those, the ones in the model's part of the run
  model::CommandId example;          // a faulty one
  double rate = 1;                   // device time for each unit of host time
  model::Duration tick{};            // the smallest step that the stamps take

  // A few bad stamps spoil only their own commands, and coarse ones are still right on the whole.
  bool trusted() const { return fault == Fault::coarse || faulty * 2 <= checked; }
};

// One for each of Model::devices.
std::vector<ClockCheck> check_clocks(const model::Model& model);

std::string_view key_of(ClockCheck::Fault fault);  // in JSON: "too-short"
// The evidence against a clock, in a sentence or two; empty if it has no fault.
std::string describe_fault(const model::Model& model, const ClockCheck& check);

}  // namespace clwhy::diagnose
