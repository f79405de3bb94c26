#include "launch/kernel_state.hpp"

#include <algorithm>
#include <cstdlib>
#include <random>

#include "launch/outline.hpp"
#include "launch/probe.hpp"
#include "launch/system.hpp"

namespace clwhy {
namespace detail {
namespace {

constexpr std::size_t longest_block = 1 << 20;

// The last -DNAME=VALUE among the options, if there is one.
std::optional<std::string> definition_of(const std::string& name, const std::string& options) {
  std::optional<std::string> found;
  for (const std::string& option : split_options(options)) {
    if (option.substr(0, option.find('=')) == "-D" + name) found = option;
  }
  return found;
}

// 0 unless it is a plain number within the limit.
std::size_t block_length_in(const std::string& option) {
  const std::size_t equals = option.find('=');
  const char* const digits = equals == std::string::npos ? "" : option.c_str() + equals + 1;
  char* end = nullptr;
  const unsigned long long length = std::strtoull(digits, &end, 0);
  return length <= longest_block && *end == '\0' ? static_cast<std::size_t>(length) : 0;
}

void choose_block_length(ProgramState& program) {
  if (const auto own = definition_of("BLOCK_LEN", program.recipe.options)) {
    const std::size_t length = block_length_in(*own);
    program.has_blocks = program.block_length_chosen = length != 0;
    if (length) program.block_length = program.primary_flavor.block_length = length;
  } else if (const auto option = definition_of("OPENCL_BLOCKLEN", program.recipe.options)) {
    program.block_length = block_length_in(*option);
    program.block_length_chosen = true;
    if (program.block_length != 0) return;
    fail(CL_INVALID_BUILD_OPTIONS, "cannot build with " + *option,
         "the block length must be a number from 1 to " + std::to_string(longest_block));
  }
}

// Whether a source that evidently needs BLOCK_LEN has no say of its own in it.
bool awaits_block_len(const ProgramState& program) {
  const Tokens tokens = tokenize(program.recipe.source);
  bool in_definition = false;
  for (const Token& token : tokens) {
    if (token.in_directive == 2) in_definition = token.is("define");
    if (token.is("BLOCK_LEN") && token.in_directive && (!in_definition || token.in_directive == 3))
      return false;
  }
  const auto declares = [](const Token& a, const Token& b) {
    return a.is("BLOCK_LEN") && b.is("=");
  };
  return program.repeatable &&
         std::adjacent_find(tokens.begin(), tokens.end(), declares) == tokens.end() &&
         scales_by_block_len(tokens);
}

// Whether another BLOCK_LEN could change what the preprocessor makes of the source.
bool block_len_may_select_code(const ProgramState& program) {
  const std::string options = program.recipe.options + " " + program.settings;
  const Tokens tokens = tokenize(program.recipe.source);
  const auto selects = [](const Token& token) {
    return token.is("##") || (token.in_directive && token.is("BLOCK_LEN"));
  };
  return !program.repeatable || std::any_of(tokens.begin(), tokens.end(), selects) ||
         contains(options, "##") || options.find("BLOCK_LEN") != options.rfind("BLOCK_LEN");
}

// The library defines BLOCK_LEN only for a source that cannot be built without. Both ways are
// tried, the likelier first, since a failed build leaves errors in the terminal.
void build_primary(ProgramState& program) {
  const std::string asked = program.recipe.options;
  const bool given = macro_names({}, asked + " " + program.settings).count("BLOCK_LEN");
  const auto attempt = [&](bool define) {
    program.recipe.options = define ? asked + " -DBLOCK_LEN=1" : asked;
    if (!given) program.has_blocks = define;
    program.primary = program.build(program.primary_flavor, Keep::on_disk);
  };
  const bool awaits = !given && awaits_block_len(program);
  try {
    attempt(awaits);
  } catch (const BuildError& first) {
    if (given || !(awaits || contains(first.log(), "BLOCK_LEN"))) throw;
    try {
      attempt(!awaits);
    } catch (const BuildError&) {
      if (awaits) throw first;  // It has the true errors.
      throw;
    }
  }
}

// A folder as an -I option takes it. PoCL has no way to quote a space, so there a link stands in.
class IncludeFolder {
 public:
  IncludeFolder(const std::filesystem::path& folder, const DeviceFacts& device)
      : name_(to_utf8(folder)) {
    if (name_.find_first_of(" \t\"") == std::string::npos) return;
    std::error_code error;
    const auto link = std::filesystem::temp_directory_path(error) /
                      ("clwhy-include-" + std::to_string(std::random_device()()));
    const bool wanted = device.cpu && !contains(to_utf8(link), " ");
    if (wanted && !error) std::filesystem::create_directory_symlink(folder, link, error);
    linked_ = wanted && !error;
    name_ = linked_ ? to_utf8(link) : '"' + name_ + '"';
  }
  IncludeFolder(const IncludeFolder&) = delete;
  IncludeFolder& operator=(const IncludeFolder&) = delete;
  ~IncludeFolder() {
    std::error_code error;
    if (linked_) std::filesystem::remove(to_path(name_), error);
  }

  const std::string& name() const { return name_; }

