#include "launch/guard.hpp"

#include <algorithm>

#include "opencl/tokens.hpp"

namespace clwhy::detail {
namespace {

// The parameters of the function `name`, with macros expanded.
std::string parameter_text(const opencl::Tokens& tokens, const std::string& name) {
  auto at = std::adjacent_find(tokens.begin(), tokens.end(), [&](const auto& a, const auto& b) {
    return a.is(name) && b.is("(");
  });
  std::string text;
  if (at == tokens.end()) return text;
  int depth = 1;
  for (at += 2; at != tokens.end() && (depth += at->is("(") - at->is(")")) > 0; ++at)
    text += at->text + " ";
  return text;
}

bool has_wide_ids(const KernelState& kernel) {
  return kernel.context().device.limits.address_bits > 32;
}

std::string guard_source(const KernelState& kernel, const std::string& guard_name) {
  const ProgramState& program = *kernel.program;
  std::string call;
  for (const KernelParameter& parameter : kernel.parameters)
    call += (call.empty() ? "" : ", ") + parameter.name;
  call = kernel.name + "(" + call + ");\n";

  std::string parameters = parameter_text(
      opencl::preprocess(program.source, program.options_with(1)).tokens, kernel.name);
  std::string group_inside = "1";
  std::string item_inside = "1";
  for (const std::string d : {"0", "1", "2"}) {
    parameters += (has_wide_ids(kernel) ? ", ulong clwhy_end" : ", uint clwhy_end") + d;
    group_inside += " & (get_global_offset(" + d + ") + (get_group_id(" + d +
                    ") + 1) * get_local_size(" + d + ") <= clwhy_end" + d + ")";
    item_inside += " & (get_global_id(" + d + ") < clwhy_end" + d + ")";
  }
  // A test that is the same for a whole group lets a CPU's compiler drop the other from its loop.
  const std::string whole_group =
      kernel.context().device.cpu ? "  if (" + group_inside + ") " + call + "  else" : " ";
  return program.source + "\n\n__kernel void " + guard_name + "(" + parameters + ") {\n" +
         whole_group + " if (" + item_inside + ") " + call + "}\n";
}

}  // namespace

bool can_guard(const KernelState& kernel, std::size_t block_length) {
  if (kernel.elementwise || kernel.program->wrapped || kernel.arguments.empty()) return false;
  const opencl::ScannedKernel scanned = kernel.program->scan_kernel(kernel.name, block_length);
  return scanned.traits.splittable() && scanned.parameters.size() == kernel.arguments.size() &&
         kernel.builds.front().limits.kernel.required_local[0] == 0 &&
         std::none_of(scanned.parameters.begin(), scanned.parameters.end(),
                      [&](const opencl::Parameter& parameter) {
                        return parameter.type.empty() || parameter.name == kernel.name;
                      });
}

Handle<cl_kernel> create_guard(const KernelState& kernel, std::size_t block_length, Keep keep) {
  const std::string name = kernel.name + "_guarded";
  const ProgramState guard(kernel.program->context, guard_source(kernel, name),
                           kernel.program->options);
  return create_kernel(*guard.build({block_length}, keep), name);
}

void set_guard_ends(const KernelState& kernel, KernelBuild& guard, const opencl::Sizes& ends) {
  for (std::size_t d = 0; d < ends.size(); ++d) {
    const auto index = static_cast<cl_uint>(kernel.arguments.size() + d);
    const cl_ulong wide = ends[d];
    const auto narrow = static_cast<cl_uint>(wide);
    check(has_wide_ids(kernel) ? clSetKernelArg(guard.handle.get(), index, sizeof wide, &wide)
                               : clSetKernelArg(guard.handle.get(), index, sizeof narrow, &narrow),
          "cannot set the bounds of a launch");
  }
  guard.ends = ends;
}

}  // namespace clwhy::detail
