// Whether a variant's output is the recorded launch's.
#pragma once

#include <optional>
#include <string>

#include "experiment/launch/bench.hpp"

namespace clwhy::tune {

// Some inputs, and what the original kernel makes of them.
class Standard {
 public:
  // `changed` has other contents for some stores.
  Standard(const experiment::Subject& subject, const experiment::Inputs& inputs,
           std::vector<std::string> changed = {});

  // Puts the inputs on the device. With `only_outputs`, just those that the original overwrites.
  void load(experiment::DeviceMemory& memory, bool only_outputs) const;
  // After a run of the original. Throws DriverRefused if it wrote past the end of a buffer.
  void take_output(experiment::DeviceMemory& memory);
  bool has_output() const { return has_output_; }
  bool changes_nothing() const;

  // After another run: how its output differs, if it does; it throws as above. Floats may be apart
  // by `tolerance` times the larger of the expected value and the mean magnitude in the buffer, and
  // `largest_error` grows to what they are. All else must be equal to the bit.
  std::optional<std::string> difference(experiment::DeviceMemory& memory, double tolerance,
                                        double& largest_error);

 private:
  std::string_view input(size_t store) const;
  void refuse_overruns(experiment::DeviceMemory& memory) const;

  const experiment::Subject& subject_;
  const experiment::Inputs& inputs_;
  std::vector<std::string> changed_;
  std::vector<std::string> expected_;  // by store; empty for one that the launch leaves as it was
  bool has_output_ = false;
  std::string found_;
};

}  // namespace clwhy::tune
