#include "replay/engine/unwritten.hpp"

#include <algorithm>

#include "opencl/cl.hpp"

namespace clwhy::replay {
namespace {

// Every new buffer and image starts full of `byte`. The result has one more step, at the front.
Script with_memory_preset(const model::Model& model, Script script, char byte) {
  const uint32_t block = script.add({.kind = Variable::Kind::host});
  uint64_t size = 1;
  for (Step& step : script.steps) {
    Value* host = step.argument("host");
    if (!host || host->names_variable() || step.result == no_variable) continue;
    const model::Memory& memory = model.memory(script.variables[step.result].object);
    if (memory.parent) continue;
    const model::Memory::Image& image = memory.image;
    size =
        std::max({size, memory.size, image.width * image.height * image.depth * image.pixel_bytes});
    *host = Value::in(block);
    step.argument("flags")->number |= CL_MEM_COPY_HOST_PTR;
  }
  script.variables[block].size = size;
  const Value bytes = script.add(Data::Role::contents, std::string(size, byte));
  const Value one = Value::of(1);
  script.steps.insert(script.steps.begin(),
                      {.op = Step::Op::store,
                       .arguments = {Value::in(block), bytes, Value::of(size), one, one, {}, {}}});
  return script;
}

}  // namespace

std::vector<size_t> checks_of_unwritten_memory(const model::Model& model, const Script& script,
                                               const PlaySettings& settings,
                                               const Outcome& outcome) {
  std::vector<size_t> suspects = outcome.differences;
  std::erase_if(suspects, [&](size_t i) {
    return script.steps[i].op != Step::Op::check || !outcome.results[i].made;
  });
  const auto play_with = [&](char byte) {
    if (suspects.empty()) return std::vector<Outcome::Result>();
    PlaySettings quiet = settings;
    quiet.quiet = true;
    auto results = play(with_memory_preset(model, script, byte), quiet).results;
    results.erase(results.begin());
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

}  // namespace clwhy::replay
