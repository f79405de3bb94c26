#include "experiment/script/script.hpp"

#include <algorithm>

namespace clwhy::replay {

const Value* Step::argument(std::string_view name) const {
  const int index = op == Op::call ? signature_of(api).find(name) : trace::no_parameter;
  return index == trace::no_parameter ? nullptr : &arguments[index];
}

Value* Step::argument(std::string_view name) {
  return const_cast<Value*>(std::as_const(*this).argument(name));
}

uint32_t Step::variable(std::string_view name) const {
  const Value* value = argument(name);
  return value && value->names_variable() ? value->index : no_variable;
}

uint32_t Script::add(const Variable& variable) {
  variables.push_back(variable);
  return variables.size() - 1;
}

Value Script::add(Data::Role role, std::string bytes) {
  data.push_back({role, owned->emplace_back(std::move(bytes))});
  return {Value::Form::data, static_cast<uint32_t>(data.size() - 1)};
}

std::optional<size_t> Script::step_of(model::CallId call) const {
  for (size_t i = 0; call && i < steps.size(); i++)
    if (steps[i].origin == call && steps[i].op == Step::Op::call) return i;
  return std::nullopt;
}

size_t Script::count(Step::Op op) const {
  return std::count_if(steps.begin(), steps.end(), [&](const Step& step) { return step.op == op; });
}

Step make_call(Api api, std::initializer_list<std::pair<std::string_view, Value>> arguments) {
  Step step{.api = api, .status = 0};
  step.arguments.resize(signature_of(api).count);
  for (const auto& [name, value] : arguments) *step.argument(name) = value;
  return step;
}

}  // namespace clwhy::replay
