// Follows values that were read from unwritten memory, to tell whether they matter.
//
// Real kernels load whole tiles and then ignore the parts that hold nothing. So such a read is an
// error only once its value is stored to global memory or decides a branch. Each function has a
// mask of the objects whose garbage went into the expression under way, each variable has one for
// its value, and a shadow word has a bit. What is not followed, such as a private array, counts as
// clean, and leaves the read a warning.
#include "kernel/helper/built_ins.hpp"
#include "kernel/helper/check/rewriter.hpp"

namespace clwhy::kernel::check {
namespace {

using clang::dyn_cast;

bool is_plain_value(clang::QualType type) {
  return type->isArithmeticType() || type->isVectorType() || type->isRecordType();
}

// The variable that an lvalue is, or is a field or component of.
const clang::VarDecl* variable_around(const clang::Expr* lvalue) {
  lvalue = lvalue->IgnoreParens();
  if (const auto* member = dyn_cast<clang::MemberExpr>(lvalue))
    return variable_around(member->getBase());
  if (const auto* swizzle = dyn_cast<clang::ExtVectorElementExpr>(lvalue))
    return variable_around(swizzle->getBase());
  return variable_named_by(lvalue);
}

}  // namespace

bool Rewriter::may_be_garbage(const clang::Expr* expression) const {
  bool found = false;
  walk(expression, [&](const clang::Stmt* part) {
    const auto* value = dyn_cast<clang::Expr>(part);
    const auto* call = dyn_cast<clang::CallExpr>(part);
    if (!value) return;
    found |=
        scope_.garbage.contains(variable_named_by(value)) ||
        (value->isLValue() && !variable_named_by(value) &&
         space_of(value->getType()) != trace::Space::private_) ||
        (value->isLValue() && space_of(value->getType()) == trace::Space::local) ||
        (call && (definition_of_callee(call) ||
                  kind_of_built_in(call->getDirectCallee()->getName()) == BuiltIn::vector_load));
  });
  return found && checks(trace::checks::uninitialized);
}

void Rewriter::find_garbage_variables() {
  scope_.declarations += concat("uint ", garbage_name, " = 0; ");
  for (size_t known = SIZE_MAX;
       std::exchange(known, scope_.garbage.size()) != scope_.garbage.size();) {
    const auto note = [&](const clang::VarDecl* variable, const clang::Expr* value) {
      if (variable && value && !scope_.garbage.contains(variable) && variable->hasLocalStorage() &&
          space_of(variable->getType()) == trace::Space::private_ &&
          is_plain_value(variable->getType()) && !flow_.address_taken.contains(variable) &&
          !clang::isa_and_nonnull<clang::InitListExpr>(variable->getInit()) &&
          may_be_garbage(value))
        scope_.garbage[variable] = declare("uint", "0");
    };
    walk(scope_.function->getBody(), [&](const clang::Stmt* statement) {
      if (const auto* binary = dyn_cast<clang::BinaryOperator>(statement);
          binary && binary->isAssignmentOp())
        note(variable_named_by(binary->getLHS()), binary->getRHS());
      if (const auto* declarations = dyn_cast<clang::DeclStmt>(statement))
        for (const clang::Decl* declaration : declarations->decls())
          if (const auto* variable = dyn_cast<clang::VarDecl>(declaration))
            note(variable, variable->getInit());
    });
  }
}

// `before`, the value, `after`; as a whole it is still the value.
std::string Rewriter::between(const std::string& before, clang::QualType type,
                              const std::string& value, const std::string& after) {
  const Value kept = declare_value(type);
  return sequence({before, concat(kept.text, " = (", value, ")"), after, kept.text});
}

std::string Rewriter::read_variable(const clang::Expr* lvalue, const std::string& text) {
  const auto mask = scope_.garbage.find(variable_around(lvalue));
  return mask == scope_.garbage.end()
             ? text
             : sequence({concat(garbage_name, " |= ", mask->second), text});
}

std::string Rewriter::assign_variable(const clang::Expr* whole, const clang::Expr* lvalue,
                                      const std::string& text) {
  const auto mask = scope_.garbage.find(variable_around(lvalue));
  if (mask == scope_.garbage.end() || clang::isa<clang::UnaryOperator>(whole)) return text;
  if (!variable_named_by(lvalue)) return sequence({mask->second + " = 0", text});
  const bool is_update = clang::isa<clang::CompoundAssignOperator>(whole);
  return between(concat(garbage_name, " = ", is_update ? mask->second : "0"), whole->getType(),
                 text, concat(mask->second, " = ", garbage_name));
}

// The text of a value whose mask goes to `target`.
std::string Rewriter::hand_over(const clang::Expr* value, const std::string& target) {
  return between(concat(garbage_name, " = 0"), value->getType(), text_of(value),
                 concat(target, " = ", garbage_name));
}

// Whether the parameter has a mask in this run.
bool Rewriter::offer_garbage(const clang::Expr* value, const clang::ParmVarDecl* parameter) {
  if (is_plain_value(parameter->getType()) && !flow_.address_taken.contains(parameter) &&
      may_be_garbage(value))
    run_.garbage_parameters.insert(parameter);
  return garbage_parameters_.contains(parameter);
}

std::string Rewriter::condition_text(const clang::Expr* condition) {
  if (!condition->getType()->isArithmeticType() || !may_be_garbage(condition))
    return text_of(condition);
  return between(concat(garbage_name, " = 0"), condition->getType(), text_of(condition),
                 call_text("clwhy_use", state_name, garbage_name, add_site(condition)));
}

bool Rewriter::returns_garbage(const clang::FunctionDecl* function) const {
  return checks(trace::checks::uninitialized) && is_plain_value(function->getReturnType());
}

}  // namespace clwhy::kernel::check
