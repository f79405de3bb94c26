#pragma once

#include <functional>

#include "launch/parameters.hpp"
#include "launch/state.hpp"

namespace clwhy::detail {

/// What is known of a kernel and of all that it may call. The defaults allow no change to a launch.
struct KernelFacts {
  Parameters parameters;
  bool sees_size = true;    ///< The global size or offset.
  bool sees_groups = true;  ///< Their ids or sizes, barriers, local memory, or the order of printf.
  bool uses_block_len = false;  ///< For certain, and to scale something.

  /// It cannot tell a main launch plus tails, or a padded launch, from the one asked for.
  bool splittable() const { return !sees_size && !sees_groups; }
};

using ProgramFacts = std::map<std::string, KernelFacts>;

struct BuiltProgram {
  Handle<cl_program> handle;
  std::string log;
  bool from_cache = false;
  bool has_variables = false;  ///< Of program scope, which no other build of the source shares.
  ProgramFacts facts;          ///< Empty unless it was probed.
};

/// What the driver is given to build.
struct Recipe {
  std::string source;
  std::string options;
  std::string label = "a program";
};

/// Whether a build goes to disk. That can cost as much as building, so mere trials do not.
enum class Keep { in_memory, on_disk };

/// The values of the environment variables through which drivers take options of their own.
std::string driver_settings();
/// The same when the first context was made.
const std::string& first_driver_settings();

/// Whether a built program may have variables of program scope.
bool may_have_variables(ContextState& context, cl_program program, const std::string& options);

/// Builds afresh. Throws BuildError.
std::shared_ptr<BuiltProgram> compile_source(const ContextState& context, const Recipe& recipe);

/// Builds through the context's memory and the cache on disk. With `probed_length`, which is as for
/// `probe_program`, the result has facts.
std::shared_ptr<BuiltProgram> build_cached(ContextState& context, const Recipe& recipe, Keep keep,
                                           std::optional<std::size_t> probed_length = {});

/// What `find` says of the recipe, through the same two caches.
std::string remembered(ContextState& context, const Recipe& recipe,
                       const std::function<std::string()>& find);

/// Builds, runs the kernel `clwhy_run(__global char*)` in groups of one, and returns the bytes.
std::string run_on_bytes(ContextState& context, const Recipe& recipe, std::string bytes,
                         std::size_t items);

Handle<cl_kernel> create_kernel(const BuiltProgram& program, const std::string& name);
std::map<std::string, Handle<cl_kernel>> kernels_in(cl_program program);

/// An #undef for each.
std::string undefine(const Names& macros);

/// Of an element-wise build, which takes its block length as an argument, so that trying another
/// costs no compilation.
constexpr std::size_t any_block_length = 0;

/// What makes one build of a source differ from another.
struct Flavor {
  std::size_t block_length = 1;
  std::size_t vector_width = 1;
  bool guarded = false;

  bool operator==(const Flavor& other) const {
    return block_length == other.block_length && vector_width == other.vector_width &&
           guarded == other.guarded;
  }
};

/// A source, from which other flavors can be built. Constant once made.
struct ProgramState {
  ProgramState(std::shared_ptr<ContextState> owner, Recipe asked);

  Recipe recipe_of(Flavor flavor) const;
  std::shared_ptr<BuiltProgram> build(Flavor flavor, Keep keep) const;
  /// Whether a build made now would be the same program.
  bool can_rebuild() const { return repeatable && settings == driver_settings(); }

  std::shared_ptr<ContextState> context;
  Recipe recipe;
  std::string settings = driver_settings();
  bool generated = false;   ///< By Context::elementwise.
  bool repeatable = false;  ///< It includes no file, has no variables, and is not wrapped.
  bool has_blocks = false;  ///< BLOCK_LEN is the library's, or a number in the options.
  std::size_t block_length = OPENCL_BLOCKLEN;
  bool block_length_chosen = false;
  Flavor primary_flavor;
  std::shared_ptr<BuiltProgram> primary;
  ProgramFacts facts;
  bool same_facts_in_all_flavors = false;
  /// By BLOCK_LEN: the other builds that CpuAdjust::on may need.
  std::map<std::size_t, std::shared_ptr<BuiltProgram>> blocked;
};

/// The user's own program.
std::shared_ptr<ProgramState> build_program(const std::shared_ptr<ContextState>& context,
                                            Recipe recipe);
std::shared_ptr<ProgramState> wrap_program(const std::shared_ptr<ContextState>& context,
                                           cl_program program);

}  // namespace clwhy::detail
