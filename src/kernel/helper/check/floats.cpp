// Finds where finite values make a NaN or an infinity, and where those are stored or tested.
#include "kernel/helper/check/rewriter.hpp"

namespace clwhy::kernel::check {
namespace {

using clang::dyn_cast;

clang::QualType element_of(clang::QualType type) {
  const auto* vector = type->getAs<clang::VectorType>();
  return vector ? vector->getElementType() : type;
}

bool is_double(clang::QualType type) {
  return element_of(type)->isSpecificBuiltinType(clang::BuiltinType::Double);
}

bool is_watched(clang::QualType type) {
  return is_double(type) || element_of(type)->isSpecificBuiltinType(clang::BuiltinType::Float);
}

// Sums and products are watched as a whole, so that the compiler fuses them as it would have.
bool is_sum_or_product(const clang::Expr* expression) {
  if (const auto* unary = dyn_cast<clang::UnaryOperator>(expression))
    return unary->getOpcode() == clang::UO_Minus;
  const auto* binary = dyn_cast<clang::BinaryOperator>(expression);
  return binary && (binary->isAdditiveOp() || binary->getOpcode() == clang::BO_Mul);
}

bool has_pole_or_overflow(llvm::StringRef name) {
  if (!name.consume_front("native_")) name.consume_front("half_");
  static const std::set<llvm::StringRef> names{"acos",        "acosh",        "acospi",
                                               "asin",        "asinpi",       "atanh",
                                               "cosh",        "divide",       "exp",
                                               "exp10",       "exp2",         "expm1",
                                               "fma",         "fmod",         "hypot",
                                               "ldexp",       "lgamma",       "log",
                                               "log10",       "log1p",        "log2",
                                               "logb",        "mad",          "mix",
                                               "normalize",   "pow",          "pown",
                                               "powr",        "recip",        "rootn",
                                               "rsqrt",       "sinh",         "sqrt",
                                               "tanpi",       "tgamma",       "remainder",
                                               "cross",       "smoothstep",   "fast_normalize",
                                               "dot",         "length",       "distance",
                                               "fast_length", "fast_distance"};
  return names.contains(name);
}

// Whether all are constants, or variables of the function that keep a constant first value.
bool are_constants(const clang::FunctionDecl& function,
                   llvm::ArrayRef<const clang::Expr*> operands) {
  std::set<const clang::VarDecl*> variables;
  for (const clang::Expr* operand : operands) {
    if (operand->isEvaluatable(function.getASTContext())) continue;
    const clang::VarDecl* variable = variable_named_by(operand->IgnoreParenImpCasts());
    if (!variable || !variable->isLocalVarDecl() || !variable->hasInit() ||
        !variable->getInit()->isEvaluatable(function.getASTContext()))
      return false;
    variables.insert(variable);
  }
  int uses_beyond_loads = 0;
  walk(variables.empty() ? nullptr : function.getBody(), [&](const clang::Stmt* part) {
    if (const auto* name = dyn_cast<clang::DeclRefExpr>(part))
      uses_beyond_loads += variables.contains(variable_named_by(name));
    if (const auto* load = dyn_cast<clang::ImplicitCastExpr>(part);
        load && load->getCastKind() == clang::CK_LValueToRValue)
      uses_beyond_loads -= variables.contains(variable_named_by(load->getSubExpr()));
  });
  return uses_beyond_loads == 0;
}

}  // namespace

// The name of the type, whose functions the prelude then defines.
std::string Rewriter::float_type(clang::QualType type) {
  return run_.float_types.try_emplace(splicer_.value_name_of(type), type).first->first;
}

// What is made from constants alone is made on purpose.
bool Rewriter::can_overflow(const clang::Expr* expression) const {
  if (!checks(trace::checks::nan) || !is_watched(expression->getType()) ||
      scope_.watched.contains(expression))
    return false;
  if (const auto* call = dyn_cast<clang::CallExpr>(expression))
    return has_pole_or_overflow(call->getDirectCallee()->getName()) &&
           !are_constants(*scope_.function, {call->getArgs(), call->getNumArgs()});
  const auto* binary = dyn_cast<clang::BinaryOperator>(expression);
  if (!binary ||
      !(binary->isAdditiveOp() || binary->isMultiplicativeOp() || binary->isCompoundAssignmentOp()))
    return false;
  return !are_constants(*scope_.function, {binary->getLHS(), binary->getRHS()});
}

// Makes each operand leave its value in a temporary.
void Rewriter::keep_operands(const clang::Expr* expression, clang::QualType type,
                             std::map<const clang::Expr*, std::string>& parts,
                             std::vector<std::string>& kept) {
  const auto* root = dyn_cast<clang::BinaryOperator>(expression);
  const bool joins_sums =
      is_sum_or_product(expression) ||
      (root && root->isCompoundAssignmentOp() && root->getOpcode() != clang::BO_DivAssign);
  for (const clang::Stmt* child : expression->children()) {
    const auto* operand = clang::cast<clang::Expr>(child);
    if (operand->isLValue() || operand->getType()->isPointerType()) continue;
    const clang::Expr* inner = operand->IgnoreParens();
    if (joins_sums && is_sum_or_product(inner) && !scope_.parts.contains(operand) &&
        splicer_.span_of(inner) && !inner->isEvaluatable(ast_)) {
      scope_.watched.insert(inner);
      keep_operands(inner, type, parts, kept);
    } else if (splicer_.span_of(operand)) {
      const Value value = declare_value(operand->getType());
      parts[operand] = concat("(", value.text, " = (", text_of(operand), "))");
      const auto* vector = operand->getType()->getAs<clang::VectorType>();
      if (!vector) {
        kept.push_back(concat("(", float_type(type), ")(", value.text, ")"));
      } else if (type->isVectorType()) {
        kept.push_back(call_text("convert_" + float_type(type), value.text));
      } else {
        kept.push_back(value.text + ".s0");
        for (unsigned lane = 1; lane < vector->getNumElements(); lane++)
          kept.back() = call_text("clwhy_larger_" + float_type(type), kept.back(),
                                  concat(value.text, ".s", lane));
      }
    }
  }
}

// `target` is the lvalue of a compound assignment to memory, and can be read twice.
std::string Rewriter::watch_result(const clang::Expr* expression, const std::string& target) {
  if (!can_overflow(expression)) return splice(expression);
  const clang::QualType type = expression->getType();
  const std::string name = float_type(type);
  std::vector<std::string> steps, kept;
  std::map<const clang::Expr*, std::string> parts;
  if (const auto* update = dyn_cast<clang::CompoundAssignOperator>(expression)) {
    if (target.empty() && update->getLHS()->HasSideEffects(ast_)) return splice(expression);
    kept.push_back(declare(name));
    steps.push_back(concat(kept[0], " = ", target.empty() ? text_of(update->getLHS()) : target));
  }
  keep_operands(expression, type, parts, kept);
  const uint32_t site =
      add_site(expression, {.figure = static_cast<uint32_t>(kept.size()),
                            .flags = is_double(type) ? uint32_t{trace::fault_flag::is_double} : 0});
  // Of many operands, the largest is the one that matters.
  while (kept.size() > 3) {
    kept[2] = call_text("clwhy_larger_" + name, kept[2], kept.back());
    kept.pop_back();
  }
  kept.resize(3, concat("(", name, ")(0)"));
  const std::string result = declare(name);
  // The caller's replacements must outlast ours.
  const auto outer = scope_.parts;
  steps.push_back(concat(result, " = (", splice_with(expression, parts), ")"));
  scope_.parts = outer;
  steps.push_back(
      concat(type->isVectorType() ? "" : "CLWHY_UNBRANCHED || ", "CLWHY_RARELY(clwhy_odd_", name,
             "(", result, ")) ? ",
             call_text("clwhy_made_" + name, state_name, result, kept[0], kept[1], kept[2], site),
             " : (void)0"));
  steps.push_back(result);
  return sequence(steps);
}

// A double may be too large for a float.
std::string Rewriter::watch_narrowing(const clang::CastExpr* cast) {
  const clang::Expr* from = cast->getSubExpr();
  if (!checks(trace::checks::nan) || !is_double(from->getType()) || !is_watched(cast->getType()) ||
      !splicer_.span_of(from) || from->isEvaluatable(ast_))
    return splice(cast);
  const std::string wide = declare(float_type(from->getType())),
                    narrow = declare(float_type(cast->getType()));
  const uint32_t site = add_site(cast, {.figure = 1, .flags = trace::fault_flag::is_double});
  return sequence(
      {concat(wide, " = (", text_of(from), ")"), concat(narrow, " = ", wide),
       concat("CLWHY_RARELY(clwhy_odd_float(", narrow, ")) ? ",
              call_text("clwhy_made_double", state_name, narrow, wide, 0, 0, site), " : (void)0"),
       narrow});
}

// `x != x`, isnan(x) and the like, which a compiler that assumes finite values may take out.
std::string Rewriter::watch_test(const clang::Expr* test) {
  const auto* comparison = dyn_cast<clang::BinaryOperator>(test);
  const clang::Expr* operand =
      comparison ? comparison->getLHS() : clang::cast<clang::CallExpr>(test)->getArg(0);
  const auto quote = [&](const clang::Expr* side) {
    const Span span = splicer_.span_of(side);
    return expansion_.quote(span.begin, span.end);
  };
  if (!is_watched(operand->getType()) ||
      (comparison && quote(operand) != quote(comparison->getRHS())))
    return splice(test);
  run_.compares_with_itself |= comparison != nullptr;
  if (!assumes_finite_ || !checks(trace::checks::nan)) return splice(test);
  const Value value = declare_value(operand->getType());
  const uint32_t site =
      add_site(test, {.flags = is_double(value.type) ? uint32_t{trace::fault_flag::is_double} : 0});
  std::map<const clang::Expr*, std::string> parts{{operand, value.text}};
  if (comparison) parts[comparison->getRHS()] = value.text;
  return sequence(
      {concat(value.text, " = (", text_of(operand), ")"),
       call_text("clwhy_tested_" + float_type(value.type), state_name, value.text, site),
       splice_with(test, parts)});
}

std::string Rewriter::watch_store(const Value& value, bool is_global, uint32_t site) {
  if (!checks(trace::checks::nan)) return "";
  constexpr size_t most_fields = 32;
  std::vector<Value> pending{value};
  std::string is_odd, is_nan;
  for (size_t at = 0; at < std::min(pending.size(), most_fields); at++) {
    const Value one = pending[at];
    const clang::RecordDecl* record = one.type->getAsRecordDecl();
    if (is_watched(one.type)) {
      is_odd += concat(is_odd.empty() ? "" : " | ", "clwhy_odd_", float_type(one.type), "(",
                       one.text, ")");
      is_nan += concat(is_nan.empty() ? "" : " | ", "clwhy_nan_", float_type(one.type), "(",
                       one.text, ")");
    } else if (record && !record->isUnion()) {
      for (const clang::FieldDecl* field : record->fields())
        if (field->getIdentifier())
          pending.push_back({one.text + "." + field->getName().str(), field->getType()});
    } else if (const auto* array = ast_.getAsConstantArrayType(one.type)) {
      for (uint64_t i = 0; i < array->getSize().getLimitedValue(most_fields); i++)
        pending.push_back({concat(one.text, "[", i, "]"), array->getElementType()});
    }
  }
  if (is_odd.empty()) return "";
  run_.stores_local_floats |= !is_global;
  return concat("(CLWHY_RARELY(", is_odd, ") ? ",
                call_text("clwhy_store_non_finite", state_name, is_global, is_nan, site),
                " : (void)0)");
}

// Defines the functions of runtime.cl for each type in use.
std::string Rewriter::float_definitions() {
  std::string text;
  for (const auto& [name, type] : run_.float_types) {
    const auto* vector = type->getAs<clang::VectorType>();
    const std::string lane = is_double(type) ? "ulong" : "uint";
    if (is_double(type)) text += "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n";
    text += call_text("CLWHY_DEFINE_FLOATS", name,
                      vector ? concat(lane, vector->getNumElements()) : lane, lane,
                      vector ? vector->getNumElements() : 1,
                      is_double(type) ? "0x7ff0000000000000ul" : "0x7f800000u", vector ? "any" : "",
                      vector ? "CLWHY_COLD" : "CLWHY_INLINE") +
            "\n";
  }
  return text;
}

}  // namespace clwhy::kernel::check
