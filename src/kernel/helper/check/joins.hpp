// Marks where the paths through a function meet again.
//
// After a barrier that is under a condition, PoCL makes a whole group follow its first work-item
// through any branch whose arms leave that condition separately. The optimiser makes such branches
// of ours, unless the paths meet in something that it may not copy.
#pragma once

#include "kernel/helper/check/splice.hpp"

namespace clwhy::kernel::check {

std::string define_join(bool is_for_cpu);  // CLWHY_JOIN, which these put in

// The label that each return is to go to. All paths then come to the function's end.
using Exits = std::map<const clang::ReturnStmt*, std::string>;
Exits add_exits(const Splicer& splicer, const clang::FunctionDecl& function, bool with_joins,
                std::vector<Edit>& edits);

void mark_joins(const Splicer& splicer, const std::string& text, const clang::Stmt* statement,
                std::vector<Edit>& edits);

}  // namespace clwhy::kernel::check
