#include "repro/labels.hpp"

#include "model/describe.hpp"
#include "repro/fold.hpp"

namespace clwhy::repro {
namespace {

std::string stem_of(const model::Model& model, const Variable& variable) {
  if (variable.kind == Variable::Kind::allocation) return "svm";
  switch (variable.type) {
    case Type::context: return "context";
    case Type::queue: return "queue";
    case Type::sampler: return "sampler";
    case Type::program: return "program";
    case Type::kernel: return "kernel";
    case Type::mem:
      return model.memory(variable.object).form == model::Memory::Form::image ? "image" : "buffer";
    default: return "";
  }
}

std::string identifier_part(std::string_view name) {
  std::string part(name.substr(0, 40));
  for (char& c : part)
    if (!(c >= 'a' && c <= 'z') && !(c >= 'A' && c <= 'Z') && !(c >= '0' && c <= '9')) c = '_';
  return part;
}

}  // namespace

Labels make_labels(const model::Model& model, const Script& script, const Goal& goal,
                   bool anonymous) {
  Labels labels;
  for (uint32_t i = 0; i < script.variables.size(); i++) {
    const Variable& variable = script.variables[i];
    Labels::Name& name = labels.names.emplace_back(Labels::Name{stem_of(model, variable)});
    if (const model::FunctionId function = experiment::function_in(model, script, i)) {
      name.kin = function.index();
      if (anonymous) continue;
      name.stem = identifier_part(model.functions[function].name) + "_kernel";
      if (!std::isalpha(name.stem[0]) || name.stem.starts_with("cl_")) name.stem.insert(0, "k");
      name.numbered = false;
    } else if (variable.object && model.objects[variable.object].created) {
      name.kin = model.calls[model.objects[variable.object].created].site.index();
    }
  }
  for (const Step& step : script.steps) {
    if (step.does(trace::Action::set_argument)) {
      const model::FunctionId function =
          experiment::function_in(model, script, step.variable("kernel"));
      const kernel::Parameter& parameter =
          model.functions[function ? function : model::FunctionId(0)].parameter(
              step.argument("index")->number);
      if (parameter.kind == kernel::Parameter::Kind::value)
        labels.scalars[step.origin] = parameter.type.number;
      if (!anonymous) labels.notes[step.origin] = c_comment_text(parameter.name);
    }
    if (!anonymous && goal.pins(step))
      labels.notes[step.origin] = c_comment_text(model::describe_site(model, step.origin));
  }
  return labels;
}

}  // namespace clwhy::repro
