#include "check/twins.hpp"

#include <sstream>

#include "kernel/client.hpp"
#include "kernel/macros.hpp"
#include "os/paths.hpp"

namespace clwhy::check {
namespace {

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
  constexpr size_t room = kernel::macro_probe_bytes;
  std::string error, answer(room, '\0');
  const Driver& driver = queue.driver;
  const auto probe =
      build_kernel(queue, kernel::macro_probe(names), options, kernel::macro_probe_name, error);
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
  return kernel::read_macro_probe(answer, names, macros);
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
    return kernel::ask_twin(units[0], request);
  } catch (const kernel::HelperFailed& failure) {
    return {.obstacle = failure.what()};
  }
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
  const std::string options =
      kernel::options_for_copy(code.units[0].options + " " + code.link_options);
  KnownMacros macros(queue, options);
  const auto write = [&] {
    twin = std::make_shared<BuiltTwin>();
    do twin->about = write_twin(kernel, queue, variant, macros.get());
    while ((!twin->about.obstacle.empty() ||
            std::ranges::any_of(twin->about.assumed, kernel::looks_predefined)) &&
           macros.learn(twin->about.assumed));
  };
  if (!twin) {
    macros.learn(kernel::usual_macros(
        ask_text<Api::clGetDeviceInfo>(queue.driver, queue.device, CL_DEVICE_EXTENSIONS)));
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
