// What a replay works on where the trace lacks the program's data.
#pragma once

#include "experiment/engine/playback.hpp"

namespace clwhy::experiment {

// From the best to the worst.
enum class Input : uint8_t {
  recorded,
  stand_in,  // some of it comes from an upload whose bytes the trace lacks
  unknown,   // or from something that the replay did not repeat at all
};

// By command: what each of a process's commands worked on in this replay.
std::vector<Input> inputs_of_commands(const model::Model& model, model::ProcessId process,
                                      const Script& script, const Outcome& outcome);

// A script as it is made uploads zeros in the place of what it lacks. These are other choices.
enum class StandInData : uint8_t {
  distinct,  // 1, 2, 3... in the buffer's type, and every second float is negative
  harmless,  // floats from 0.5 to 1.5, and zeros elsewhere, since integers may be indexes
};
Script with_stand_in_data(const model::Model& model, Script script, StandInData choice);

}  // namespace clwhy::experiment
