#include "kernel/helper/rewrite/polynomial.hpp"

#include <llvm/ADT/FoldingSet.h>

namespace clwhy::kernel::rewrite {

using namespace clang;

namespace {

constexpr size_t most_terms = 200;
constexpr int deepest = 60;

// Equal for expressions that are the same but for white space and macros.
std::string symbol_for(const Code& code, const Expr* expression) {
  llvm::FoldingSetNodeID id;
  expression->Profile(id, code.ast, true);
  llvm::BumpPtrAllocator memory;
  const llvm::FoldingSetNodeIDRef words = id.Intern(memory);
  return {reinterpret_cast<const char*>(words.getData()), words.getSize() * sizeof(unsigned)};
}

// Whether the conversion keeps the low 32 bits of a number, or the size of a pointer's elements.
bool keeps_value(const Code& code, const CastExpr* conversion) {
  const QualType to = conversion->getType(), from = conversion->getSubExpr()->getType();
  if (to->isPointerType() && from->isPointerType())
    return code.ast.hasSameUnqualifiedType(to->getPointeeType(), from->getPointeeType());
  return to->isIntegerType() && from->isIntegerType() &&
         (code.ast.getTypeSize(to) >= 32 || conversion->getCastKind() == CK_LValueToRValue);
}

Polynomial expand(const Code& code, const Expr* expression, Variables variables, int depth) {
  const auto of = [&](const Expr* part) { return expand(code, part, variables, depth + 1); };
  expression = expression->IgnoreParens();
  if (depth > deepest) throw Refusal("an index is too complex");
  if (const auto value = code.constant(expression)) return Polynomial(*value);
  if (const auto* conversion = dyn_cast<CastExpr>(expression);
      conversion && keeps_value(code, conversion))
    return of(conversion->getSubExpr());
  if (isa<DeclRefExpr>(expression) && variables == Variables::replace)
    if (const Expr* value = code.only_value(variable_in(expression))) return of(value);
  if (const auto* binary = dyn_cast<BinaryOperator>(expression)) {
    const Expr *left = binary->getLHS(), *right = binary->getRHS();
    if (binary->getOpcode() == BO_Add) return of(left) + of(right);
    if (binary->getOpcode() == BO_Sub) return of(left) - of(right);
    if (binary->getOpcode() == BO_Mul) return of(left) * of(right);
    if (const auto bits = code.constant(right);
        binary->getOpcode() == BO_Shl && bits && *bits >= 0 && *bits < 31)
      return of(left) * Polynomial(int64_t{1} << *bits);
  }
  if (const auto* unary = dyn_cast<UnaryOperator>(expression)) {
    if (unary->getOpcode() == UO_Minus) return Polynomial() - of(unary->getSubExpr());
    if (const auto* element = dyn_cast<ArraySubscriptExpr>(unary->getSubExpr()->IgnoreParens());
        element && unary->getOpcode() == UO_AddrOf)
      return of(element->getBase()) + of(element->getIdx());
  }
  if (const auto* call = dyn_cast<CallExpr>(expression)) {
    const std::string name = built_in_name(call);
    if (name == "mul24" || name == "mad24")
      return of(call->getArg(0)) * of(call->getArg(1)) +
             (name == "mad24" ? of(call->getArg(2)) : Polynomial());
    if (const auto dimension = code.dimension_of(call, name); dimension && name.starts_with("get_"))
      return Polynomial::of_call(name, *dimension);
  }
  return Polynomial::of_symbol(symbol_for(code, expression));
}

// Sums and products wrap, as they do in the kernel.
int64_t wrapping(uint64_t value) { return static_cast<int64_t>(value); }

}  // namespace

Polynomial::Polynomial(int64_t constant) {
  if (constant) terms_[{}] = constant;
}

Polynomial Polynomial::of_symbol(const std::string& symbol) {
  Polynomial result;
  result.terms_[{symbol}] = 1;
  return result;
}

Polynomial Polynomial::of_call(const std::string& function, uint32_t dimension) {
  return of_symbol(cat(function, "(", dimension, ")"));
}

Polynomial Polynomial::operator+(const Polynomial& other) const {
  Polynomial sum = *this;
  for (const auto& [symbols, factor] : other.terms_) {
    int64_t& total = sum.terms_[symbols];
    total = wrapping(static_cast<uint64_t>(total) + factor);
    if (!total) sum.terms_.erase(symbols);
  }
  if (sum.terms_.size() > most_terms) throw Refusal("an index is too complex");
  return sum;
}

Polynomial Polynomial::operator*(const Polynomial& other) const {
  Polynomial product;
  for (const auto& [symbols, factor] : terms_)
    for (auto [both, other_factor] : other.terms_) {
      std::multiset<std::string> all = both;
      all.insert(symbols.begin(), symbols.end());
      Polynomial term;
      term.terms_[all] = wrapping(static_cast<uint64_t>(factor) * other_factor);
      product = product + term;
    }
  return product;
}

std::optional<int64_t> Polynomial::constant() const {
  if (terms_.empty()) return 0;
  if (terms_.size() > 1 || !terms_.begin()->first.empty()) return std::nullopt;
  return terms_.begin()->second;
}

Polynomial Polynomial::factor_of(const Polynomial& symbol) const {
  Polynomial result;
  for (const auto& [symbols, factor] : terms_) {
    std::multiset<std::string> rest = symbols;
    const auto found = rest.find(*symbol.terms_.begin()->first.begin());
    if (found == rest.end()) continue;
    rest.erase(found);
    result.terms_[rest] = factor;
  }
  return result;
}

std::optional<int64_t> Polynomial::multiple_of(const Polynomial& other) const {
  if (terms_.empty()) return 0;
  if (other.terms_.empty() || terms_.begin()->second == INT64_MIN) return std::nullopt;
  const int64_t times = terms_.begin()->second / other.terms_.begin()->second;
  return other * Polynomial(times) == *this ? std::optional(times) : std::nullopt;
}

Polynomial polynomial_of(const Code& code, const Expr* expression, Variables variables) {
  return expand(code, expression, variables, 0);
}

Polynomial address_of(const Code& code, const Expr* lvalue, Variables variables) {
  const Expr* pointer = pointer_behind(lvalue);
  const auto* element = dyn_cast<ArraySubscriptExpr>(code.direct_parent(pointer));
  return polynomial_of(code, pointer, variables) +
         (element ? polynomial_of(code, element->getIdx(), variables) : Polynomial());
}

bool are_spelt_alike(const Code& code, const Expr* one, const Expr* other) {
  return symbol_for(code, one->IgnoreParens()) == symbol_for(code, other->IgnoreParens());
}

}  // namespace clwhy::kernel::rewrite
