// Carries out a script on a device, in this process.
#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "experiment/engine/target.hpp"
#include "experiment/script/script.hpp"

namespace clwhy::experiment {

// What became of a step. All zeros is a step that was not reached.
struct StepResult {
  enum State : uint32_t { waiting, begun, done };
  std::atomic<State> state;
  int32_t status;  // of a call; for a check, the bits in which the CRC differs
  int64_t ns;
};

// Whether the step ended otherwise than in the recording.
inline bool differs(const Step& step, const StepResult& result) {
  return result.state == StepResult::done && step.status && *step.status != result.status;
}

// The status of a call that was not made, because an object that it needs could not be created or
// the library lacks the function.
inline constexpr int32_t not_made = INT32_MIN;

// Releases nothing that the script does not: it is meant for a process that ends soon after.
class Engine {
 public:
  using OtherData = std::function<void(size_t step, std::string_view packed)>;

  // `results`, if given, has a zeroed entry for each step, and is filled in as they happen.
  // `other_data` is shown what each failing check found.
  Engine(const Script& script, const Cl& cl, const Target& target, StepResult* results = nullptr,
         OtherData other_data = {});

  // Goes on from where it stopped, up to but not including step `end`. Commands may still be
  // running afterwards.
  void run(size_t end);

  const Device& device() const;
  const StepResult& result(size_t step) const;
  // Turns the SVM and USM pointers in data from this replay into those of the recording.
  void restore_pointers(std::span<char> bytes) const;

  // What stands for a recorded object now: handle<cl_mem>(id), or handle<void*>(id) for SVM. Null
  // if it has not been created.
  template <class Handle>
  Handle handle(model::ObjectId object) const {
    return static_cast<Handle>(find_handle(object));
  }

 private:
  struct State;
  void* find_handle(model::ObjectId object) const;
  std::shared_ptr<State> state_;  // shared with threads that are stuck in the driver
};

}  // namespace clwhy::experiment
