// Builds, through the context's memory and the cache on disk.

#include <algorithm>
#include <cstdlib>
#include <random>

#include "launch/probe.hpp"
#include "launch/system.hpp"
#include "opencl/names.hpp"

namespace clwhy::detail {
namespace {

constexpr std::size_t most_kept_programs = 256;

bool configures_a_driver(std::string_view name) {
  if (contains(name, "CACHE")) return false;
  for (const char* start : {"POCL_", "CL_", "OCLGRIND_", "AMD_OCL", "IGC_", "RUSTICL_", "CLOVER_",
                            "CLVK_", "CLC_", "VOLCANO_", "NEO_", "MALI_", "VIV_", "VC_OPTION"}) {
    if (starts_with(name, start)) return true;
  }
  return contains(name, "BuildOptions");
}

// Empty for a build that may differ next time. A driver may read its settings once, so after they
// change there is no telling which ones it uses.
std::optional<std::string> cache_key(const ContextState& context, const Recipe& recipe) {
  const std::string settings = driver_settings();
  if (settings != first_driver_settings() ||
      reads_outside(recipe.source, recipe.options + " " + settings))
    return std::nullopt;
  return context.device.identity + "settings " + fingerprint(settings) + "\n" +
         std::to_string(recipe.options.size()) + " " + recipe.options + "\n" + recipe.source;
}

cl_int compile(const ContextState& context, BuiltProgram& built, const std::string& options) {
  return clBuildProgram(built.handle.get(), 1, &context.device.id, options.c_str(), nullptr,
                        nullptr);
}

// A stored build is its log, a zero byte, and the driver's binary.
std::shared_ptr<BuiltProgram> load_build(const ContextState& context, const std::string& key,
                                         const std::string& options) {
  const std::optional<std::string> stored = context.cache.load("programs", key);
  const std::size_t log_size = stored ? stored->find('\0') : std::string::npos;
  if (log_size == std::string::npos) return nullptr;
  const auto* binary = reinterpret_cast<const unsigned char*>(stored->data()) + log_size + 1;
  const std::size_t size = stored->size() - log_size - 1;
  auto built = std::make_shared<BuiltProgram>();
  built->handle = Handle(clCreateProgramWithBinary(context.handle.get(), 1, &context.device.id,
                                                   &size, &binary, nullptr, nullptr));
  built->log = stored->substr(0, log_size);
  built->from_cache = true;
  return built->handle.get() && compile(context, *built, options) == CL_SUCCESS ? built : nullptr;
}

void store_build(const ContextState& context, const std::string& key, const BuiltProgram& built) {
  const cl_program program = built.handle.get();
  // In a wrapped context with other devices, their sizes and binaries would be asked for too.
  if (query<cl_uint>(clGetProgramInfo, program, CL_PROGRAM_NUM_DEVICES) != 1) return;
  std::size_t size = 0;
  if (clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr) !=
          CL_SUCCESS ||
      size == 0)
    return;
  std::string stored = built.log + std::string(size + 1, '\0');
  char* binary = stored.data() + built.log.size() + 1;
  if (clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, nullptr) != CL_SUCCESS)
    return;
  context.cache.store("programs", key, stored);
}

template <class Value>
using Kept = std::deque<std::pair<std::string, Value>>;

template <class Value>
std::optional<Value> recall(ContextState& context, const Kept<Value>& kept,
                            const std::string& key) {
  const std::lock_guard lock(context.mutex);
  const auto found =
      std::find_if(kept.begin(), kept.end(), [&](const auto& entry) { return entry.first == key; });
  return found == kept.end() ? std::nullopt : std::optional(found->second);
}

// Keeping a program also spares its release, which on some drivers waits for the device.
template <class Value>
void retain(ContextState& context, Kept<Value>& kept, const std::string& key, const Value& value) {
  Value evicted;  // Released after the lock.
  const std::lock_guard lock(context.mutex);
  kept.emplace_back(key, value);
  if (kept.size() <= most_kept_programs) return;
  evicted = std::move(kept.front().second);
  kept.pop_front();
}

}  // namespace

