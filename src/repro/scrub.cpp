#include "repro/scrub.hpp"

#include "experiment/script/from_model.hpp"
#include "experiment/script/relocation.hpp"

namespace clwhy::repro {
namespace {

// Zeros, but for its pointers: without them a kernel would crash.
std::string blank_of(const Script& script, const Value& value) {
  const std::string_view bytes = script.data[value.index].bytes;
  experiment::Relocation allocations;
  for (const Value& item : value.items)
    allocations.add({script.variables[item.index].address, script.variables[item.index].size});
  std::string blank(bytes.size(), '\0');
  allocations.for_each_pointer(bytes, [&](size_t at, uint64_t word, const auto&) {
    std::memcpy(&blank[at], &word, sizeof word);
  });
  return blank;
}

bool holds_nonzero_bytes(const Script& script, const Value& value) {
  if (value.form == Value::Form::scalar) return value.number;
  return value.form == Value::Form::data && script.data[value.index].role == Data::Role::bytes &&
         script.data[value.index].bytes != blank_of(script, value);
}

ScalarSlots::value_type slot_set_by(const model::Model& model, const Script& script,
                                    const Step& step) {
  return {experiment::function_in(model, script, step.variable("kernel")),
          step.argument("index")->number};
}

}  // namespace

ScalarSlots scalar_slots(const model::Model& model, const Script& script) {
  ScalarSlots slots;
  for (const Step& step : script.steps)
    if (step.is(Api::clSetKernelArg) && holds_nonzero_bytes(script, *step.argument("value")))
      slots.insert(slot_set_by(model, script, step));
  return slots;
}

Script without_contents(Script script) {
  std::erase_if(script.steps, [](const Step& step) {
    return step.op == Step::Op::store || step.op == Step::Op::check;
  });
  return script;
}

Script with_zeros(const model::Model& model, Script script, const ScalarSlots& kept) {
  std::map<std::string, uint32_t> blanks;
  for (Step& step : script.steps) {
    if (step.is(Api::clEnqueueMemsetINTEL)) *step.argument("value") = Value();
    if (step.is(Api::clSetKernelExecInfo)) continue;  // switches, not data
    if (step.is(Api::clSetKernelArg) && kept.contains(slot_set_by(model, script, step))) continue;
    for (Value& value : step.arguments) {
      if (!holds_nonzero_bytes(script, value)) continue;
      value.number = 0;
      if (value.form != Value::Form::data) continue;
      const auto [blank, fresh] = blanks.try_emplace(blank_of(script, value));
      if (fresh) blank->second = script.add(Data::Role::bytes, blank->first).index;
      value.index = blank->second;
    }
  }
  return script;
}

}  // namespace clwhy::repro
