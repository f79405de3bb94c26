// Sets clang up to read a source as the recorded driver did.
#pragma once

#include <clang/Basic/SourceLocation.h>
#include <clang/Frontend/FrontendAction.h>
#include <llvm/ADT/StringRef.h>

#include <string>
#include <vector>

#include "kernel/source.hpp"

// The text of clang's opencl-c-base.h and opencl-c.h.
extern const char clwhy_opencl_c_base[], clwhy_opencl_c[];

namespace clwhy::kernel {

// What clang calls the source's own text, and the folder of all that is not the user's.
inline constexpr llvm::StringLiteral program_file = "<program>";
inline constexpr llvm::StringLiteral built_in_folder = "/clwhy-built-in/";

struct FrontendSettings {
  enum class BuiltIns {
    none,      // not even `uint` or `M_PI`: for preprocessing
    standard,  // declared as they are used, which is quick
    all,       // with Intel's and other vendors', which takes about 0.3 s
  };
  BuiltIns built_ins = BuiltIns::standard;
  // Without them, only the -D options and `preamble` define anything.
  bool predefined_macros = true;
  // Read after the built-ins and before the source, without moving the source's lines.
  std::string preamble;
  std::vector<std::string> arguments;  // for `clang -cc1`; they override the source's options
};

struct CompileError {
  unsigned id = 0;  // a clang::diag value
  std::string message;
  std::string file;  // as #line has it
  unsigned line = 0, column = 0;
  clang::SourceLocation location;  // outside any macro; valid while the action runs
};

// The version of OpenCL C that the options ask for, such as 120, or 0.
unsigned requested_version(const Source& source);

// Runs `action` on the source. No file of this machine is read. Errors are added to `errors` as
// they come, so the action may look at them; warnings are off. Returns whether there were none.
bool run_frontend(const Source& source, clang::FrontendAction& action,
                  const FrontendSettings& settings, std::vector<CompileError>& errors);

}  // namespace clwhy::kernel
