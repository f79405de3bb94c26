// What the launch's memory held when it began.
#pragma once

#include <deque>

#include "experiment/engine/child.hpp"
#include "experiment/launch/subject.hpp"

namespace clwhy::experiment {

// The contents of what `handle` stands for, tightly packed. Throws DriverRefused.
void read_replayed(const model::Memory& memory, uint64_t size, void* handle, const Cl& cl,
                   cl_command_queue queue, char* into);

class Inputs {
 public:
  explicit Inputs(const Subject& subject);

  // Replays the run up to the launch, on the device that `device` names. Returns why that gave no
  // inputs, or nothing if it did. Adds a sentence to `notes` for each thing that it cannot repeat.
  std::optional<std::string> replay(const std::string& device, std::vector<std::string>& notes);
  // Floats from 0.5 to 1.5, and zeros elsewhere, since integers may be indexes.
  void make_up();
  void set(size_t store, std::string_view bytes) {
    bytes.copy(contents_[store].as<char>(), subject_.stores[store].size);
  }

  std::string_view of(size_t store) const {
    return {contents_[store].as<char>(), subject_.stores[store].size};
  }

 private:
  const Subject& subject_;
  std::deque<os::SharedMemory> contents_;  // by store; an image is tightly packed
};

}  // namespace clwhy::experiment
