// Expressions as vector operations. Each conversion that C makes silently is spelt out, and each
// product stays an operand of its sum, so that the compiler fuses the same pairs as before.
#include "kernel/helper/rewrite/lanes.hpp"

namespace clwhy::kernel::rewrite {

using namespace clang;

namespace {

struct NoVector : std::exception {};

// Their vector forms must give the same bits; those of `sin` and the like need not.
bool is_exact_function(const std::string& name) {
  return llvm::is_contained(
      std::initializer_list<StringRef>{"sqrt", "fabs", "fmin", "fmax", "min", "max", "clamp",
                                       "floor", "ceil", "trunc", "rint", "round", "fma", "mad",
                                       "copysign", "mul24", "mad24"},
      name);
}

bool is_rounded_function(const std::string& name) {
  StringRef rest = name;
  rest.consume_front("native_");
  return llvm::is_contained(
      std::initializer_list<StringRef>{"exp", "exp2", "exp10", "log", "log2", "log10", "sin", "cos",
                                       "tan", "tanh", "atan", "pow", "powr", "rsqrt"},
      rest);
}

class VectorWriter {
 public:
  explicit VectorWriter(Lanes& lanes) : lanes_(lanes), code_(lanes.code) {}

  std::string statement(const Expr* assignment) {
    const auto* binary = dyn_cast<BinaryOperator>(assignment);
    if (!binary) throw NoVector();
    const Expr* target = binary->getLHS();
    const VarDecl* variable = variable_in(target);
    if (variable ? !lanes_.is_vector(variable) : !is_contiguous(target)) throw NoVector();
    const auto* compound = dyn_cast<CompoundAssignOperator>(binary);
    const bool converts =
        compound && !are_alike(compound->getComputationLHSType(), target->getType());
    if (compound && !are_alike(compound->getComputationLHSType(), binary->getRHS()->getType()))
      throw NoVector();
    std::string value = compound ? operand(binary->getRHS(), binary) : vector(binary->getRHS());
    if (variable && !converts)
      return cat(variable->getNameAsString(), " ", binary->getOpcodeStr().str(), " ", value);
    if (compound) {
      const QualType computed = compound->getComputationLHSType();
      value = cat(converts ? converted(vector(target), computed) : vector(target), " ",
                  binary->getOpcodeStr().drop_back().str(), " (", value, ")");
      if (converts) value = converted(value, target->getType());
    }
    if (variable) return cat(variable->getNameAsString(), " = ", value);
    type_for(target->getType());
    touches_neighbours = true;
    return cat("vstore", lanes_.width, "(", value, ", 0, &", in_lane(target, 0), ")");
  }

  // Of vector type, even if all lanes have one value.
  std::string vector(const Expr* expression) {
    const std::string type = type_for(expression->getType());
    const Shape shape = lanes_.shape_of(expression);
    if (shape.is_uniform()) return cat("(", type, ")(", scalar(expression), ")");
    if (shape.stride) return counting(expression, *shape.stride);
    if (const auto* inner = dyn_cast<ParenExpr>(expression))
      return cat("(", vector(inner->getSubExpr()), ")");
    if (const auto* conversion = dyn_cast<CastExpr>(expression)) {
      const Expr* from = conversion->getSubExpr();
      if (!are_alike(from->getType(), conversion->getType()))
        return converted(vector(from), conversion->getType());
      return isa<ImplicitCastExpr>(conversion) ? vector(from) : cat("(", vector(from), ")");
    }
    if (const VarDecl* variable = variable_in(expression); variable && lanes_.is_vector(variable))
      return variable->getNameAsString();
    if (is_contiguous(expression)) {
      touches_neighbours = true;
      return cat("vload", lanes_.width, "(0, &", in_lane(expression, 0), ")");
    }
    if (const auto* binary = dyn_cast<BinaryOperator>(expression); binary && is_arithmetic(binary))
      return cat(operand(binary->getLHS(), binary), between(binary),
                 operand(binary->getRHS(), binary));
    if (const auto* unary = dyn_cast<UnaryOperator>(expression);
        unary && unary->isArithmeticOp() && unary->getOpcode() != UO_LNot)
      return cat(UnaryOperator::getOpcodeStr(unary->getOpcode()).str(), "(",
                 vector(unary->getSubExpr()), ")");
    if (const auto* call = dyn_cast<CallExpr>(expression); call && has_vector_form(call)) {
      std::vector<std::string> arguments;
      for (const Expr* argument : call->arguments()) arguments.push_back(vector(argument));
      return cat(built_in_name(call), "(", joined(arguments, ", "), ")");
    }
    if (const auto* choice = dyn_cast<ConditionalOperator>(expression))
      if (const auto text = selected(choice)) return *text;
    return gathered(expression, type);
  }

