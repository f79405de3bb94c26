#include "experiment/script/script.hpp"

#include <algorithm>
#include <map>

namespace clwhy::experiment {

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

bool Script::holds_pointers() const {
  return std::ranges::any_of(steps, [](const Step& step) {
    return std::ranges::any_of(step.arguments, &Value::holds_pointers);
  });
}

void Script::note(std::string_view caveat, uint64_t calls) {
  auto same = std::ranges::find(caveats, caveat, &Caveat::text);
  if (same == caveats.end()) same = caveats.insert(same, {std::string(caveat)});
  same->calls += calls;
}

Script settled(Script script, size_t end) {
  if (end < script.steps.size()) {
    script.steps.resize(end);
    script.ending = Script::Ending::normal;
  }
  std::map<uint32_t, int> references;  // of queues, and of user events that are not set
  uint16_t lane = 0;
  for (const Step& step : script.steps) {
    if (step.overlaps) lane = std::max<uint16_t>(lane, step.lane + 1);
    if (step.op != Step::Op::call || step.status != 0 || step.arguments.empty()) continue;
    if (step.result != no_variable &&
        (step.is(Api::clCreateUserEvent) || script.variables[step.result].type == Type::queue))
      references[step.result] = 1;
    const Value& subject = step.arguments[0];
    const auto held = references.find(subject.names_variable() ? subject.index : no_variable);
    if (held == references.end()) continue;
    held->second += step.does(trace::Action::retain) - step.does(trace::Action::release);
    if (!held->second || step.is(Api::clSetUserEventStatus)) references.erase(held);
  }
  for (const Api api : {Api::clSetUserEventStatus, Api::clFlush, Api::clFinish}) {
    const bool on_queues = api != Api::clSetUserEventStatus;
    for (const auto& [variable, count] : references) {
      if ((script.variables[variable].type == Type::queue) != on_queues) continue;
      Step step = make_call(api, {{on_queues ? "queue" : "event", Value::in(variable)}});
      step.status.reset();
      step.lane = lane;
      script.steps.push_back(std::move(step));
    }
  }
  return script;
}

Step make_store(const Value& pointer, const Value& bytes, uint64_t size, uint16_t lane) {
  const Value one = Value::of(1);
  return {.op = Step::Op::store,
          .lane = lane,
          .arguments = {pointer, bytes, Value::of(size), one, one, {}, {}}};
}

Step make_call(Api api, std::initializer_list<std::pair<std::string_view, Value>> arguments) {
  Step step{.api = api, .status = 0};
  step.arguments.resize(signature_of(api).count);
  for (const auto& [name, value] : arguments) *step.argument(name) = value;
  return step;
}

}  // namespace clwhy::experiment
