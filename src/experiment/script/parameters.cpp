#include "experiment/script/parameters.hpp"

#include "opencl/cl.hpp"

namespace clwhy::experiment {

opencl::ScannedKernel Parameters::scanned(model::FunctionId id) {
  const model::Function& function = model_.functions[id];
  const auto [found, fresh] = scans_.try_emplace({function.program, function.options});
  if (fresh)
    found->second = opencl::scan_source(model_.source_of(function.program), function.options);
  return found->second.kernel(function.name);
}

opencl::Parameter Parameters::at(model::FunctionId id, size_t index) {
  using Kind = opencl::Parameter::Kind;
  if (!id) return {};
  const model::Function& function = model_.functions[id];
  if (index >= function.parameters.size() || function.parameters[index].type.empty()) {
    const std::vector<opencl::Parameter> found = scanned(id).parameters;
    return index < found.size() ? found[index] : opencl::Parameter();
  }
  const model::Function::Parameter& told = function.parameters[index];
  opencl::Parameter parameter{.name = told.name, .type = told.type.substr(0, told.type.find('*'))};
  if (told.address_space == CL_KERNEL_ARG_ADDRESS_LOCAL)
    parameter.kind = Kind::local;
  else
    parameter.kind = parameter.type == told.type ? opencl::kind_of_type(told.type) : Kind::buffer;
  parameter.read_only = told.address_space == CL_KERNEL_ARG_ADDRESS_CONSTANT ||
                        told.type_qualifiers & CL_KERNEL_ARG_TYPE_CONST ||
                        told.access == CL_KERNEL_ARG_ACCESS_READ_ONLY;
  return parameter;
}

std::string built_in_number_type(std::string_view type) {
  std::string name(type.starts_with("unsigned ") ? "u" + std::string(type.substr(9)) : type);
  for (const std::string base : {"char", "uchar", "short", "ushort", "int", "uint", "long", "ulong",
                                 "half", "float", "double"})
    for (const char* width : {"", "2", "3", "4", "8", "16"})
      if (name == base + width) return name;
  return "";
}

model::FunctionId function_in(const model::Model& model, const Script& script, uint32_t variable) {
  if (variable == no_variable || script.variables[variable].type != Type::kernel) return {};
  return model.function_of_kernel(script.variables[variable].object);
}

}  // namespace clwhy::experiment