  bool touches_neighbours = false;

 private:
  bool are_alike(QualType one, QualType other) const {
    return code_.ast.hasSameUnqualifiedType(one, other);
  }

  std::string type_for(QualType element) const {
    std::string type = lanes_.vector_type(element);
    if (type.empty()) throw NoVector();
    return type;
  }

  std::string in_lane(const Expr* expression, uint32_t lane) const {
    if (!code_.text.find(expression->getSourceRange())) throw NoVector();
    return lanes_.text_of(expression, {lane});
  }

  std::string converted(const std::string& value, QualType to) const {
    return cat("convert_", type_for(to), "(", value, ")");
  }

  // The first lane's value, of exactly the expression's type.
  std::string scalar(const Expr* expression) const {
    std::string text = in_lane(expression, 0);
    const Expr* written = expression->IgnoreImpCasts();
    if (are_alike(written->getType(), expression->getType()) ||
        (isa<IntegerLiteral>(written) && written->getType() == code_.ast.IntTy &&
         code_.ast.getTypeSize(expression->getType()) >= 32))
      return text;
    return cat("(", code_.text.type_name(expression->getType()), ")",
               isa<DeclRefExpr, ParenExpr>(written) ? text : cat("(", text, ")"));
  }

  std::string counting(const Expr* expression, int64_t stride) const {
    std::vector<std::string> steps;
    for (uint32_t lane = 0; lane < lanes_.width; lane++) steps.push_back(cat(lane * stride));
    return cat("((", scalar(expression), ") + (", type_for(expression->getType()), ")(",
               joined(steps, ", "), "))");
  }

  bool is_contiguous(const Expr* lvalue) const {
    return lvalue->isGLValue() && pointer_behind(lvalue) &&
           lanes_.shape_of_address(lvalue).stride == 1;
  }

  bool is_arithmetic(const BinaryOperator* binary) const {
    return (binary->isAdditiveOp() || binary->isMultiplicativeOp() || binary->isBitwiseOp() ||
            binary->isShiftOp()) &&
           are_alike(binary->getLHS()->getType(), binary->getRHS()->getType());
  }

  // The operator, with the line breaks around it.
  std::string between(const BinaryOperator* binary) const {
    const auto left = code_.text.find(binary->getLHS()->getSourceRange());
    const auto right = code_.text.find(binary->getRHS()->getSourceRange());
    if (left && right && binary->getOperatorLoc().isFileID())
      return code_.text.of(Span{left->end, right->begin});
    return cat(" ", binary->getOpcodeStr().str(), " ");
  }

  std::string operand(const Expr* expression, const BinaryOperator* of) {
    if (!lanes_.shape_of(expression).is_uniform() ||
        (of->isShiftOp() && expression == of->getLHS()))
      return vector(expression);
    const bool is_sum =
        of->isAdditiveOp() || of->getOpcode() == BO_AddAssign || of->getOpcode() == BO_SubAssign;
    const Expr* inner = expression->IgnoreParenNoopCasts(code_.ast);
    std::string signs;
    for (const UnaryOperator* unary;
         (unary = dyn_cast<UnaryOperator>(inner)) && unary->isArithmeticOp();) {
      signs += unary->getOpcode() == UO_Minus ? "- " : "";
      inner = unary->getSubExpr()->IgnoreParenNoopCasts(code_.ast);
    }
    const auto* product = dyn_cast<BinaryOperator>(inner);
    if (!is_sum || !product || product->getOpcode() != BO_Mul ||
        !product->getType()->isFloatingType())
      return scalar(expression);
    const std::string text = cat(vector(product->getLHS()), " * ", scalar(product->getRHS()));
    return signs.empty() ? text : cat("(", signs, "(", text, "))");
  }

