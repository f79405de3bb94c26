// Whether a variable's value may still be read. In doubt, it may.
#pragma once

#include "kernel/helper/rewrite/code.hpp"

namespace clwhy::kernel::rewrite {

// Whether these statements may read the value that it had before them.
bool is_read_by(const std::vector<const Stmt*>& statements, const VarDecl* variable);
bool is_read_after(const Code& code, const Stmt* statement, const VarDecl* variable);

}  // namespace clwhy::kernel::rewrite
