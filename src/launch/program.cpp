#include "launch/kernel_state.hpp"

#include <algorithm>
#include <filesystem>

namespace clwhy {

using detail::Internals;
using detail::ProgramState;
using detail::state_of;

namespace {

Program finish_program(std::shared_ptr<ProgramState> program) {
  program->primary = program->build({}, detail::Keep::on_disk);
  // Both builds are made now, so that errors show here and no launch has to compile.
  const auto& kernels = program->blocked_scan.kernels;
  if (std::any_of(kernels.begin(), kernels.end(),
                  [](const auto& kernel) { return kernel.second.traits.uses_block_len; })) {
    program->blocked = program->build({program->block_length}, detail::Keep::on_disk);
  }
  return Internals::make<Program>(std::move(program));
}

}  // namespace

std::shared_ptr<ProgramState> detail::wrap_program(const std::shared_ptr<ContextState>& context,
                                                   cl_program raw) {
  auto built = std::make_shared<BuiltProgram>();
  built->handle = Handle<cl_program>::retain(raw);
  if (query<cl_context>(clGetProgramInfo, raw, CL_PROGRAM_CONTEXT) != context->handle.get()) {
    fail(CL_INVALID_CONTEXT, "cannot wrap a program or kernel", "it belongs to another context");
  }
  const cl_device_id device = context->device.id;
  built->log = query_text(clGetProgramBuildInfo, raw, device, CL_PROGRAM_BUILD_LOG);
  auto program = std::make_shared<ProgramState>(context, "", "");
  program->source = query_text(clGetProgramInfo, raw, CL_PROGRAM_SOURCE);
  program->options = query_text(clGetProgramBuildInfo, raw, device, CL_PROGRAM_BUILD_OPTIONS);
  program->read_source(program->options);
  program->wrapped = true;
  program->block_length = 1;
  program->primary = std::move(built);
  return program;
}

Program Context::build(std::string_view source, std::string_view options) const {
  return finish_program(
      std::make_shared<ProgramState>(Internals::share(*this), std::string(source), options));
}

Program Context::build_file(const std::string& path, std::string_view options) const {
  std::optional<std::string> source = detail::read_file(path);
  if (!source) detail::fail(CL_INVALID_VALUE, "cannot build " + path, "it is not a readable file");
  std::string all_options(options);
  if (!opencl::scan_source(*source, options).self_contained) {
    const std::string folder = std::filesystem::absolute(path).parent_path().string();
    // Not every compiler takes quotes, so they are used only where they must be.
    all_options +=
        folder.find(' ') == std::string::npos ? " -I " + folder : " -I \"" + folder + "\"";
  }
  auto program =
      std::make_shared<ProgramState>(Internals::share(*this), std::move(*source), all_options);
  program->label = path;
  return finish_program(std::move(program));
}

Program Program::wrap(const Context& context, cl_program program) {
  return Internals::make<Program>(detail::wrap_program(Internals::share(context), program));
}

cl_program Program::get() const noexcept {
  return state_ ? state_->primary->handle.get() : nullptr;
}
cl_program Program::release() { return detail::give_up(state_, get()); }
std::size_t Program::block_length() const { return state_of(*this).block_length; }
const std::string& Program::log() const { return state_of(*this).primary->log; }
bool Program::from_cache() const { return state_of(*this).primary->from_cache; }

std::vector<std::string> Program::kernel_names() const {
  const cl_program program = state_of(*this).primary->handle.get();
  cl_uint count = 0;
  detail::check(clCreateKernelsInProgram(program, 0, nullptr, &count),
                "cannot list a program's kernels");
  std::vector<cl_kernel> raw(count);
  if (count)
    detail::check(clCreateKernelsInProgram(program, count, raw.data(), nullptr),
                  "cannot list a program's kernels");
  const std::vector<detail::Handle<cl_kernel>> kernels(raw.begin(), raw.end());
  std::vector<std::string> names;
  names.reserve(count);
  for (const auto& kernel : kernels)
    names.push_back(detail::query_text(clGetKernelInfo, kernel.get(), CL_KERNEL_FUNCTION_NAME));
  std::sort(names.begin(), names.end());
  return names;
}

Kernel Program::kernel(const std::string& name) const {
  try {
    return Internals::make<Kernel>(
        std::make_shared<detail::KernelState>(Internals::share(*this), name));
  } catch (const Error& error) {
    if (error.code() != CL_INVALID_KERNEL_NAME) throw;
    std::string known;
    for (const std::string& other : kernel_names()) known += (known.empty() ? "" : ", ") + other;
    detail::fail(error.code(), "cannot create kernel `" + name + "`",
                 "the program has " + (known.empty() ? "no kernels" : "only " + known));
  }
}

}  // namespace clwhy
