// `#pragma unroll N` on the innermost loops. A GPU then has several of their loads under way at
// once.
#include "kernel/helper/rewrite/rewrite.hpp"

namespace clwhy::kernel::rewrite {

using namespace clang;

namespace {

bool is_open_loop(const Code& code, const Stmt* node) {
  return is_loop(node) && !isa<AttributedStmt>(code.direct_parent(node)) &&
         node->getBeginLoc().isFileID();
}

// What an earlier step made for the lanes that cannot stay together is seldom run.
bool is_remainder(const Code& code, const Stmt* node) {
  for (; node; node = code.direct_parent(node))
    if (isa<ForStmt>(node) && node->getBeginLoc().isFileID() &&
        code.text.of(code.text.statement(node)).starts_with("for (int lane"))
      return true;
  return false;
}

std::string add_unroll_pragmas(Work& work, const RewriteStep& step) {
  const Code& code = work.code;
  const bool has_lanes = work.result.change.divisor != LaunchChange().divisor;
  const auto is_candidate = [&](const Stmt* node) {
    return is_open_loop(code, node) && !(has_lanes && is_remainder(code, node));
  };
  size_t count = 0;
  for (const Stmt* loop : all_of_type<Stmt>(code.body)) {
    if (!is_candidate(loop) || llvm::any_of(all_of_type<Stmt>(body_of(loop)), is_candidate))
      continue;
    const size_t at = work.text.statement(loop).begin;
    work.edits.insert(at, work.text.line_before(at, cat("#pragma unroll ", step.factor)));
    count++;
  }
  if (!count) throw Refusal("");
  return cat("unroll the inner loop", count > 1 ? "s" : "", " by ", step.factor);
}

}  // namespace

const Rewrite unroll{.name = "unroll",
                     .title = "unrolling",
                     .factors =
                         [](const Work& work, uint32_t dimension) {
                           return dimension                 ? std::vector<uint32_t>()
                                  : work.request.is_for_cpu ? std::vector{4U, 8U}
                                                            : std::vector{16U, 32U, 8U, 64U};
                         },
                     .apply = add_unroll_pragmas};

}  // namespace clwhy::kernel::rewrite
