// A function's control flow, as far as it bears on memory.
#pragma once

#include <clang/AST/Decl.h>
#include <clang/Analysis/CFG.h>

#include <memory>
#include <vector>

namespace clwhy::kernel {

// A function's blocks in the order of its source, with the statements that matter.
struct FlowGraph {
  struct Block {
    std::vector<const clang::Stmt*> statements;
    std::vector<size_t> successors;
    bool is_exit = false;
  };
  std::unique_ptr<clang::CFG> graph;  // owns some of the statements
  std::vector<Block> blocks;
  size_t entry = 0;
  bool can_be_followed = true;
};

FlowGraph flow_graph_of(const clang::FunctionDecl& function);

}  // namespace clwhy::kernel
