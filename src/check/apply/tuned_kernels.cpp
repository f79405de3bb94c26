#include "check/apply/tuned_kernels.hpp"

#include <algorithm>

#include "kernel/protocol.hpp"
#include "os/paths.hpp"
#include "trace/applied.hpp"

namespace clwhy::check::apply {
namespace {

using TunedKernels = std::vector<std::shared_ptr<TunedKernel>>;

// Never destroyed: programs call OpenCL from their destructors.
const std::vector<kernel::Tuned>& tunings() {
  static const auto* all = [] {
    const auto text = os::read_file(os::environment_value(trace::apply_variable));
    return new std::vector(
        kernel::Json::parse(text.value_or("[]")).get<std::vector<kernel::Tuned>>());
  }();
  return *all;
}

// Another device's compiler may round the new source otherwise than the old.
std::vector<cl_device_id> devices_named(const Driver& driver, cl_program program,
                                        const std::string& name) {
  std::vector<cl_device_id> devices(
      ask<cl_uint, Api::clGetProgramInfo>(driver, program, CL_PROGRAM_NUM_DEVICES));
  driver.call<Api::clGetProgramInfo>(
      program, CL_PROGRAM_DEVICES, devices.size() * sizeof(cl_device_id), devices.data(), nullptr);
  std::erase_if(devices, [&](cl_device_id device) {
    std::string own = ask_text<Api::clGetDeviceInfo>(driver, device, CL_DEVICE_NAME);
    own.erase(own.find_last_not_of(' ') + 1);
    return own.erase(0, own.find_first_not_of(' ')) != name;
  });
  return devices;
}

// Returns the obstacle, if there is one.
std::string build_tuned(const Driver& driver, cl_kernel original, const Code& code,
                        TunedKernel& made) {
  const kernel::Tuned& tuned = *made.tuned;
  if (code.units.empty()) return code.obstacle;
  if (code.units.size() != 1 || kernel::fingerprint(code.units[0]) != tuned.original)
    return "its source, headers or build options are not those that were tuned";
  made.devices = devices_named(
      driver, ask<cl_program, Api::clGetKernelInfo>(driver, original, CL_KERNEL_PROGRAM),
      tuned.device);
  if (made.devices.empty()) return "it was tuned for another device, " + tuned.device;
  const char* text = tuned.source.c_str();
  const auto context = ask<cl_context, Api::clGetKernelInfo>(driver, original, CL_KERNEL_CONTEXT);
  const auto program = own<Api::clReleaseProgram>(
      driver, driver.create<Api::clCreateProgramWithSource>(context, 1, &text, nullptr));
  if (program &&
      driver.call<Api::clBuildProgram>(program.get(), made.devices.size(), made.devices.data(),
                                       tuned.options.c_str(), nullptr, nullptr) == CL_SUCCESS)
    made.kernel = own<Api::clReleaseKernel>(
        driver, driver.create<Api::clCreateKernel>(program.get(), tuned.kernel.c_str()));
  return made.kernel ? "" : "the driver does not build the tuned source";
}

}  // namespace

TunedKernels tuned_kernels_for(const Driver& driver, cl_kernel handle, const Kernel& kernel) {
  using ByBuild =
      std::map<std::weak_ptr<Code>, std::map<std::string, TunedKernels>, std::owner_less<>>;
  static auto* all = new std::pair<std::mutex, ByBuild>;
  if (!std::ranges::count(tunings(), kernel.name, &kernel::Tuned::kernel)) return {};
  const std::lock_guard building(kernel.code->building);
  std::unique_lock lock(all->first);
  std::erase_if(all->second, [](const auto& build) { return build.first.expired(); });
  TunedKernels& own = all->second[kernel.code][kernel.name];
  lock.unlock();
  if (!own.empty()) return own;
  for (const kernel::Tuned& tuned : tunings())
    if (tuned.kernel == kernel.name) {
      const auto made = std::make_shared<TunedKernel>();
      made->tuned = &tuned;
      made->obstacle = build_tuned(driver, handle, *kernel.code, *made);
      own.push_back(made);
    }
  return own;
}

}  // namespace clwhy::check::apply
