#include "check/twins.hpp"

#include <sstream>

#include "kernel/client.hpp"
#include "os/paths.hpp"

namespace clwhy::check {
namespace {

// The macros have been expanded, and our additions must not fail a build that allows no warnings.
std::string options_for_twin(const Code& code) {
  std::string options;
  for (const std::string& option :
       kernel::split_options(code.units[0].options + " " + code.link_options))
    if ((option.starts_with("-cl-") || option.starts_with("-f")) &&
        options.find(option + " ") == std::string::npos)
      options += option + " ";
  return options + "-w";
}

// Null on failure, and `error` then has the first error in the log.
Owned<cl_kernel> build_kernel(const Queue& queue, const std::string& text,
                              const std::string& options, const std::string& name,
                              std::string& error) {
  const Driver& driver = queue.driver;
  const char* start = text.c_str();
  const auto program = own<Api::clReleaseProgram>(
      driver, driver.create<Api::clCreateProgramWithSource>(queue.context, 1, &start, nullptr));
  if (program && driver.call<Api::clBuildProgram>(program.get(), 1, &queue.device, options.c_str(),
                                                  nullptr, nullptr) == CL_SUCCESS)
    return own<Api::clReleaseKernel>(
        driver, driver.create<Api::clCreateKernel>(program.get(), name.c_str()));
  std::istringstream log(program ? ask_text<Api::clGetProgramBuildInfo>(
                                       driver, program.get(), queue.device, CL_PROGRAM_BUILD_LOG)
                                 : "");
  while (std::getline(log, error) && error.find("error") == std::string::npos) {
  }
  return nullptr;
}

// The driver's own values, from a kernel that spells them out. False if it cannot be run.
bool probe_macros(const Queue& queue, const std::string& options,
                  const std::vector<std::string>& names, kernel::Macros& macros) {
  constexpr size_t room = 1 << 16;
  std::string text =
      "#define CLWHY_QUOTE(x) #x\n#define CLWHY_VALUE(x) CLWHY_QUOTE(x)\n__constant char "
      "clwhy_text[] =\n";
  for (const std::string& name : names)
    text += "#ifdef " + name + "\n\"=\" CLWHY_VALUE(" + name + ")\n#endif\n\"\\n\"\n";
  text +=
      ";\n__kernel void clwhy_probe(__global char* out) {\n"
      "  for (uint i = 0; i < sizeof clwhy_text && i < " +
      std::to_string(room) + "; i++) out[i] = clwhy_text[i];\n}\n";
  std::string error, answer(room, '\0');
  const Driver& driver = queue.driver;
  const auto probe = build_kernel(queue, text, options, "clwhy_probe", error);
  const auto out = queue.make_buffer(room, answer.data());
  // The program's queue may be waiting for something that it has yet to do.
  const auto own_queue = own<Api::clReleaseCommandQueue>(
      driver, driver.create<Api::clCreateCommandQueue>(queue.context, queue.device, 0));
  const cl_mem buffer = out.get();
  const size_t one = 1;
  if (!probe || !out || !own_queue ||
      driver.call<Api::clSetKernelArg>(probe.get(), 0, sizeof buffer, &buffer) ||
      driver.call<Api::clEnqueueNDRangeKernel>(own_queue.get(), probe.get(), 1, nullptr, &one, &one,
                                               0, nullptr, nullptr) ||
      driver.call<Api::clEnqueueReadBuffer>(own_queue.get(), buffer, CL_TRUE, 0, room,
                                            answer.data(), 0, nullptr, nullptr))
    return false;
  std::istringstream lines(answer);
  for (const std::string& name : names) {
    std::string line;
    if (!std::getline(lines, line)) return false;
    macros[name] = line.empty() ? std::nullopt : std::optional(line.substr(1));
  }
  return true;
}

// What is known of one compiler's macros, shared by all programs.
class KnownMacros {
 public:
  KnownMacros(const Queue& queue, const std::string& options) : queue_(queue), options_(options) {}

  // Asks the driver about those that are not known. Returns whether any of them is defined.
  bool learn(std::vector<std::string> names) {
    const kernel::Macros before = get();
    std::erase_if(names, [&](const std::string& name) { return before.contains(name); });
    kernel::Macros more;
    if (names.empty() || !probe_macros(queue_, options_, names, more)) return false;
    const std::lock_guard lock(store().mutex);
    store().macros[{queue_.device, options_}].insert(more.begin(), more.end());
    return std::ranges::any_of(more, [](const auto& macro) { return macro.second.has_value(); });
  }

