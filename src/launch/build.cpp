// Builds, through the context's memory and the cache on disk.

#include "launch/program_state.hpp"

#include <algorithm>
#include <cstdlib>

#include "opencl/names.hpp"
#include "opencl/tokens.hpp"

namespace clwhy::detail {
namespace {

constexpr std::size_t most_kept_programs = 256;
constexpr std::size_t longest_block = 1 << 20;

std::size_t parse_block_length(const std::string& option) {
  const std::size_t equals = option.find('=');
  const char* const digits = equals == std::string::npos ? "" : option.c_str() + equals + 1;
  char* end = nullptr;
  const unsigned long long length = std::strtoull(digits, &end, 0);
  if (length >= 1 && length <= longest_block && *end == '\0')
    return static_cast<std::size_t>(length);
  fail(CL_INVALID_BUILD_OPTIONS, "cannot build with " + option,
       "the block length must be a number from 1 to " + std::to_string(longest_block));
}

cl_int compile(const ContextState& context, BuiltProgram& built, const std::string& options) {
  return clBuildProgram(built.handle.get(), 1, &context.device.id, options.c_str(), nullptr,
                        nullptr);
}

std::shared_ptr<BuiltProgram> build_from_source(const ProgramState& program,
                                                const std::string& source,
                                                const std::string& options) {
  const ContextState& context = *program.context;
  auto built = std::make_shared<BuiltProgram>();
  // The driver would stop there, and blame the code.
  if (source.find('\0') != std::string::npos) {
    fail(CL_INVALID_VALUE, "cannot build " + program.label,
         "the source has a zero byte; save it as UTF-8 text, not UTF-16");
  }
  const char* text = source.c_str();
  cl_int status = CL_SUCCESS;
  built->handle =
      Handle(clCreateProgramWithSource(context.handle.get(), 1, &text, nullptr, &status));
  if (status != CL_SUCCESS) fail(status, "cannot build " + program.label);
  status = compile(context, *built, options);
  built->log = query_text(clGetProgramBuildInfo, built->handle.get(), context.device.id,
                          CL_PROGRAM_BUILD_LOG);
  if (status == CL_SUCCESS) return built;
  throw BuildError(status,
                   "cannot build " + program.label + " for " +
                       Device::wrap(context.device.id).name() + " with options \"" +
                       options.substr(options.rfind(' ', 0) + 1) +
                       "\": " + opencl::error_name(status),
                   built->log);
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

std::shared_ptr<BuiltProgram> recall_build(ContextState& context, const std::string& key) {
  const std::lock_guard lock(context.mutex);
  const auto found = std::find_if(context.programs.begin(), context.programs.end(),
                                  [&](const auto& kept) { return kept.first == key; });
  return found == context.programs.end() ? nullptr : found->second;
}

// Keeping a program also spares its release, which on some drivers waits for the device.
void keep_build(ContextState& context, const std::string& key,
                const std::shared_ptr<BuiltProgram>& built) {
  std::shared_ptr<BuiltProgram> evicted;  // Released after the lock.
  const std::lock_guard lock(context.mutex);
  context.programs.emplace_back(key, built);
  if (context.programs.size() <= most_kept_programs) return;
  evicted = std::move(context.programs.front().second);
  context.programs.pop_front();
}

}  // namespace

ProgramState::ProgramState(std::shared_ptr<ContextState> owner, std::string text,
                           std::string_view user_options)
    : context(std::move(owner)), source(std::move(text)) {
  source = std::string(opencl::without_bom(source));
  // A character array brings its terminator along.
  source.erase(source.find_last_not_of('\0') + 1);
  for (const std::string& option : opencl::split_options(user_options)) {
    const std::string name = option.substr(0, option.find('='));
    if (name == "-DBLOCK_LEN" || name == "-DOPENCL_BLOCKLEN") {
      block_length = parse_block_length(option);
      block_length_chosen = true;
    }
    if (name != "-DBLOCK_LEN") options += " " + option;
  }
  read_source(options_with(1));
  if (context->device.cpu) blocked_scan = opencl::scan_source(source, options_with(block_length));
}

std::string ProgramState::options_with(std::size_t length) const {
  return options + " -DBLOCK_LEN=" + std::to_string(length);
}

void ProgramState::read_source(const std::string& build_options) {
  scan = opencl::scan_source(source, build_options);
  // An included file could define a macro that decides a typedef.
  if (scan.self_contained && source.find("typedef") != std::string::npos)
    aliases = find_type_aliases(opencl::preprocess(source, build_options).tokens);
}

opencl::ScannedKernel ProgramState::scan_kernel(const std::string& name, std::size_t length) const {
  if (length == 1) return scan.kernel(name);
  if (length == block_length) return blocked_scan.kernel(name);
  return opencl::scan_source(source, options_with(length)).kernel(name);
}

std::shared_ptr<BuiltProgram> ProgramState::build(Flavor flavor, Keep keep) const {
  if (primary && flavor == primary_flavor) return primary;
  if (blocked && flavor == Flavor{block_length}) return blocked;
  std::string all_options = scan.defines_block_len ? options : options_with(flavor.block_length);
  if (flavor.vector_width > 1)
    all_options += " -DCLWHY_WIDTH=" + std::to_string(flavor.vector_width);

  // Included files can change, so such a source is never cached; nor can they be scanned.
  if (!scan.self_contained) {
    if (context->device.has_1_2) all_options += " -cl-kernel-arg-info";
    const std::string guard =
        "\n#if BLOCK_LEN != " + std::to_string(flavor.block_length) +
        "\n#error an included file redefines BLOCK_LEN: set it with -D instead\n#endif\n";
    return build_from_source(*this, flavor.block_length <= 1 ? source : source + guard,
                             all_options);
  }

  const std::string key = context->device.identity + all_options + "\n" + source;
  if (auto recalled = recall_build(*context, key)) return recalled;
  std::shared_ptr<BuiltProgram> built = load_build(*context, key, all_options);
  if (!built) {
    built = build_from_source(*this, source, all_options);
    if (keep == Keep::on_disk && context->cache.enabled()) store_build(*context, key, *built);
  }
  keep_build(*context, key, built);
  return built;
}

Handle<cl_kernel> create_kernel(const BuiltProgram& program, const std::string& name) {
  cl_int status = CL_SUCCESS;
  Handle kernel(clCreateKernel(program.handle.get(), name.c_str(), &status));
  if (status != CL_SUCCESS) fail(status, "cannot create kernel `" + name + "`");
  return kernel;
}

}  // namespace clwhy::detail
