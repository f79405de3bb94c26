// Finds arithmetic that a literal or a function's signature turned into double precision.
#include "kernel/helper/profile/survey.hpp"

namespace clwhy::kernel::profile {
namespace {

bool is_double(clang::QualType type) {
  return type->isSpecificBuiltinType(clang::BuiltinType::Double);
}

// The operands of a double-precision expression, followed down to where they are something else.
struct Operands {
  std::vector<const clang::Expr*> constants;
  std::vector<const clang::CallExpr*> calls;  // of the program's functions
  bool has_declared = false, has_work = false;
};

void gather(const clang::Expr* value, const clang::ASTContext& ast, Operands& operands) {
  if (!is_double(value->getType())) return;
  const auto* cast = dyn_cast<clang::ImplicitCastExpr>(value);
  if (cast && cast->getCastKind() != clang::CK_LValueToRValue) return;
  if (value->isEvaluatable(ast) && !cast) return operands.constants.push_back(value);
  if (const auto* call = dyn_cast<clang::CallExpr>(value)) {
    if (check::definition_of_callee(call)) operands.calls.push_back(call);
  } else if (changed_by(value) || value->isLValue() ||
             !isa<clang::BinaryOperator, clang::UnaryOperator, clang::ParenExpr,
                  clang::ConditionalOperator>(value)) {
    operands.has_declared = true;
    return;
  }
  operands.has_work |= isa<clang::BinaryOperator, clang::CallExpr>(value);
  for (const clang::Stmt* child : value->children())
    gather(clang::cast<clang::Expr>(child), ast, operands);
}

void narrow_constant(Survey& survey, const clang::Expr* constant) {
  if (const Span span = survey.span_of(constant))
    survey.narrower.push_back({.edit = {span, "((float)(" + survey.text_of(span) + "))"}});
}

void narrow_function(Survey& survey, const clang::FunctionDecl* function) {
  const std::string word = "double";
  for (const clang::FunctionDecl* declaration : function->redecls()) {
    const Span span = survey.splicer.span_of(declaration->getSourceRange());
    const std::string& text = survey.expansion.text();
    for (size_t at = span.begin; (at = text.find(word, at)) < span.end; at += word.size())
      if (survey.expansion.quote(at, at + 1) == word)
        survey.narrower.push_back({.edit = {{at, at + word.size()}, "float"}});
  }
  check::walk(function->getBody(), [&](const clang::Stmt* statement) {
    if (const auto* literal = dyn_cast<clang::FloatingLiteral>(statement))
      narrow_constant(survey, literal);
  });
}

bool takes_pointers(const clang::CallExpr* call) {
  return llvm::any_of(call->arguments(),
                      [](const clang::Expr* it) { return it->getType()->isPointerType(); });
}

}  // namespace

// A promotion ends where its result is narrowed again, or compared.
void note_promotion(Survey& survey, const clang::Expr* expression, uint32_t region) {
  const auto* binary = dyn_cast<clang::BinaryOperator>(expression);
  const auto* update = dyn_cast<clang::CompoundAssignOperator>(expression);
  if (is_double(expression->getType()) ||
      !(isa<clang::CastExpr>(expression) || update || (binary && binary->isComparisonOp())))
    return;
  Operands operands{.has_work = update != nullptr};
  for (const clang::Stmt* child : expression->children())
    gather(clang::cast<clang::Expr>(child), survey.ast, operands);
  if (operands.has_declared || !operands.has_work ||
      (operands.constants.empty() && operands.calls.empty()) ||
      std::ranges::any_of(operands.calls, takes_pointers))
    return;
  for (const clang::Expr* constant : operands.constants) narrow_constant(survey, constant);
  for (const clang::CallExpr* call : operands.calls)
    narrow_function(survey, check::definition_of_callee(call));
  const bool is_function = !operands.calls.empty();
  const Span cause =
      survey.span_of(is_function ? operands.calls[0]->getCallee() : operands.constants[0]);
  survey.outline.promotions.push_back(
      {region, survey.line_at(cause.begin), survey.expansion.place_of(cause.begin).column,
       survey.expansion.quote(cause.begin, cause.end), is_function});
}

}  // namespace clwhy::kernel::profile