  bool has_vector_form(const CallExpr* call) const {
    const std::string name = built_in_name(call);
    return (is_exact_function(name) ||
            (lanes_.work.request.may_round && is_rounded_function(name))) &&
           llvm::all_of(call->arguments(),
                        [&](const Expr* it) { return are_alike(it->getType(), call->getType()); });
  }

  // With vectors, both sides of `?:` are evaluated, and the test must have elements of their size.
  std::optional<std::string> selected(const ConditionalOperator* choice) {
    if (lanes_.shape_of(choice->getCond()).is_uniform())
      return cat(in_lane(choice->getCond(), 0), " ? ", vector(choice->getTrueExpr()), " : ",
                 vector(choice->getFalseExpr()));
    const auto* test = dyn_cast<BinaryOperator>(choice->getCond()->IgnoreParenImpCasts());
    if (!test || !test->isComparisonOp() || lanes_.vector_type(test->getLHS()->getType()).empty() ||
        code_.ast.getTypeSize(test->getLHS()->getType()) !=
            code_.ast.getTypeSize(choice->getType()))
      return std::nullopt;
    for (const Expr* side : {choice->getTrueExpr(), choice->getFalseExpr()})
      for (const Expr* part : all_of_type<Expr>(side))
        if (const auto* binary = dyn_cast<BinaryOperator>(part);
            isa<ArraySubscriptExpr, CallExpr>(part) || pointer_behind(part) ||
            (binary && binary->getType()->isIntegerType()))
          return std::nullopt;
    return cat("(", vector(test->getLHS()), between(test), vector(test->getRHS()), ") ? ",
               vector(choice->getTrueExpr()), " : ", vector(choice->getFalseExpr()));
  }

  std::string gathered(const Expr* expression, const std::string& type) const {
    constexpr size_t line_length = 72;
    const std::string margin =
        "\n" +
        code_.text.margin_at(code_.text.find(expression->getSourceRange()).value_or(Span()).begin) +
        code_.text.level + code_.text.level;
    std::string text = cat("(", type, ")(");
    for (uint32_t lane = 0; lane < lanes_.width; lane++) {
      const std::string part = in_lane(expression, lane);
      const size_t line = text.size() - (text.rfind('\n') + 1);
      text += cat(!lane ? "" : line + part.size() > line_length ? "," + margin : ", ", part);
    }
    return text + ")";
  }

  Lanes& lanes_;
  const Code& code_;
};

template <class Write>
std::optional<std::string> written_as_vector(Lanes& lanes, const Expr* expression, Write write) {
  if (lanes.style != LaneStyle::vectors) return std::nullopt;
  try {
    VectorWriter writer(lanes);
    std::string text = (writer.*write)(expression);
    lanes.has_vector_work |= writer.touches_neighbours;
    for (const Stmt* above = expression; above; above = lanes.code.direct_parent(above))
      lanes.has_vector_work |= is_loop(above);
    return text;
  } catch (const NoVector&) {
    return std::nullopt;
  }
}

}  // namespace

std::string Lanes::vector_type(QualType element) const {
  const auto* number = element->getAs<BuiltinType>();
  if (!number || number->isBooleanType() || number->isHalfType() || !number->isArithmeticType())
    return "";
  const uint64_t bits = code.ast.getTypeSize(element);
  if (number->isFloatingPoint()) return cat(bits == 32 ? "float" : "double", width);
  return cat(number->isUnsignedInteger() ? "u" : "",
             bits == 8    ? "char"
             : bits == 16 ? "short"
             : bits == 32 ? "int"
                          : "long",
             width);
}

std::optional<std::string> Lanes::vector_statement(const Expr* assignment) {
  return written_as_vector(*this, assignment, &VectorWriter::statement);
}

std::optional<std::string> Lanes::vector_value(const Expr* expression) {
  return written_as_vector(*this, expression, &VectorWriter::vector);
}

}  // namespace clwhy::kernel::rewrite
