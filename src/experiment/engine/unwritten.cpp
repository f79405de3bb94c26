#include "experiment/engine/unwritten.hpp"

#include <algorithm>

#include "experiment/script/from_model.hpp"
#include "opencl/cl.hpp"

namespace clwhy::experiment {

Script with_memory_preset(const model::Model& model, Script script, char byte) {
  script.owned = std::make_shared<std::deque<std::string>>();  // the caller's keeps the older data
  const uint32_t block = script.add({.kind = Variable::Kind::host});
  const Value bytes = script.add(Data::Role::contents, "");
  uint64_t size = 1;
  std::vector<Step> steps(1);
  for (Step& original : script.steps) {
    Step& step = steps.emplace_back(std::move(original));
    Value* host = step.argument("host");
    const bool allocates = step.does(trace::Action::allocate) && !step.overlaps &&
                           !step.is(Api::clDeviceMemAllocINTEL);
    if (step.result == no_variable || !(allocates || (host && !host->names_variable()))) continue;
    const model::Memory& memory = model.memory(script.variables[step.result].object);
    if (memory.parent) continue;
    size = std::max({size, memory.size, packed_size(memory)});
    if (allocates) {
      steps.push_back(make_store(Value::in(step.result), bytes, memory.size, step.lane));
    } else {
      *host = Value::in(block);
      step.argument("flags")->number |= CL_MEM_COPY_HOST_PTR;
    }
  }
  script.variables[block].size = size;
  script.data[bytes.index].bytes = script.owned->emplace_back(size, byte);
  steps[0] = make_store(Value::in(block), bytes, size, 0);
  script.steps = std::move(steps);
  return script;
}

std::vector<size_t> checks_of_unwritten_memory(const model::Model& model, const Script& script,
                                               const PlaySettings& settings,
                                               const Outcome& outcome) {
  std::vector<size_t> suspects = outcome.differences;
  std::erase_if(suspects, [&](size_t i) {
    return script.steps[i].op != Step::Op::check || !outcome.results[i].made;
  });
  const auto play_with = [&](char byte) {
    if (suspects.empty()) return std::vector<Outcome::Result>();
    const Script preset = with_memory_preset(model, script, byte);
    const Outcome played = play(preset, settings);
    std::vector<Outcome::Result> results;
    for (size_t i = 0; i < preset.steps.size(); i++)
      if (preset.steps[i].op != Step::Op::store || preset.steps[i].origin)
        results.push_back(played.results[i]);
    std::erase_if(suspects, [&](size_t i) { return !results[i].done || !results[i].made; });
    return results;
  };
  // As floats these are ordinary numbers, which leave a mark on a sum.
  const auto first = play_with('\x3f');
  std::erase_if(suspects, [&](size_t i) { return first[i].status == outcome.results[i].status; });
  const auto other = play_with('\x40');
  std::erase_if(suspects, [&](size_t i) { return first[i].status == other[i].status; });
  // What changes by itself comes from a race, not from the preset.
  const auto again = play_with('\x3f');
  std::erase_if(suspects, [&](size_t i) { return first[i].status != again[i].status; });
  return suspects;
}

}  // namespace clwhy::experiment