std::string driver_settings() {
  std::set<std::string> found;
  for (std::string& text : environment_entries()) {
    const std::size_t equals = text.find('=');
    if (equals != std::string::npos && configures_a_driver(text.substr(0, equals)))
      found.insert(text.insert(equals + 1, " "));
  }
  std::string settings;
  for (const std::string& setting : found) settings += setting + " ";
  return settings;
}

const std::string& first_driver_settings() {
  static const std::string settings = driver_settings();
  return settings;
}

bool may_have_variables(ContextState& context, cl_program program, const std::string& options) {
  const cl_device_id device = context.device.id;
  std::size_t most = 0;
  std::size_t used = 0;
  const bool counts =
      context.device.limits.version >= 200 &&
      clGetDeviceInfo(device, CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE, sizeof most, &most, nullptr) ==
          CL_SUCCESS &&
      most != 0 &&
      clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE,
                            sizeof used, &used, nullptr) == CL_SUCCESS;
  if (counts && used == 0) return false;
  // A compiler may take them although the device does not count them. In 3.0 it must not.
  for (const std::string& word : split_options(normalized(options + " " + driver_settings()))) {
    if (starts_with(word, "-cl-std=") && !starts_with(word, "-cl-std=cl1") &&
        (counts || !starts_with(word, "-cl-std=cl3")))
      return true;
  }
  if (!counts) return false;
  // Some drivers count constants too, which are all that there can be before OpenCL C 2.0.
  if (contains(options, "-cl-std=")) return false;
  const Recipe language{
      "#if __OPENCL_C_VERSION__ >= 200\n__kernel void later(int unused) {}\n#endif\n"
      "__kernel void any_version(int unused) {}\n",
      ""};
  return remembered(context, language, [&] {
           return std::to_string(
               kernels_in(compile_source(context, language)->handle.get()).size());
         }) != "1";
}

std::shared_ptr<BuiltProgram> compile_source(const ContextState& context, const Recipe& recipe) {
  // The driver would stop there, and blame the code.
  if (recipe.source.find('\0') != std::string::npos) {
    fail(CL_INVALID_VALUE, "cannot build " + recipe.label,
         "the source has a zero byte; save it as UTF-8 text, not UTF-16");
  }
  std::string source = recipe.source;
  // NVIDIA's own cache goes by the text alone, whatever has become of the files that it includes.
  if (reads_outside(source, recipe.options)) {
    std::random_device random;
    source += "\n\n// " + std::to_string(random()) + " " + std::to_string(random()) + "\n";
  }
  const char* text = source.c_str();
  auto built = std::make_shared<BuiltProgram>();
  const auto attempt = [&](const char* own_options) {
    cl_int status = CL_SUCCESS;
    built->handle =
        Handle(clCreateProgramWithSource(context.handle.get(), 1, &text, nullptr, &status));
    if (status != CL_SUCCESS) fail(status, "cannot build " + recipe.label);
    status = compile(context, *built, own_options + recipe.options);
    built->log = query_text(clGetProgramBuildInfo, built->handle.get(), context.device.id,
                            CL_PROGRAM_BUILD_LOG);
    return status;
  };
  cl_int status = attempt(context.device.has_1_2 ? "-cl-kernel-arg-info " : "");
  // With that option, NVIDIA's compiler writes broken assembly for a kernel without parameters.
  if (status != CL_SUCCESS && contains(built->log, "ptxas application")) status = attempt("");
  if (status != CL_SUCCESS) {
    throw BuildError(status,
                     "cannot build " + recipe.label + " for " +
                         Device::wrap(context.device.id).name() + " with options \"" +
                         recipe.options + "\": " + opencl::error_name(status),
                     built->log);
  }
  return built;
}

