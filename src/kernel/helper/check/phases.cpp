#include "kernel/helper/check/phases.hpp"

#include "kernel/helper/built_ins.hpp"
#include "kernel/helper/check/barriers.hpp"
#include "kernel/helper/flow_graph.hpp"

namespace clwhy::kernel::check {

PhaseMap::PhaseMap(const Flow& flow) {
  struct Function {
    FlowGraph graph;
    bool has_barriers;
    std::vector<Phases> entries;  // by block
    Phases exit;
  };
  std::map<const clang::FunctionDecl*, Function> functions;
  for (const clang::FunctionDecl* function : flow.functions) {
    Function& own =
        functions[function] = {flow_graph_of(*function), !barriers_in(function->getBody()).empty()};
    if (!own.graph.can_be_followed) return;
    own.entries.resize(own.graph.blocks.size());
  }
  const Barriers barriers = barriers_in(flow.kernel.getBody());
  bool has_grown = false;
  const auto add = [&](Phases& to, Phases more) {
    has_grown |= (more & ~to).any();
    to |= more;
  };
  const auto enter = [&](Function& function, Phases now) {
    add(function.entries[function.graph.entry], now);
  };
  const auto run = [&](const clang::Stmt* statement, Phases& now) {
    const auto* call = clang::dyn_cast<clang::CallExpr>(statement);
    if (!call && !clang::isa<clang::Expr>(statement)) return;
    phases_[call ? call : *statement->child_begin()] |= now;
    if (!call) return;
    if (const clang::FunctionDecl* definition = definition_of_callee(call)) {
      Function& callee = functions.at(definition);
      enter(callee, now);
      if (callee.has_barriers) now = callee.exit;
    } else if (kind_of_built_in(call->getDirectCallee()->getName()) == BuiltIn::barrier) {
      now.reset().set((std::ranges::find(barriers, call) - barriers.begin() + 1) % now.size());
    }
  };
  for (enter(functions.at(&flow.kernel), 1); std::exchange(has_grown, false);)
    for (auto& [declaration, function] : functions)
      for (size_t at = 0; at < function.graph.blocks.size(); at++) {
        const FlowGraph::Block& block = function.graph.blocks[at];
        Phases now = function.entries[at];
        for (const clang::Stmt* statement : block.statements) run(statement, now);
        for (const size_t next : block.successors) add(function.entries[next], now);
        if (block.is_exit) add(function.exit, now);
      }
}

}  // namespace clwhy::kernel::check
