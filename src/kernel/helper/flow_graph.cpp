#include "kernel/helper/flow_graph.hpp"

#include <clang/AST/Expr.h>
#include <clang/AST/ExprCXX.h>

namespace clwhy::kernel {
namespace {

bool has_effect(const clang::Stmt* statement) {
  using namespace clang;
  if (const auto* cast = dyn_cast<CastExpr>(statement))
    return cast->getCastKind() == CK_LValueToRValue;
  if (const auto* binary = dyn_cast<BinaryOperator>(statement)) return binary->isAssignmentOp();
  if (const auto* unary = dyn_cast<UnaryOperator>(statement))
    return unary->isIncrementDecrementOp();
  return isa<DeclStmt, CallExpr, ReturnStmt, AsTypeExpr, ConvertVectorExpr, CompoundLiteralExpr,
             GCCAsmStmt>(statement);
}

// Blocks for enqueue_kernel, clang's own atomics, and C++'s references, objects and lambdas.
bool is_beyond_us(const clang::Stmt* statement) {
  using namespace clang;
  if (const auto* name = dyn_cast<DeclRefExpr>(statement)) {
    const auto* function = dyn_cast<FunctionDecl>(name->getDecl());
    const auto is_reference = [](const ValueDecl* one) {
      return one->getType()->isReferenceType();
    };
    return is_reference(name->getDecl()) ||
           (function && llvm::any_of(function->parameters(), is_reference));
  }
  return isa<BlockExpr, AtomicExpr, RecoveryExpr, LambdaExpr, CXXConstructExpr, CXXMemberCallExpr,
             CXXOperatorCallExpr, CXXDefaultArgExpr, MaterializeTemporaryExpr>(statement);
}

}  // namespace

FlowGraph flow_graph_of(const clang::FunctionDecl& function) {
  clang::CFG::BuildOptions options;
  options.setAllAlwaysAdd();
  FlowGraph flow{
      clang::CFG::buildCFG(&function, function.getBody(), &function.getASTContext(), options)};
  flow.can_be_followed = flow.graph != nullptr;
  if (!flow.graph) return flow;
  // Clang numbers them from the end.
  flow.blocks.resize(flow.graph->getNumBlockIDs());
  const auto index_of = [&](const clang::CFGBlock& block) {
    return flow.blocks.size() - 1 - block.getBlockID();
  };
  flow.entry = index_of(flow.graph->getEntry());
  for (const clang::CFGBlock* block : *flow.graph) {
    FlowGraph::Block& own = flow.blocks[index_of(*block)];
    own.is_exit = block == &flow.graph->getExit();
    for (const clang::CFGBlock* next : block->succs())
      if (next) own.successors.push_back(index_of(*next));  // null where a constant rules it out
    for (const clang::CFGElement& element : *block)
      if (const auto one = element.getAs<clang::CFGStmt>()) {
        if (is_beyond_us(one->getStmt())) flow.can_be_followed = false;
        if (has_effect(one->getStmt())) own.statements.push_back(one->getStmt());
      }
  }
  return flow;
}

}  // namespace clwhy::kernel