std::shared_ptr<BuiltProgram> build_cached(ContextState& context, const Recipe& recipe, Keep keep,
                                           std::optional<std::size_t> probed_length) {
  std::optional<std::string> key = cache_key(context, recipe);
  if (key && probed_length) key->insert(0, "probed " + std::to_string(*probed_length) + "\n");
  if (const auto recalled = key ? recall(context, context.programs, *key) : std::nullopt)
    return *recalled;

  // A binary need not tell its parameters, so it is of no use without its facts.
  const auto facts = key && probed_length ? context.cache.load("facts", *key) : std::nullopt;
  std::shared_ptr<BuiltProgram> built;
  if (key && (facts || !probed_length)) built = load_build(context, *key, recipe.options);
  if (!built) {
    built = compile_source(context, recipe);
    built->has_variables = may_have_variables(context, built->handle.get(), recipe.options);
  }
  if (facts) {
    built->facts = facts_from_text(*facts);
  } else if (probed_length) {
    built->facts = probe_program(context, recipe, built->handle.get(), *probed_length);
    // PoCL 3.1 compiles a kernel again for each local size, each time with variables of its own.
    if (built->has_variables && context.device.loops_over_items()) {
      for (auto& [name, kernel] : built->facts) kernel.sees_groups = true;
    }
    if (key) context.cache.store("facts", *key, to_text(built->facts));
  }
  // Each build of a program with variables starts with its own.
  if (!key || built->has_variables) return built;
  if (!built->from_cache && keep == Keep::on_disk && context.cache.enabled())
    store_build(context, *key, *built);
  retain(context, context.programs, *key, built);
  return built;
}

std::string remembered(ContextState& context, const Recipe& recipe,
                       const std::function<std::string()>& find) {
  const std::optional<std::string> key = cache_key(context, recipe);
  if (!key) return find();
  if (auto recalled = recall(context, context.answers, *key)) return *recalled;
  std::optional<std::string> answer = context.cache.load("facts", *key);
  if (!answer) {
    answer = find();
    context.cache.store("facts", *key, *answer);
  }
  retain(context, context.answers, *key, *answer);
  return *answer;
}

std::string run_on_bytes(ContextState& context, const Recipe& recipe, std::string bytes,
                         std::size_t items) {
  constexpr const char* action = "cannot run a test of the device";
  const auto built = compile_source(context, {recipe.source, recipe.options + " -w", recipe.label});
  const Handle<cl_kernel> kernel = create_kernel(*built, "clwhy_run");
  const Handle<cl_command_queue> queue = context.create_queue(0);
  cl_int status = CL_SUCCESS;
  const cl_mem raw = clCreateBuffer(context.handle.get(), CL_MEM_READ_WRITE | CL_MEM_COPY_HOST_PTR,
                                    bytes.size(), bytes.data(), &status);
  Handle memory(raw);
  check(status, action);
  const std::size_t one = 1;
  check(clSetKernelArg(kernel.get(), 0, sizeof(cl_mem), &raw), action);
  check(clEnqueueNDRangeKernel(queue.get(), kernel.get(), 1, nullptr, &items, &one, 0, nullptr,
                               nullptr),
        action);
  check(clEnqueueReadBuffer(queue.get(), raw, CL_TRUE, 0, bytes.size(), bytes.data(), 0, nullptr,
                            nullptr),
        action);
  context.release_when_idle(std::move(memory), bytes.size());
  return bytes;
}

Handle<cl_kernel> create_kernel(const BuiltProgram& program, const std::string& name) {
  cl_int status = CL_SUCCESS;
  Handle kernel(clCreateKernel(program.handle.get(), name.c_str(), &status));
  if (status != CL_SUCCESS) fail(status, "cannot create kernel `" + name + "`");
  return kernel;
}

std::map<std::string, Handle<cl_kernel>> kernels_in(cl_program program) {
  constexpr const char* action = "cannot list a program's kernels";
  cl_uint count = 0;
  check(clCreateKernelsInProgram(program, 0, nullptr, &count), action);
  std::vector<cl_kernel> raw(count);
  if (count) check(clCreateKernelsInProgram(program, count, raw.data(), nullptr), action);
  std::vector<Handle<cl_kernel>> owned(raw.begin(), raw.end());
  std::map<std::string, Handle<cl_kernel>> kernels;
  for (Handle<cl_kernel>& kernel : owned) {
    const std::string name = query_text(clGetKernelInfo, kernel.get(), CL_KERNEL_FUNCTION_NAME);
    kernels[name] = std::move(kernel);
  }
  return kernels;
}

std::string undefine(const Names& macros) {
  std::string text;
  for (const std::string& name : macros) text += "#undef " + name + "\n";
  return text;
}

}  // namespace clwhy::detail
