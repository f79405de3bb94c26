#include "experiment/launch/bench.hpp"

#include <algorithm>

#include "experiment/engine/child.hpp"
#include "text/words.hpp"

namespace clwhy::experiment {
namespace {

std::array<size_t, 3> native(const opencl::Sizes& sizes) { return {sizes[0], sizes[1], sizes[2]}; }

}  // namespace

Owned<cl_context> context_on(const Cl& cl, const Device& device) {
  const cl_context_properties properties[] = {
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(device.platform), 0};
  return create("clCreateContext", cl.clReleaseContext, cl.clCreateContext, +properties, 1,
                &device.id, nullptr, nullptr);
}

Bench::Bench(const Cl& cl, const Device& device, const Subject& subject, const Inputs& inputs,
             Guards guards)
    : cl_(cl),
      device_(device),
      subject_(subject),
      context_(context_on(cl, device)),
      queue_(create("clCreateCommandQueue", cl.clReleaseCommandQueue, cl.clCreateCommandQueue,
                    context_.get(), device.id, CL_QUEUE_PROFILING_ENABLE)),
      memory_(cl, device, context_.get(), queue_.get(), subject, inputs, guards) {}

Owned<cl_program> Bench::make_program(const std::string& code) {
  const char* text = code.c_str();
  const auto* bytes = reinterpret_cast<const unsigned char*>(text);
  const size_t size = code.size();
  if (subject_.has_source())
    return create("clCreateProgramWithSource", cl_.clReleaseProgram, cl_.clCreateProgramWithSource,
                  context_.get(), 1, &text, &size);
  if (subject_.origin == model::Program::Origin::il)
    return create("clCreateProgramWithIL", cl_.clReleaseProgram, cl_.clCreateProgramWithIL,
                  context_.get(), text, size);
  return create("clCreateProgramWithBinary", cl_.clReleaseProgram, cl_.clCreateProgramWithBinary,
                context_.get(), 1, &device_.id, &size, &bytes, nullptr);
}

void Bench::require_built(cl_int status, cl_program program) const {
  if (status == CL_SUCCESS) return;
  for (const std::string& line : text::split(build_log(cl_, program, device_.id), '\n'))
    if (line.find("error") != std::string::npos)
      throw DriverRefused(
          fmt::format("does not build: {}", text::trim(line.substr(line.rfind(": ") + 1))));
  throw DriverRefused("does not build: " + opencl::error_name(status));
}

BuildInput Bench::prepare(const BuildInput& unit) const {
  BuildInput input = staged(unit);
  for (const Header& header : input.headers)
    if (!header.embedded) write_header(subject_.recorded_target, header.path, header.text);
  if (!input.folder.empty()) enter_folder(subject_.recorded_target, input.folder);
  return input;
}

Owned<cl_program> Bench::build_whole(const BuildInput& unit) {
  const BuildInput input = prepare(unit);
  Owned<cl_program> program = make_program(input.code);
  for (const auto& [id, value] : subject_.constants)
    require(cl_.clSetProgramSpecializationConstant(program.get(), id, value.size(), value.data()),
            "clSetProgramSpecializationConstant");
  require_built(
      cl_.clBuildProgram(program.get(), 1, &device_.id, input.options.c_str(), nullptr, nullptr),
      program.get());
  return program;
}

Owned<cl_program> Bench::compile_and_link(const std::vector<BuildInput>& units) {
  std::vector<Owned<cl_program>> owned;
  std::vector<cl_program> parts;
  for (const BuildInput& unit : units) {
    const BuildInput input = prepare(unit);
    std::vector<cl_program> headers;
    std::vector<const char*> names;
    for (const Header& header : input.headers) {
      if (!header.embedded) continue;
      headers.push_back(owned.emplace_back(make_program(header.text)).get());
      names.push_back(header.path.c_str());
    }
    cl_program part = parts.emplace_back(owned.emplace_back(make_program(input.code)).get());
    require_built(cl_.clCompileProgram(part, 1, &device_.id, input.options.c_str(), headers.size(),
                                       headers.data(), names.data(), nullptr, nullptr),
                  part);
  }
  return create("clLinkProgram", cl_.clReleaseProgram, cl_.clLinkProgram, context_.get(), 1,
                &device_.id, subject_.link_options.c_str(), parts.size(), parts.data(), nullptr,
                nullptr);
}

opencl::Limits Bench::limits_of(cl_kernel kernel) const {
  const auto ask = [&](cl_kernel_work_group_info name, auto value) {
    cl_.clGetKernelWorkGroupInfo(kernel, device_.id, name, sizeof value, &value, nullptr);
    return value;
  };
  opencl::Limits limits;
  limits.kernel.max_group_size = ask(CL_KERNEL_WORK_GROUP_SIZE, size_t{});
  limits.kernel.local_memory = ask(CL_KERNEL_LOCAL_MEM_SIZE, cl_ulong{});
  limits.kernel.preferred_multiple = ask(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE, size_t{});
  const auto required = ask(CL_KERNEL_COMPILE_WORK_GROUP_SIZE, std::array<size_t, 3>{});
  limits.kernel.required_local = {required[0], required[1], required[2]};
  const auto items = probe::DeviceQueries{{cl_.library}, device_.id}.number<std::array<size_t, 3>>(
      CL_DEVICE_MAX_WORK_ITEM_SIZES);
  limits.device.max_item_sizes = {items[0], items[1], items[2]};
  return limits;
}

Built Bench::build(const std::vector<BuildInput>& units) {
  const Owned<cl_program> program = subject_.origin != model::Program::Origin::linked
                                        ? build_whole(units.at(0))
                                        : compile_and_link(units);
  return kernel_of(program.get(), subject_.kernel);
}

Built Bench::build_text(const std::string& code, const std::string& options,
                        const std::string& name) {
  const char* text = code.c_str();
  const auto program = create("clCreateProgramWithSource", cl_.clReleaseProgram,
                              cl_.clCreateProgramWithSource, context_.get(), 1, &text, nullptr);
  require_built(
      cl_.clBuildProgram(program.get(), 1, &device_.id, options.c_str(), nullptr, nullptr),
      program.get());
  return kernel_of(program.get(), name);
}

Built Bench::kernel_of(cl_program program, const std::string& name) const {
  Owned<cl_kernel> kernel =
      create("clCreateKernel", cl_.clReleaseKernel, cl_.clCreateKernel, program, name.c_str());
  const opencl::Limits limits = limits_of(kernel.get());
  return {std::move(kernel), limits, build_log(cl_, program, device_.id)};
}

void Bench::set_arguments(cl_kernel kernel, uint64_t local_scale) {
  using Form = model::Argument::Form;
  for (cl_uint i = 0; i < subject_.arguments.size(); i++) {
    const model::Argument& argument = subject_.arguments[i];
    if (void* pointer = memory_.pointer_of(argument)) {
      require(cl_.clSetKernelArgSVMPointer(kernel, i, pointer), "clSetKernelArgSVMPointer");
      continue;
    }
    void* handle = memory_.handle_of(argument);
    std::pair<size_t, const void*> value{sizeof handle, &handle};
    if (argument.form == Form::local) value = {argument.size * local_scale, nullptr};
    std::string bytes;
    if (argument.form == Form::scalar) {
      bytes = memory_.relocated(subject_.model.scalar_bytes(argument));
      value = {bytes.size(), bytes.data()};
    }
    require(cl_.clSetKernelArg(kernel, i, value.first, value.second), "clSetKernelArg");
  }
  if (const std::vector<void*> blocks = memory_.allocations(); subject_.follows_pointers)
    require(cl_.clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                    blocks.size() * sizeof(void*), blocks.data()),
            "clSetKernelExecInfo");
}

