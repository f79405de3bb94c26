#include "oclgrind/operations.hpp"

#include <llvm/IR/Function.h>
#include <llvm/IR/Instructions.h>

#include <string>

namespace clwhy::counting {
namespace {

// "_Z3madDv4_fS_S_" and "llvm.fmuladd.v4f32" give "mad" and "fmuladd".
llvm::StringRef plain_name(llvm::StringRef name) {
  size_t length = 0;
  if (name.consume_front("llvm.")) return name.split('.').first;
  if (name.consume_front("_Z") && !name.consumeInteger(10, length)) name = name.take_front(length);
  if (!name.consume_front("native_") && !name.consume_front("half_")) name.consume_front("fast_");
  return name;
}

bool is_among(llvm::StringRef name, llvm::StringRef words) {
  return words.contains(" " + name.str() + " ");
}

double lanes_of(const llvm::Type& type) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(&type);
  return vector ? vector->getNumElements() : 1;
}

Work operations_on(const llvm::Type& type, double count) {
  Work work;
  if (type.isFPOrFPVectorTy()) work.flops = count;
  if (type.getScalarType()->isDoubleTy()) work.double_flops = count;
  if (type.isIntOrIntVectorTy()) work.integer_operations = count;
  return work;
}

Work work_of_call(const llvm::CallInst& call) {
  const llvm::Function* callee = call.getCalledFunction();
  // The instructions of the program's own functions are counted as they run.
  if (!callee || !callee->isDeclaration() || call.arg_size() == 0) return {};
  const llvm::StringRef name = plain_name(callee->getName());
  const llvm::Type& type = *call.getArgOperand(0)->getType();
  const double lanes = lanes_of(type);
  const double result_lanes = lanes_of(*call.getType());

  if (is_among(name, " fmuladd fma mad mad24 mad_hi mad_sat clamp "))
    return operations_on(type, 2 * lanes);
  if (is_among(name,
               " min max fmin fmax minnum maxnum smin smax umin umax fdim sqrt rsqrt recip divide"
               " floor ceil round rint trunc fract degrees radians step abs abs_diff add_sat"
               " sub_sat hadd rhadd mul24 mul_hi rotate fshl fshr popcount clz bitselect "))
    return operations_on(type, result_lanes);
  if (name == "mix") return operations_on(type, 3 * lanes);
  if (name == "smoothstep") return operations_on(type, 9 * result_lanes);
  if (name == "dot") return operations_on(type, 2 * lanes - 1);
  if (name == "length") return operations_on(type, 2 * lanes);
  if (name == "distance" || name == "normalize") return operations_on(type, 3 * lanes);
  if (name == "hypot") return operations_on(type, 4 * lanes);
  if (name == "cross") return operations_on(type, 9);
  Work work;
  if (is_among(name,
               " sin cos tan sincos sinpi cospi tanpi asin acos atan atan2 asinpi acospi atanpi"
               " atan2pi sinh cosh tanh asinh acosh atanh exp exp2 exp10 expm1 log log2 log10 log1p"
               " pow pown powr rootn cbrt erf erfc tgamma lgamma fmod remainder remquo "))
    work.function_calls = lanes;
  return work;
}

}  // namespace

Work work_of(const llvm::Instruction& instruction) {
  if (instruction.isBinaryOp())
    return operations_on(*instruction.getType(), lanes_of(*instruction.getType()));
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call ? work_of_call(*call) : Work{};
}

}  // namespace clwhy::counting
