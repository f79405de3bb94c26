// The user's text as one lane sees it.
#include <cmath>
#include "kernel/helper/rewrite/lanes.hpp"

namespace clwhy::kernel::rewrite {

using namespace clang;

namespace {

// Whether a sum can stand in the place of this expression as it is.
bool takes_a_sum(const Code& code, const Expr* expression) {
  if (expression->getBeginLoc().isMacroID()) return false;
  const Stmt* node = expression;
  bool is_converted = false;
  while (const auto* conversion = dyn_cast<ImplicitCastExpr>(code.direct_parent(node))) {
    is_converted |= conversion->getCastKind() != CK_LValueToRValue;
    node = conversion;
  }
  const Stmt* above = code.direct_parent(node);
  if (const auto* element = dyn_cast<ArraySubscriptExpr>(above)) return element->getRHS() == node;
  const auto* binary = dyn_cast<BinaryOperator>(above);
  if (!binary) return isa<ParenExpr, CallExpr, DeclStmt>(above);
  if (binary->isAdditiveOp())
    return binary->getLHS() == node ||
           (binary->getOpcode() == BO_Add && !is_converted && binary->getType()->isIntegerType());
  return binary->isComparisonOp() || binary->isAssignmentOp();
}

}  // namespace

std::string Lanes::moved(const std::string& first, int64_t stride, const Lane& lane) const {
  if (!stride || lane.number == 0U) return first;
  const int64_t size = std::abs(stride);
  return cat(first, stride < 0 ? " - " : " + ",
             lane.number ? cat(*lane.number * size)
             : size == 1 ? counter
                         : cat(size, " * ", counter));
}

std::string Lanes::text_of(const VarDecl* variable, const Lane& lane) const {
  const std::string name = variable->getNameAsString();
  if (lane.own.contains(variable)) return lane.own.at(variable);
  if (const auto stride = shape_of(variable).stride) return moved(name, *stride, lane);
  if (!is_vector(variable)) return cat(name, "[", lane.number ? cat(*lane.number) : counter, "]");
  if (lane.number) return cat(name, ".s", std::hex, *lane.number);
  return cat("((", code.text.type_name(*variable), "*)&", name, ")[", counter, "]");
}

void Lanes::add_edits(const Stmt* tree, const Lane& lane, Edits& edits) const {
  for (const Expr* part : all_of_type<Expr>(tree)) {
    std::string text;
    bool is_sum = true;
    if (const VarDecl* variable = isa<DeclRefExpr>(part) ? variable_in(part) : nullptr) {
      text = text_of(variable, lane);
      if (text == variable->getName()) continue;
      is_sum = !lane.own.contains(variable) && !is_varying(variable);
    } else if (code.dimension_of(part, "get_global_id") == dimension) {
      text = moved(cat(code.text.of(part), " * ", width), 1, lane);
    } else if (code.dimension_of(part, "get_global_size") == dimension) {
      text = cat(code.text.of(part), " * ", width);
    } else {
      continue;
    }
    edits.replace(code.text.span(part),
                  is_sum && !takes_a_sum(code, part) ? cat("(", text, ")") : text);
  }
}

std::string Lanes::text_of(const Expr* expression, const Lane& lane) const {
  Edits edits;
  add_edits(expression, lane, edits);
  return edits.applied(code.text.all, code.text.span(expression));
}

bool Lanes::add_terms(const Expr* condition, bool wanted, std::vector<std::string>& terms) const {
  const Expr* bare = condition->IgnoreParenImpCasts();
  const auto* binary = dyn_cast<BinaryOperator>(bare);
  if (!code.text.find(condition->getSourceRange())) return false;
  const auto add = [&](uint32_t lane) {
    const std::string text = text_of(condition, {lane});
    const bool is_closed =
        isa<ParenExpr>(condition->IgnoreImpCasts()) && condition->getBeginLoc().isFileID();
    const bool is_tight = is_closed || (wanted && binary && binary->isComparisonOp());
    const std::string term = cat(wanted ? "" : "!", is_tight ? text : cat("(", text, ")"));
    if (!llvm::is_contained(terms, term)) terms.push_back(term);
    return true;
  };
  if (shape_of(condition).is_uniform()) return add(0);
  if (const auto* unary = dyn_cast<UnaryOperator>(bare); unary && unary->getOpcode() == UO_LNot)
    return add_terms(unary->getSubExpr(), !wanted, terms);
  if (binary && binary->getOpcode() == (wanted ? BO_LAnd : BO_LOr))
    return add_terms(binary->getLHS(), wanted, terms) && add_terms(binary->getRHS(), wanted, terms);
  if (!binary || !binary->isRelationalOp()) return false;
  const Expr *left = binary->getLHS(), *right = binary->getRHS();
  if (!shape_of(left).stride || !shape_of(right).stride || !left->getType()->isIntegerType())
    return false;
  for (const Expr* side : {left, right}) {
    const Shape shape = shape_of(side);
    const bool is_signed = side->getType()->isSignedIntegerType();
    if (shape.is_uniform() || shape.is_index || (is_signed && !shape.is_modular)) continue;
    if (is_signed || !code.text.find(side->getSourceRange())) return false;
    const auto in_lane = [&](uint32_t lane) {
      return cat("(", code.text.type_name(side->getType()), ")(", text_of(side, {lane}), ")");
    };
    terms.push_back(cat(in_lane(0), *shape.stride > 0 ? " < " : " > ", in_lane(width - 1)));
  }
  // It changes at most once from lane to lane, so the lane in which it is hardest to meet decides.
  const bool rises = *shape_of(left).stride > *shape_of(right).stride;
  const bool wants_less = (binary->getOpcode() == BO_LT || binary->getOpcode() == BO_LE) == wanted;
  return add(rises == wants_less ? width - 1 : 0);
}

std::optional<std::string> Lanes::in_all_lanes(const Expr* condition, bool wanted) const {
  std::vector<std::string> terms;
  if (!add_terms(condition, wanted, terms)) return std::nullopt;
  return joined(terms, " && ");
}

}  // namespace clwhy::kernel::rewrite
