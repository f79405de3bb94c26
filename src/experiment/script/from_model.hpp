// Turns a recorded process into a script.
#pragma once

#include "experiment/script/script.hpp"
#include "model/load.hpp"

namespace clwhy::experiment {

inline constexpr size_t max_calls = 4'000'000;

// What make_script needs the trace to be loaded with.
inline model::LoadOptions script_load_options() {
  return {.call_details = max_calls, .captured_data = true, .most_calls = max_calls};
}

struct ScriptOptions {
  model::Duration shortest_pause = std::chrono::milliseconds(1);
  bool idle_pauses = false;  // also keep gaps during which no command was outstanding
};

// Throws text::BadInput for a run of more than max_calls.
Script make_script(const model::Model& model, model::ProcessId process,
                   const ScriptOptions& options = {});

std::string nothing_to_replay(
    const model::Model& model);  // a message, for a run with no such process

// Those that made a context, the one with most calls first.
std::vector<model::ProcessId> replayable_processes(const model::Model& model);

uint64_t packed_size(const model::Memory& memory);  // of an image, without its pitches
// The positions of the command's arguments that are memory which it may write.
std::vector<size_t> changeable_arguments(const model::Model& model, model::CommandId command);

// Of the kernel in this variable; none for any other variable, or no_variable.
model::FunctionId function_in(const model::Model& model, const Script& script, uint32_t variable);

}  // namespace clwhy::experiment