  kernel::Macros get() const {
    const std::lock_guard lock(store().mutex);
    return store().macros[{queue_.device, options_}];
  }

 private:
  struct Store {
    std::mutex mutex;
    std::map<std::pair<cl_device_id, std::string>, kernel::Macros> macros;
  };
  static Store& store() {
    static auto* all = new Store;
    return *all;
  }

  const Queue& queue_;
  std::string options_;
};

// Those that the helper needs, and those that most programs test.
std::vector<std::string> usual_macros(const Queue& queue) {
  std::istringstream words(
      "__OPENCL_VERSION__ __OPENCL_C_VERSION__ CL_VERSION_1_0 CL_VERSION_1_1 CL_VERSION_1_2 "
      "CL_VERSION_2_0 CL_VERSION_3_0 __ENDIAN_LITTLE__ __IMAGE_SUPPORT__ __FAST_RELAXED_MATH__ "
      "__opencl_c_generic_address_space __opencl_c_fp64 cl_khr_fp64 cl_khr_fp16 cl_amd_fp64 "
      "cl_amd_printf __NV_CL_C_VERSION __clang__ __cplusplus FLT_MAX FLT_EPSILON M_PI M_PI_F "
      "NULL " +
      ask_text<Api::clGetDeviceInfo>(queue.driver, queue.device, CL_DEVICE_EXTENSIONS));
  return {std::istream_iterator<std::string>(words), {}};
}

kernel::Twin write_twin(const Kernel& kernel, const Queue& queue, const kernel::Variant& variant,
                        const kernel::Macros& macros) {
  std::vector<kernel::Source> units = kernel.code->units;
  for (kernel::Source& unit : units) {
    unit.device.address_bits =
        ask<cl_uint, Api::clGetDeviceInfo>(queue.driver, queue.device, CL_DEVICE_ADDRESS_BITS);
    if (unit.options.find("-include") != std::string::npos)
      return {.obstacle = "it is built with -include"};
  }
  if (macros.empty()) return {.obstacle = "the driver would not tell which macros it defines"};
  try {
    const kernel::TwinRequest request{
        kernel.name, variant, queue.lanes, macros, {units.begin() + 1, units.end()}};
    return kernel::ask_helper("twin", units[0], {{"twin", request}}).get<kernel::Twin>();
  } catch (const kernel::HelperFailed& failure) {
    return {.obstacle = failure.what()};
  }
}

bool looks_reserved(const std::string& name) {
  return name.starts_with("cl_") || name.starts_with("CL_VERSION") || name.starts_with("FP_") ||
         (name.starts_with("__") && name.find("_H") == std::string::npos);
}

}  // namespace

std::shared_ptr<BuiltTwin> twin_of(const Kernel& kernel, const Queue& queue,
                                   const kernel::Variant& variant, bool build) {
  Code& code = *kernel.code;
  const std::lock_guard lock(code.building);
  std::shared_ptr<BuiltTwin>& twin = code.twins[{queue.device, kernel.name, variant}];
  if (twin && (twin->was_built || !build || !twin->about.obstacle.empty())) return twin;
  if (code.units.empty()) {
    twin = std::make_shared<BuiltTwin>();
    twin->about.obstacle = code.obstacle;
    return twin;
  }
  const std::string options = options_for_twin(code);
  KnownMacros macros(queue, options);
  // A probe costs a build, so most names are taken to be undefined until something fails.
  const auto write = [&] {
    twin = std::make_shared<BuiltTwin>();
    do twin->about = write_twin(kernel, queue, variant, macros.get());
    while ((!twin->about.obstacle.empty() ||
            std::ranges::any_of(twin->about.assumed, looks_reserved)) &&
           macros.learn(twin->about.assumed));
  };
  if (!twin) {
    macros.learn(usual_macros(queue));
    write();
  }
  while (build && twin->about.obstacle.empty() && !twin->was_built) {
    if (const std::string folder = os::environment_value("CLWHY_TWINS"); !folder.empty())
      os::replace_file(folder + "/" + kernel.name + ".cl", twin->about.text);
    std::string error;
    twin->kernel = build_kernel(queue, twin->about.text, options, kernel.name, error);
    twin->was_built = true;
    if (twin->kernel) break;
    if (macros.learn(twin->about.assumed))
      write();
    else
      twin->about.obstacle =
          "the driver does not build its checked copy" + (error.empty() ? "" : " (" + error + ")");
  }
  return twin;
}

}  // namespace clwhy::check
