// The device's quick forms of maths functions, whose accuracy and range are its own affair.
#include "kernel/helper/rewrite/rewrite.hpp"

namespace clwhy::kernel::rewrite {
namespace {

std::string use_native_functions(Work& work, const RewriteStep&) {
  const std::set<std::string> known{"cos",  "exp",  "exp10", "exp2", "log",  "log10",
                                    "log2", "powr", "rsqrt", "sin",  "sqrt", "tan"};
  std::set<std::string> used;
  for (const clang::CallExpr* call : all_of_type<clang::CallExpr>(work.code.body)) {
    clang::QualType type = call->getType();
    if (const auto* vector = type->getAs<clang::VectorType>()) type = vector->getElementType();
    const std::string name = built_in_name(call);
    const auto span = work.text.find(call->getCallee()->getSourceRange());
    if (known.contains(name) && span && type->isSpecificBuiltinType(clang::BuiltinType::Float))
      work.edits.replace(*span, *used.insert("native_" + name).first);
  }
  if (used.empty()) throw Refusal("");
  return "use " + listed({used.begin(), used.end()}, "and");
}

}  // namespace

const Rewrite native_functions{.name = "native",
                               .title = "`native_` functions",
                               .role = RewriteOffer::Role::rounding,
                               .apply = use_native_functions};

}  // namespace clwhy::kernel::rewrite
