// The arithmetic in one LLVM instruction.
#pragma once

#include "oclgrind/counts.hpp"

namespace llvm {
class Instruction;
}

namespace clwhy::counting {

Work work_of(const llvm::Instruction& instruction);

}  // namespace clwhy::counting
