// One more element in each row of a local array, so that a column lies in different banks. Every
// use must name an element by all its subscripts, since any other would see the padding.
#include <clang/AST/TypeLoc.h>

#include "kernel/helper/rewrite/rewrite.hpp"

namespace clwhy::kernel::rewrite {

using namespace clang;

namespace {

// As in `tile[0][i]`, where `i` may run on into the next rows.
bool may_be_used_as_flat(const Code& code, const DeclRefExpr* reference) {
  const auto* row = dyn_cast<ArraySubscriptExpr>(code.parent(reference));
  const Access::Kind kind = code.access_to(reference).kind;
  return !row || kind == Access::Kind::none || kind == Access::Kind::address;
}

std::string pad_rows(Work& work, const RewriteStep&) {
  const Code& code = work.code;
  std::vector<std::string> names;
  for (const DeclStmt* declaration : all_of_type<DeclStmt>(code.body))
    for (const Decl* one : declaration->decls()) {
      const auto* array = dyn_cast<VarDecl>(one);
      if (!array || array->getType().getAddressSpace() != LangAS::opencl_local) continue;
      std::vector<ConstantArrayTypeLoc> levels;
      for (TypeLoc place = array->getTypeSourceInfo()->getTypeLoc(); place;
           place = place.getNextTypeLoc())
        if (const auto level = place.getAs<ConstantArrayTypeLoc>()) levels.push_back(level);
      const auto& uses = code.about(array).references;
      const auto in_first_row = [&](const DeclRefExpr* it) {
        return code.constant(cast<ArraySubscriptExpr>(code.parent(it))->getIdx()) == 0;
      };
      if (levels.size() < 2 || levels.back().getTypePtr()->getSize()[0] ||
          !levels.back().getSizeExpr() || levels.back().getLBracketLoc().isMacroID() ||
          llvm::any_of(uses, [&](auto* it) { return may_be_used_as_flat(code, it); }) ||
          llvm::any_of(uses, in_first_row))
        continue;
      const Expr* length = levels.back().getSizeExpr();
      const std::string written = work.text.of(length);
      const bool is_tight = isa<IntegerLiteral, ParenExpr>(length->IgnoreImpCasts());
      work.edits.replace(work.text.span(length),
                         cat(is_tight ? written : cat("(", written, ")"), " + 1"));
      names.push_back(array->getNameAsString());
    }
  if (names.empty()) throw Refusal("");
  work.refuse_conditionals(code.body);
  return cat("pad each row of ", listed(names, "and"), " by one element");
}

}  // namespace

const Rewrite pad_local_arrays{.name = "pad", .title = "padded local arrays", .apply = pad_rows};

}  // namespace clwhy::kernel::rewrite
