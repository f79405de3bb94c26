#include <clang/AST/Attr.h>

#include "kernel/helper/built_ins.hpp"
#include "kernel/helper/profile/walker.hpp"

namespace clwhy::kernel::profile {
namespace {

using Use = trace::Touch;

// A pointer to a member of a packed struct would claim an alignment that it lacks.
bool is_packed(const clang::Expr* place) {
  bool packed = false;
  check::walk(place, [&](const clang::Stmt* part) {
    const auto* member = dyn_cast<clang::MemberExpr>(part);
    const auto* field = member ? dyn_cast<clang::FieldDecl>(member->getMemberDecl()) : nullptr;
    packed |= field && (field->hasAttr<clang::PackedAttr>() ||
                        field->getParent()->hasAttr<clang::PackedAttr>() ||
                        field->getParent()->hasAttr<clang::MaxFieldAlignmentAttr>());
  });
  return packed;
}

// The vector that an lvalue is a part of, or a pointer to it; else null.
const clang::Expr* vector_around(const clang::Expr* place) {
  place = place->IgnoreParens();
  if (const auto* swizzle = dyn_cast<clang::ExtVectorElementExpr>(place)) return swizzle->getBase();
  const auto* element = dyn_cast<clang::ArraySubscriptExpr>(place);
  return element && element->getBase()->getType()->isVectorType() ? element->getBase() : nullptr;
}

// What stands in for a costly operation, and takes the same operands.
std::optional<check::Edit> cheaper_form(const Survey& survey, const clang::Expr* value,
                                        const Operations& operations) {
  if (const auto* binary = dyn_cast<clang::BinaryOperator>(value)) {
    if (!operations[Operation::divisions] || operations[Operation::integers]) return std::nullopt;
    return check::Edit{survey.splicer.span_of(binary->getOperatorLoc()),
                       binary->isAssignmentOp() ? "*=" : "*"};
  }
  const auto* call = dyn_cast<clang::CallExpr>(value);
  if (!call) return std::nullopt;
  if (built_in_called(call).endswith("barrier"))
    return check::Edit{survey.span_of(call), "(void)0"};
  if (!operations[Operation::divisions] && !operations[Operation::functions]) return std::nullopt;
  for (const clang::Expr* argument : call->arguments())
    if (!survey.ast.hasSameUnqualifiedType(argument->getType(), call->getType()))
      return std::nullopt;
  if (call->getNumArgs() > 2 || built_in_called(call).endswith("normalize")) return std::nullopt;
  return check::Edit{survey.span_of(call->getCallee()), call->getNumArgs() == 1 ? "fabs" : "fmax"};
}

}  // namespace

Outline::Access* Walker::add_access(AccessCode code, Use touch, uint32_t bytes) {
  Space space = code.type->isImageType() ? Space::image : check::space_of(code.type);
  const Span whole = survey_.span_of(code.whole);
  code.targets.erase(TwinObject::null);
  if (space == Space::unknown) {
    std::set<Space> spaces;
    for (const uint32_t id : code.targets)
      spaces.insert(id < TwinObject::first ? Space::global : survey_.flow.objects[id].space);
    if (spaces.size() > 1)
      survey_.outline.gaps.push_back(concat("a pointer into several address spaces at line ",
                                            survey_.expansion.place_of(whole.begin).line));
    space = spaces.size() == 1 ? *spaces.begin() : Space::private_;
  }
  if (space == Space::private_ || !whole) return nullptr;
  const auto steers = [&](uint32_t id) { return steering_.objects.contains(id); };
  survey_.outline.groups_interact |=
      space == Space::global && (touch == Use::atomic || code.type.isVolatileQualified());
  survey_.outline.sees_groups |= space == Space::local;
  work_at(whole.begin);
  survey_.accesses.push_back(code);
  return &survey_.outline.accesses.emplace_back(Outline::Access{
      .region = region_,
      .line = survey_.line_at(whole.begin),
      .column = survey_.expansion.place_of(whole.begin).column,
      .expression = survey_.expansion.quote(whole.begin, whole.end),
      .touch = touch,
      .space = space,
      .bytes = bytes,
      .has_address = static_cast<bool>(code.span),
      .is_removable = code.span && check::space_of(code.type) == Space::global &&
                      touch != Use::atomic && std::ranges::none_of(code.targets, steers)});
}

void Walker::lvalue(const clang::Expr* place, Use touch) {
  place = place->IgnoreParens();
  const clang::Expr* core = place;
  while (const clang::Expr* vector = vector_around(core)) core = vector;
  if (!place->isLValue() || place->getType()->isOpenCLSpecificType()) return;
  const check::Flow& flow = survey_.flow;
  AccessCode code{.whole = place, .type = core->getType()};
  if (core != place && core->getType()->isPointerType()) {
    code.type = code.type->getPointeeType();
    code.targets = flow.targets_of(core);
  } else {
    code.targets = flow.targets(flow.origin_of_lvalue(core));
    if (!is_packed(core)) code.span = survey_.span_of(core);
  }
  if (const auto* swizzle = dyn_cast<clang::ExtVectorElementExpr>(place);
      swizzle && swizzle->getBase() == core && swizzle->getNumElements() == 1 && code.span) {
    llvm::SmallVector<uint32_t> lanes;
    swizzle->getEncodedElementAccess(lanes);
    code.lane = lanes[0] + 1;
    code.type = survey_.ast.getQualifiedType(place->getType().getUnqualifiedType(),
                                             code.type.getQualifiers());
  }
  if (const auto* element = dyn_cast<clang::ArraySubscriptExpr>(core->IgnoreParens());
      element && check::space_of(code.type) == Space::private_ &&
      !element->getIdx()->isEvaluatable(survey_.ast)) {
    std::vector<Outline::Region>& regions = survey_.outline.regions;
    for (uint32_t loop = regions[region_].scope; regions[loop].kind == Kind::loop;
         loop = regions[regions[loop].parent].scope)
      regions[loop].indexes_private = true;
  }
  add_access(code, touch, survey_.bytes_of(place->getType()));
}

// vload4(index, pointer), vstore_half2_rte(data, index, pointer) and the like.
void Walker::vector_access(const clang::CallExpr* call, llvm::StringRef name) {
  const clang::Expr* pointer = call->getArg(call->getNumArgs() - 1);
  uint32_t lanes = 1;
  llvm::StringRef digits = name.drop_until([](char c) { return c >= '0' && c <= '9'; });
  digits.consumeInteger(10, lanes);
  const bool is_aligned = name.contains("a_half");
  AccessCode code{
      .whole = call,
      .span = survey_.span_of(pointer),
      .is_pointer = true,
      .type = pointer->IgnoreParenImpCasts()->getType()->isPointerType()
                  ? pointer->IgnoreParenImpCasts()->getType()->getPointeeType()
                  : survey_.ast.getAsArrayType(pointer->IgnoreParenImpCasts()->getType())
                        ->getElementType(),
      .index = survey_.span_of(call->getArg(call->getNumArgs() - 2)),
      .step = is_aligned && lanes == 3 ? 4 : lanes,
      .targets = survey_.flow.targets_of(pointer)};
  if (!code.index) code.span = {};
  add_access(code, name.startswith("vload") ? Use::load : Use::store,
             lanes * survey_.bytes_of(code.type));
}

void Walker::async_copy(const clang::CallExpr* call) {
  const Span length = survey_.span_of(call->getArg(2));
  const uint32_t outer = std::exchange(
      region_, open(Kind::copy, {RegionCode::expression, length}, survey_.span_of(call).begin));
  for (const unsigned i : {0, 1}) {
    const clang::QualType type = call->getArg(i)->getType()->getPointeeType();
    add_access({.whole = call->getArg(i),
                .type = type,
                .targets = survey_.flow.targets_of(call->getArg(i))},
               i ? Use::load : Use::store, survey_.bytes_of(type));
  }
  region_ = outer;
}

void Walker::built_in(const clang::CallExpr* call, llvm::StringRef name, bool is_used) {
  for (const Kernel::Feature feature : features_of_built_in(name)) {
    survey_.outline.has_barriers |= feature == Kernel::barriers || feature == Kernel::collectives;
    survey_.outline.sees_groups |= feature == Kernel::barriers || feature == Kernel::collectives ||
                                   feature == Kernel::group_ids || feature == Kernel::local_ids;
  }
  survey_.outline.has_linear_ids |= name.endswith("linear_id") || name.contains("sub_group");
  if (name == "printf") return;
  if ((name.startswith("vload") || name.startswith("vstore")) && call->getNumArgs() > 1)
    return vector_access(call, name);
  if (name.startswith("async_work_group") && call->getNumArgs() > 2) return async_copy(call);
  if (name.startswith("read_image") || name.startswith("write_image"))
    return void(add_access({.whole = call,
                            .type = call->getArg(0)->getType(),
                            .targets = survey_.flow.targets_of(call->getArg(0))},
                           name.startswith("read") ? Use::load : Use::store, 0));
  for (unsigned i = 0; i < call->getNumArgs(); i++) {
    const clang::Expr* pointer = call->getArg(i);
    if (!pointer->getType()->isPointerType()) continue;
    const clang::QualType type = pointer->getType()->getPointeeType();
    const Touch touch = touch_by_built_in(name, i, type.isConstQualified());
    if (touch == Touch::nothing || type->isOpenCLSpecificType()) continue;
    const Use use = touch == Touch::atomic ? Use::atomic
                    : touch == Touch::read ? Use::load
                                           : Use::store;
    if (Outline::Access* access = add_access({.whole = call,
                                              .span = survey_.span_of(pointer),
                                              .is_pointer = true,
                                              .type = type,
                                              .targets = survey_.flow.targets_of(pointer)},
                                             use, survey_.bytes_of(type)))
      access->uses_result = is_used;
  }
}

void Walker::count_operations(const clang::Expr* value) {
  const Operations operations = operations_of(value, survey_.ast);
  const Span at = survey_.splicer.span_of(value->getExprLoc());
  if (operations == Operations{} || !at) return;
  const auto local_steers = [&](uint32_t id) {
    return survey_.flow.objects[id].space == Space::local;
  };
  const auto cheaper = cheaper_form(survey_, value, operations);
  const bool is_removable =
      cheaper && cheaper->span && !steering_.expressions.contains(value) &&
      !(operations[Operation::barriers] && std::ranges::any_of(steering_.objects, local_steers));
  Outline::Work& work = work_at(at.begin, is_removable);
  for (size_t kind = 0; kind < operations.size(); kind++) work.operations[kind] += operations[kind];
  if (is_removable) survey_.cheaper.push_back({work.line, *cheaper});
  survey_.outline.has_vectors |= value->getType()->isVectorType();
}

void Walker::expression(const clang::Expr* value, bool is_used) {
  if (!value || !seen_.insert(value).second || isa<clang::UnaryExprOrTypeTraitExpr>(value) ||
      (!value->isLValue() && value->isEvaluatable(survey_.ast) &&
       !value->HasSideEffects(survey_.ast)))
    return;
  if (const auto* inner = dyn_cast<clang::StmtExpr>(value)) {
    const uint32_t outer = region_;
    statement(inner->getSubStmt());
    region_ = outer;
    return;
  }
  const size_t at = survey_.span_of(value).begin;
  const auto* binary = dyn_cast<clang::BinaryOperator>(value);
  if (const auto* choice = dyn_cast<clang::ConditionalOperator>(value);
      choice && !choice->getCond()->getType()->isVectorType()) {
    expression(choice->getCond());
    operand(choice->getTrueExpr(), Kind::arm, at);
    return operand(choice->getFalseExpr(), Kind::arm, at);
  }
  if (binary && binary->isLogicalOp() && !binary->getType()->isVectorType()) {
    expression(binary->getLHS());
    return operand(binary->getRHS(), Kind::arm, at);
  }

  count_operations(value);
  note_promotion(survey_, value, region_);
  const auto* cast = dyn_cast<clang::ImplicitCastExpr>(value);
  if (cast && cast->getCastKind() == clang::CK_LValueToRValue)
    lvalue(cast->getSubExpr(), Use::load);
  // Clang gives `as_float(a[i])` no node for its load.
  if (const auto* bits = dyn_cast<clang::AsTypeExpr>(value)) lvalue(bits->getSrcExpr(), Use::load);
  if (const clang::Expr* place = changed_by(value))
    lvalue(place, binary && binary->getOpcode() == clang::BO_Assign ? Use::store : Use::update);
  if (const auto* call = dyn_cast<clang::CallExpr>(value)) {
    survey_.calls.push_back({call, region_});
    if (const clang::FunctionDecl* callee = check::definition_of_callee(call))
      first_calls_.try_emplace(callee, region_);
    else
      built_in(call, built_in_called(call), is_used);
  }
  for (const clang::Stmt* child : value->children())
    expression(clang::dyn_cast_or_null<clang::Expr>(child));
}

}  // namespace clwhy::kernel::profile