 private:
  std::string name_;
  bool linked_ = false;
};

}  // namespace

ProgramState::ProgramState(std::shared_ptr<ContextState> owner, Recipe asked)
    : context(std::move(owner)), recipe(std::move(asked)) {
  recipe.source = std::string(without_bom(recipe.source));
  // A character array brings its terminator along.
  recipe.source.erase(recipe.source.find_last_not_of('\0') + 1);
  repeatable = !reads_outside(recipe.source, recipe.options + " " + settings);
}

Recipe ProgramState::recipe_of(Flavor flavor) const {
  Recipe made = recipe;
  if (generated) {
    if (flavor.block_length != 1) made.options += " -DCLWHY_LOOP";
    if (flavor.vector_width > 1)
      made.options += " -DCLWHY_WIDTH=" + std::to_string(flavor.vector_width);
  } else if (flavor.block_length != primary_flavor.block_length) {
    made.options.clear();
    for (const std::string& option : split_options(recipe.options)) {
      if (!starts_with(option, "-DBLOCK_LEN=")) made.options += option + " ";
    }
    made.options += "-DBLOCK_LEN=" + std::to_string(flavor.block_length);
  }
  return made;
}

std::shared_ptr<BuiltProgram> ProgramState::build(Flavor flavor, Keep keep) const {
  if (primary && flavor == primary_flavor) return primary;
  if (const auto found = blocked.find(flavor.block_length); found != blocked.end())
    return found->second;
  if (generated || same_facts_in_all_flavors)
    return build_cached(*context, recipe_of(flavor), keep);
  return build_cached(*context, recipe_of(flavor), keep, has_blocks ? flavor.block_length : 0);
}

std::shared_ptr<ProgramState> build_program(const std::shared_ptr<ContextState>& context,
                                            Recipe recipe) {
  auto program = std::make_shared<ProgramState>(context, std::move(recipe));
  choose_block_length(*program);
  build_primary(*program);
  program->facts = program->primary->facts;
  if (program->primary->has_variables) program->repeatable = false;
  if (program->primary->has_variables ||
      std::none_of(program->facts.begin(), program->facts.end(),
                   [](const auto& kernel) { return kernel.second.uses_block_len; }))
    return program;
  program->same_facts_in_all_flavors = !block_len_may_select_code(*program);
  // These are made now, from the same headers, and so that no launch has to compile.
  for (const std::size_t length : {std::size_t{1}, program->block_length}) {
    if (length != 1 && !context->device.cpu) continue;
    try {
      const auto built = program->build({length}, Keep::on_disk);
      if (!built->has_variables) program->blocked[length] = built;
    } catch (const BuildError&) {
      // The source does not allow this length, so no launch will use it.
    }
  }
  return program;
}

std::shared_ptr<ProgramState> wrap_program(const std::shared_ptr<ContextState>& context,
                                           cl_program raw) {
  auto built = std::make_shared<BuiltProgram>();
  built->handle = Handle<cl_program>::retain(raw);
  if (query<cl_context>(clGetProgramInfo, raw, CL_PROGRAM_CONTEXT) != context->handle.get()) {
    fail(CL_INVALID_CONTEXT, "cannot wrap a program or kernel", "it belongs to another context");
  }
  const cl_device_id device = context->device.id;
  built->log = query_text(clGetProgramBuildInfo, raw, device, CL_PROGRAM_BUILD_LOG);
  auto program = std::make_shared<ProgramState>(
      context, Recipe{query_text(clGetProgramInfo, raw, CL_PROGRAM_SOURCE),
                      query_text(clGetProgramBuildInfo, raw, device, CL_PROGRAM_BUILD_OPTIONS)});
  const Recipe& recipe = program->recipe;
  built->has_variables = may_have_variables(*context, raw, recipe.options);
  program->facts = list_kernels(*context, recipe, raw);
  try {
    // A header may have changed since the user's build.
    if (program->repeatable && !recipe.source.empty())
      program->facts = build_cached(*context, recipe, Keep::on_disk, 0)->facts;
  } catch (const BuildError&) {
    // Its options were those of a link, or of a driver that adds its own.
  }
  program->repeatable = false;
  program->block_length = 1;
  program->primary = std::move(built);
  return program;
}

}  // namespace detail

using detail::Internals;
using detail::state_of;

Program Context::build(std::string_view source, std::string_view options) const {
  return Internals::make<Program>(
      detail::build_program(Internals::share(*this), {std::string(source), std::string(options)}));
}

Program Context::build_file(const std::string& path, std::string_view options) const {
  std::optional<std::string> source = detail::read_file(detail::to_path(path));
  if (!source) detail::fail(CL_INVALID_VALUE, "cannot build " + path, "it is not a readable file");
  detail::Recipe recipe{std::move(*source), std::string(options), path};
  std::optional<detail::IncludeFolder> folder;
  if (detail::reads_outside(recipe.source, options)) {
    folder.emplace(std::filesystem::absolute(detail::to_path(path)).parent_path(),
                   state_of(*this).device);
    recipe.options += " -I " + folder->name();
  }
  return Internals::make<Program>(
      detail::build_program(Internals::share(*this), std::move(recipe)));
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
  std::vector<std::string> names;
  for (const auto& kernel : detail::kernels_in(state_of(*this).primary->handle.get()))
    names.push_back(kernel.first);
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
