#include "repro/scrub.hpp"

#include "experiment/script/parameters.hpp"

namespace clwhy::replay {
namespace {

bool holds_nonzero_bytes(const Script& script, const Value& value) {
  if (value.form == Value::Form::scalar) return value.number;
  return value.form == Value::Form::data && script.data[value.index].role == Data::Role::bytes &&
         script.data[value.index].bytes.find_first_not_of('\0') != std::string_view::npos;
}

ScalarSlots::value_type slot_set_by(const model::Model& model, const Script& script,
                                    const Step& step) {
  return {function_in(model, script, step.variable("kernel")), step.argument("index")->number};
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
  std::map<size_t, Value> zeros;  // by size
  for (Step& step : script.steps) {
    if (step.is(Api::clEnqueueMemsetINTEL)) *step.argument("value") = Value();
    if (step.is(Api::clSetKernelExecInfo)) continue;  // switches, not data
    if (step.is(Api::clSetKernelArg) && kept.contains(slot_set_by(model, script, step))) continue;
    for (Value& value : step.arguments) {
      if (!holds_nonzero_bytes(script, value)) continue;
      value.number = 0;
      if (value.form != Value::Form::data) continue;
      const size_t size = script.data[value.index].bytes.size();
      if (!zeros.contains(size))
        zeros[size] = script.add(Data::Role::bytes, std::string(size, '\0'));
      value = zeros[size];
    }
  }
  return script;
}

}  // namespace clwhy::replay
