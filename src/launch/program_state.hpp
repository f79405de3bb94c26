#pragma once

#include "launch/aliases.hpp"
#include "launch/state.hpp"
#include "opencl/source_scan.hpp"

namespace clwhy::detail {

struct BuiltProgram {
  Handle<cl_program> handle;
  std::string log;
  bool from_cache = false;
};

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

/// Whether a build goes to disk. That can cost as much as building, so mere trials do not.
enum class Keep { in_memory, on_disk };

/// A source, from which any flavor can be built. Constant once made.
struct ProgramState {
  ProgramState(std::shared_ptr<ContextState> owner, std::string text,
               std::string_view user_options);

  std::shared_ptr<BuiltProgram> build(Flavor flavor, Keep keep) const;
  std::string options_with(std::size_t length) const;
  /// Fills in what the source reveals, when it is built with `build_options`.
  void read_source(const std::string& build_options);
  /// The kernel as it is with this block length.
  opencl::ScannedKernel scan_kernel(const std::string& name, std::size_t length) const;

  std::shared_ptr<ContextState> context;
  std::string source;
  std::string options;  ///< The user's, less any definition of BLOCK_LEN.
  std::string label = "a program";
  std::size_t block_length = OPENCL_BLOCKLEN;
  bool block_length_chosen = false;
  opencl::SourceScan scan;          ///< With BLOCK_LEN 1.
  opencl::SourceScan blocked_scan;  ///< With `block_length`; empty unless the device is a CPU.
  TypeAliases aliases;
  bool wrapped = false;  ///< Built by the user, so that there can be no other flavor.
  Flavor primary_flavor;
  std::shared_ptr<BuiltProgram> primary;
  std::shared_ptr<BuiltProgram> blocked;  ///< With `block_length`, if any kernel uses it on a CPU.
};

Handle<cl_kernel> create_kernel(const BuiltProgram& program, const std::string& name);

std::shared_ptr<ProgramState> wrap_program(const std::shared_ptr<ContextState>& context,
                                           cl_program program);

}  // namespace clwhy::detail