LaunchTime Bench::run(const Built& built, const std::vector<opencl::WorkSize>& launches,
                      uint64_t local_scale, const std::vector<uint32_t>& further) {
  set_arguments(built.kernel.get(), local_scale);
  for (cl_uint index = subject_.arguments.size(); const uint32_t value : further)
    require(cl_.clSetKernelArg(built.kernel.get(), index++, sizeof value, &value),
            "clSetKernelArg");
  require(cl_.clFinish(queue_.get()), "clFinish");
  std::vector<Owned<cl_event>> events;
  const model::Duration began = steady_now();
  for (const opencl::WorkSize& size : launches) {
    const auto local = native(size.local.value_or(opencl::Sizes{}));
    cl_event event = nullptr;
    require(cl_.clEnqueueNDRangeKernel(queue_.get(), built.kernel.get(), size.dimensions,
                                       native(size.offset).data(), native(size.global).data(),
                                       size.local ? local.data() : nullptr, 0, nullptr, &event),
            "the enqueue");
    events.emplace_back(event, cl_.clReleaseEvent);
  }
  require(cl_.clFinish(queue_.get()), "the launch");
  const auto host_ns = static_cast<double>((steady_now() - began).count());

  LaunchTime time;
  cl_ulong first = 0;
  for (const Owned<cl_event>& event : events) {
    cl_ulong start = 0, end = 0;
    cl_.clGetEventProfilingInfo(event.get(), CL_PROFILING_COMMAND_START, sizeof start, &start,
                                nullptr);
    cl_.clGetEventProfilingInfo(event.get(), CL_PROFILING_COMMAND_END, sizeof end, &end, nullptr);
    if (!first) first = start;
    time.running_ns += static_cast<double>(end - start);
    time.span_ns = static_cast<double>(end - first);
  }
  // Some drivers report no stamps, or a nanosecond for every kernel.
  const bool plausible = first && time.running_ns > 50 && time.span_ns < 2 * host_ns;
  return plausible ? time : LaunchTime{host_ns, host_ns};
}

}  // namespace clwhy::experiment
