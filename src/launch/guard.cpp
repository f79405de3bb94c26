#include "launch/guard.hpp"

#include <algorithm>

namespace clwhy::detail {
namespace {

bool has_wide_ids(const KernelState& kernel) {
  return kernel.context().device.limits.address_bits > 32;
}

std::string guard_source(const KernelState& kernel, const KernelBuild& build,
                         const std::string& guard_name) {
  std::string parameters;
  std::string call;
  for (std::size_t index = 0; index < kernel.arguments.size(); ++index) {
    const std::string name = "clwhy_" + std::to_string(index);
    parameters += (index ? ", " : "") + build.facts.parameters[index].declaration + name;
    call += (index ? ", " : "") + name;
  }
  call = kernel.name + "(" + call + ");\n";

  std::string group_inside = "1";
  std::string item_inside = "1";
  for (const std::string d : {"0", "1", "2"}) {
    parameters += ", " + kernel.context().device.index_type() + " clwhy_end" + d;
    group_inside += " & (get_global_offset(" + d + ") + (get_group_id(" + d +
                    ") + 1) * get_local_size(" + d + ") <= clwhy_end" + d + ")";
    item_inside += " & (get_global_id(" + d + ") < clwhy_end" + d + ")";
  }
  // A test that is the same for a whole group lets a CPU's compiler drop the other from its loop.
  // A compiler that vectorizes across work-items is three times faster without.
  const std::string whole_group = kernel.context().device.loops_over_items()
                                      ? "  if (" + group_inside + ") " + call + "  else"
                                      : " ";
  return "__kernel void " + guard_name + "(" + parameters + ") {\n" + whole_group + " if (" +
         item_inside + ") " + call + "}\n";
}

}  // namespace

bool can_guard(const KernelState& kernel, const KernelBuild& build) {
  const Parameters& parameters = build.facts.parameters;
  return !kernel.elementwise && !kernel.handle_given_out && !kernel.guard_failed &&
         kernel.program->repeatable && build.facts.splittable() &&
         build.limits.kernel.required_local[0] == 0 && !parameters.empty() &&
         parameters.size() == kernel.arguments.size() &&
         std::none_of(parameters.begin(), parameters.end(),
                      [](const Parameter& parameter) { return parameter.declaration.empty(); });
}

Handle<cl_kernel> create_guard(const KernelState& kernel, const KernelBuild& build, Keep keep) {
  const std::string name = kernel.name + "_guarded";
  const ProgramState& program = *kernel.program;
  if (!program.can_rebuild())
    fail(CL_INVALID_OPERATION, "cannot build `" + name + "`", "the driver's settings have changed");
  Recipe recipe = program.recipe_of(build.flavor);
  const Names macros =
      macro_names(tokenize(recipe.source), recipe.options + " " + program.settings);
  recipe.source += "\n\n" + undefine(macros) + guard_source(kernel, build, name);
  recipe.options += " -w";
  return create_kernel(*build_cached(kernel.context(), recipe, keep), name);
}

void set_guard_ends(const KernelState& kernel, KernelBuild& guard, const opencl::WorkSize& whole) {
  opencl::Sizes ends{};
  for (unsigned d = 0; d < 3; ++d) ends[d] = whole.offset[d] + whole.global[d];
  if (ends == guard.ends) return;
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
