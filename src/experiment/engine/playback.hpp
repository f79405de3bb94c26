// Runs a whole script in a child process, and says what became of it.
#pragma once

#include <functional>
#include <map>

#include <set>
#include "experiment/engine/child.hpp"
#include "experiment/engine/emulation.hpp"
#include "experiment/engine/target.hpp"
#include "experiment/script/script.hpp"

namespace clwhy::experiment {

struct PlaySettings {
  Target target;
  const Emulation* emulation = nullptr;  // in the place of the target's device
  // A step that takes longer is a hang. The second applies where the recording hung.
  model::Duration step_limit = std::chrono::seconds(60), hang_limit = std::chrono::seconds(3);
};

// With limits that leave room for the run's slowest call.
PlaySettings settings_for(const model::Model& model, const Script& script, std::string device);

struct Outcome {
  struct Result {
    bool begun = false, done = false;
    bool made = true;  // false if something that it needs could not be created
    int32_t status = 0;
    model::Duration time{};
  };
  std::vector<Result> results;            // by step
  std::vector<size_t> differences;        // steps whose status or checksum is not the recorded one
  std::map<size_t, std::string> samples;  // of the first differing checks, by step
  Script::Ending ending{};
  int signal = 0;              // of a crash
  std::string device;          // empty if it ended before it had one
  std::string output, errors;  // what kernels and the driver printed

  std::optional<size_t> last_open_step() const;
  // The recorded launches that were enqueued, and whose queue was then seen to finish.
  std::set<model::CallId> finished_launches(const Script& script) const;
  bool matches(const Script& script) const {
    return differences.empty() && ending == script.ending;
  }
};

// Where a replay writes its results as they come, so that they outlive it.
class Journal {
 public:
  explicit Journal(const Script& script, const std::string& file = "");

  // In the child: runs the script. Kills the process if a step passes its limit.
  void perform(const PlaySettings& settings);

  // In the parent.
  size_t steps_begun();
  Outcome outcome(int signal) const;

 private:
  struct Head;
  const Script& script_;
  os::SharedMemory memory_;
  size_t begun_ = 0;
};

Outcome play(const Script& script, const PlaySettings& settings,
             const std::function<void(double fraction)>& progress = {});

}  // namespace clwhy::experiment
