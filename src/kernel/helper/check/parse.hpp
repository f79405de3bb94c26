// Parses a program's expanded text, for the tasks that make a changed copy of one kernel.
#pragma once

#include <clang/AST/ASTContext.h>

#include <functional>

#include "kernel/helper/check/expand.hpp"

namespace clwhy::kernel::check {

using UseKernel = std::function<void(const clang::ASTContext&, const clang::FunctionDecl& kernel)>;

// Expands the sources into `expansion`, and hands the parsed kernel to `use`. Both may throw
// Refusal.
void parse_kernel(const Source& source, const std::vector<Source>& linked, const Macros& macros,
                  const std::string& name, Expansion& expansion, const UseKernel& use);

// Lines that fail a build if the driver defines a name that the expansion took to be undefined.
std::string require_assumptions(const Expansion& expansion);

}  // namespace clwhy::kernel::check
