#include <algorithm>
#include <charconv>

#include "model/access.hpp"
#include "opencl/cl.hpp"

namespace clwhy::model {
namespace {

uint32_t built_in_type_bytes(std::string_view type) {
  constexpr std::pair<std::string_view, uint32_t> scalars[] = {
      {"char", 1}, {"uchar", 1}, {"short", 2}, {"ushort", 2}, {"half", 2},  {"int", 4},
      {"uint", 4}, {"float", 4}, {"long", 8},  {"ulong", 8},  {"double", 8}};
  for (const auto& [name, bytes] : scalars) {
    if (!type.starts_with(name)) continue;
    if (type == name) return bytes;
    uint32_t lanes = 0;
    const char* end = type.data() + type.size();
    if (std::from_chars(type.data() + name.size(), end, lanes).ptr != end) continue;
    if (lanes == 2 || lanes == 4 || lanes == 8 || lanes == 16) return bytes * lanes;
    if (lanes == 3) return bytes * 4;
  }
  return 0;
}

Declarations::Parameter declared_by_driver(const Function::Parameter& given) {
  using Kind = opencl::Parameter::Kind;
  Declarations::Parameter parameter{given.name, given.type.substr(0, given.type.find('*'))};
  if (given.address_space == CL_KERNEL_ARG_ADDRESS_LOCAL) {
    parameter.kind = Kind::local;
  } else {
    parameter.kind = parameter.type == given.type ? opencl::kind_of_type(given.type) : Kind::buffer;
  }
  const bool read_only = given.address_space == CL_KERNEL_ARG_ADDRESS_CONSTANT ||
                         given.access == CL_KERNEL_ARG_ACCESS_READ_ONLY ||
                         (given.type_qualifiers & CL_KERNEL_ARG_TYPE_CONST);
  parameter.mode = read_only ? Access::Mode::read : Access::Mode::write;
  return parameter;
}

Declarations::Parameter declared_by_source(const opencl::Parameter& given) {
  Declarations::Parameter parameter{given.name, given.type, given.kind};
  if (given.read_only) {
    parameter.mode = Access::Mode::read;
  } else if (given.kind != opencl::Parameter::Kind::unknown) {  // a typedef may hide a `const`
    parameter.mode = Access::Mode::write;
  }
  return parameter;
}

}  // namespace

const Declarations::Parameter& Declarations::of(FunctionId function, size_t index) {
  static const Parameter unknown;
  const std::vector<Parameter>& parameters = all_of(function);
  return index < parameters.size() ? parameters[index] : unknown;
}

bool Declarations::takes_integers(FunctionId function) {
  const auto is_integer = [](const Parameter& parameter) {
    return parameter.kind <= opencl::Parameter::Kind::value && !parameter.is_floating();
  };
  const std::vector<Parameter>& parameters = all_of(function);
  return parameters.empty() || std::any_of(parameters.begin(), parameters.end(), is_integer);
}

bool Declarations::only_loads(FunctionId id, size_t index) {
  auto& known = only_loaded_[id.index()];
  if (!known) {
    known.emplace();
    if (const Function& function = model_.functions[id]; function.program) {
      const opencl::ScannedKernel kernel =
          scan_of(function.program, function.options).kernel(function.name);
      for (const opencl::Parameter& one : kernel.parameters)
        known->push_back(one.only_loaded && built_in_type_bytes(one.type));
    }
  }
  return index < known->size() && (*known)[index];
}

bool Declarations::uses_atomics(FunctionId function) {
  const ObjectId program = model_.functions[function].program;
  const auto [found, added] = atomics_.try_emplace(program);
  if (added) {
    const std::string source = model_.source_of(program);
    found->second =
        source.find("atomic_") != std::string::npos || source.find("atom_") != std::string::npos;
  }
  return found->second;
}

const std::vector<Declarations::Parameter>& Declarations::all_of(FunctionId function) {
  auto& parameters = functions_[function.index()];
  return parameters ? *parameters : parameters.emplace(read(model_.functions[function]));
}

std::vector<Declarations::Parameter> Declarations::read(const Function& function) {
  std::vector<Parameter> parameters;
  const auto& given = function.parameters;
  const auto declared = [](const Function::Parameter& one) { return one.address_space != 0; };
  if (!given.empty() && std::all_of(given.begin(), given.end(), declared)) {
    for (const Function::Parameter& one : given) parameters.push_back(declared_by_driver(one));
  } else if (function.program) {
    const auto scanned =
        scan_of(function.program, function.options).kernel(function.name).parameters;
    if (function.parameter_count.value_or(scanned.size()) == scanned.size())
      for (const opencl::Parameter& one : scanned) parameters.push_back(declared_by_source(one));
  }
  for (Parameter& parameter : parameters)
    parameter.type_bytes = built_in_type_bytes(parameter.type);
  return parameters;
}

const opencl::SourceScan& Declarations::scan_of(ObjectId program, const std::string& options) {
  const auto [found, added] = scans_.try_emplace({program, options});
  if (added) found->second = opencl::scan_source(model_.source_of(program), options);
  return found->second;
}

}  // namespace clwhy::model
