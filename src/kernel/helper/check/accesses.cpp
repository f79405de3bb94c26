// Loads and stores.
#include <bit>

#include "kernel/helper/check/rewriter.hpp"

namespace clwhy::kernel::check {
namespace {

using clang::dyn_cast;
using clang::isa;
using trace::Space;
using trace::Touch;

// The steps from a variable or a pointer to the memory that an lvalue names.
struct Path {
  const clang::Expr* core;  // a component of a vector has no address, so this is the vector
  bool is_pointer = false;  // or it points at the vector
  std::optional<std::pair<uint32_t, uint32_t>> lanes;     // the first, and how many
  std::vector<const clang::ArraySubscriptExpr*> indexed;  // arrays within the object
  bool is_fixed = true;  // a part of a variable that is known when it is compiled
  bool is_packed = false;
};

const clang::ConstantArrayType* array_indexed_by(const clang::ASTContext& ast,
                                                 const clang::ArraySubscriptExpr* element) {
  return ast.getAsConstantArrayType(element->getBase()->IgnoreParenImpCasts()->getType());
}

void strip_components(Path& path) {
  for (;;) {
    path.core = path.core->IgnoreParens();
    const auto* element = dyn_cast<clang::ArraySubscriptExpr>(path.core);
    if (const auto* swizzle = dyn_cast<clang::ExtVectorElementExpr>(path.core)) {
      llvm::SmallVector<uint32_t> lanes;
      swizzle->getEncodedElementAccess(lanes);
      if (path.lanes && path.lanes->first + path.lanes->second <= lanes.size()) {
        lanes.resize(path.lanes->first + path.lanes->second);
        lanes.erase(lanes.begin(), lanes.begin() + path.lanes->first);
      }
      const auto [low, high] = std::minmax_element(lanes.begin(), lanes.end());
      path.lanes = {*low, *high - *low + 1};
      path.core = swizzle->getBase();
      path.is_pointer = swizzle->isArrow();
      if (path.is_pointer) return;
    } else if (element && element->getBase()->getType()->isVectorType()) {
      path.core = element->getBase();
    } else {
      return;
    }
  }
}

Path path_of(const clang::ASTContext& ast, const clang::Expr* lvalue) {
  Path path{lvalue};
  strip_components(path);
  path.is_fixed = !path.is_pointer;
  for (const clang::Expr* step = path.core; !path.is_pointer && !variable_named_by(step);) {
    const auto* member = dyn_cast<clang::MemberExpr>(step);
    const auto* element = dyn_cast<clang::ArraySubscriptExpr>(step);
    if (member) {
      const clang::RecordDecl* record =
          clang::cast<clang::FieldDecl>(member->getMemberDecl())->getParent();
      path.is_packed |= member->getMemberDecl()->hasAttr<clang::PackedAttr>() ||
                        record->hasAttr<clang::PackedAttr>() ||
                        record->hasAttr<clang::MaxFieldAlignmentAttr>();
    }
    if (member && !member->isArrow()) {
      step = member->getBase()->IgnoreParens();
    } else if (const auto* array = element ? array_indexed_by(ast, element) : nullptr) {
      step = element->getBase()->IgnoreParenImpCasts();
      const auto index = element->getIdx()->getIntegerConstantExpr(ast);
      if (index && index->ult(array->getSize().getZExtValue())) continue;
      path.is_fixed = false;
      // Programs walk a whole table as `t[0][i]`, and end a struct with `data[1]`.
      const auto* row = dyn_cast<clang::ArraySubscriptExpr>(step);
      const auto row_index = row ? row->getIdx()->getIntegerConstantExpr(ast) : llvm::None;
      if (!variable_named_by(step) && array->getSize().ugt(1) && !(row_index && *row_index == 0))
        path.indexed.push_back(element);
    } else {
      path.is_fixed = false;
      break;
    }
  }
  return path;
}

// `array[i]`, where `i` starts from a constant and so is the same in every work-item.
bool is_filled_by_a_loop(const clang::ASTContext& ast, const clang::Expr* lvalue) {
  const auto* element = dyn_cast<clang::ArraySubscriptExpr>(lvalue);
  if (!element || !array_indexed_by(ast, element)) return false;
  const clang::VarDecl* index = variable_named_by(element->getIdx()->IgnoreImpCasts());
  return index && index->hasInit() && index->getInit()->isEvaluatable(ast) &&
         !index->getType().isConstQualified();
}

// Taken out of its expression, a product could no longer be fused with the addition.
bool may_be_fused(const clang::Expr* whole) {
  const auto* update = dyn_cast<clang::CompoundAssignOperator>(whole);
  return update && update->getComputationResultType()->hasFloatingRepresentation();
}

}  // namespace

Rewriter::Access Rewriter::access_through(const clang::Expr* whole, const Origin& origin,
                                          clang::QualType pointee, Touch touch) {
  const uint32_t bytes = bytes_of(pointee);
  return {.whole = whole,
          .touch = touch,
          .targets = flow_.targets(origin),
          .descriptor = descriptor(origin),
          .pointer = declare_pointer(pointee),
          .pointee = pointee,
          .bytes = bytes,
          .alignment = pointee->isIncompleteType()
                           ? 1
                           : static_cast<uint32_t>(ast_.getTypeAlignInChars(pointee).getQuantity()),
          .part_offset = 0,
          .part_bytes = bytes};
}

// `replacement` stands for the lvalue once the access is allowed. Nothing needs no check.
std::optional<Rewriter::Access> Rewriter::prepare(const clang::Expr* whole,
                                                  const clang::Expr* lvalue, Touch touch,
                                                  std::string& replacement) {
  const Path path = path_of(ast_, lvalue);
  const clang::QualType type =
      path.is_pointer ? path.core->getType()->getPointeeType() : path.core->getType();
  const bool is_tracked =
      space_of(type) == Space::local && checks(trace::checks::races | trace::checks::uninitialized);
  if ((!path.is_pointer && !path.core->isLValue()) || type->isOpenCLSpecificType() ||
      (path.is_fixed && !is_tracked) || !bytes_of(type))
    return std::nullopt;
  const Origin origin =
      path.is_pointer ? flow_.origin_of_pointer(path.core) : flow_.origin_of_lvalue(path.core);
  if (origin.kind == Origin::unknown) {
    if (space_of(type) != Space::private_ && space_of(type) != Space::constant)
      give_up_on({TwinObject::unknown}, whole, "a pointer of unknown origin");
    return std::nullopt;
  }
  Access access = access_through(lvalue, origin, type, touch);
  const size_t earlier_claims = twin_.indexes.claims.size();
  access.is_proved = claim(path.core, access.bytes);
  access.is_claimed = twin_.indexes.claims.size() > earlier_claims;
  if (path.is_packed) access.alignment = 1;
  if (path.lanes) {
    const uint32_t lane_bytes = bytes_of(type->castAs<clang::VectorType>()->getElementType());
    access.part_offset = path.lanes->first * lane_bytes;
    access.part_bytes = path.lanes->second * lane_bytes;
  }

  if (touch == Touch::store && is_tracked && is_filled_by_a_loop(ast_, path.core) &&
      barriers_in(flow_.kernel.getBody()).empty())
    access.flags = trace::fault_flag::fills_array;

  std::map<const clang::Expr*, std::string> indexes;
  for (const clang::ArraySubscriptExpr* element : path.indexed) {
    const auto length =
        static_cast<uint32_t>(array_indexed_by(ast_, element)->getSize().getZExtValue());
    if (claim(element->getIdx(), 1, length)) continue;
    const std::string index = declare("long");
    indexes[element->getIdx()] = concat("(", index, " = (", text_of(element->getIdx()), "))");
    access.conditions.push_back(call_text(
        "clwhy_index", state_name, "&" + access.descriptor, index, length, touch != Touch::load,
        add_site(element, {.touch = touch, .bytes = access.bytes, .figure = length})));
  }
  scope_.parts.insert(indexes.begin(), indexes.end());
  access.steps.push_back(concat(access.pointer, " = (", space_keyword(type), "char*)",
                                path.is_pointer ? "(" : "&(", text_of(path.core), ")"));
  for (const auto& [index, text] : indexes) scope_.parts.erase(index);

  std::string core = concat("((", splicer_.name_of(type, "*"), ")", access.pointer, ")");
  if (access.alignment < ast_.getTypeAlignInChars(type.getCanonicalType()).getQuantity())
    core = concat("(((", space_keyword(type), type.isVolatileQualified() ? "volatile " : "",
                  "struct __attribute__((packed)) { ", splicer_.value_name_of(type), " value; }*)",
                  access.pointer, ")->value)");
  else if (!path.is_pointer)
    core = "(*" + core + ")";
  replacement = splice_with(lvalue, {{path.core, core}});
  return access;
}

std::string Rewriter::load(const clang::Expr* whole, const clang::Expr* lvalue) {
  std::string place;
  std::optional<Access> access = prepare(whole, lvalue, Touch::load, place);
  if (!access) return read_variable(lvalue, whole == lvalue ? splice(lvalue) : text_of(lvalue));
  return cast_to(whole->getType(), guarded(
                                       *access,
                                       [&] {
                                         return sequence({track(*access, false), place});
                                       },
                                       zero_of(whole->getType())));
}

// An assignment, a compound one, or an increment, which has no `value`.
std::string Rewriter::modify(const clang::Expr* whole, const clang::Expr* lvalue,
                             const clang::Expr* value) {
  const bool is_plain = value && !isa<clang::CompoundAssignOperator>(whole);
  const clang::QualType type = whole->getType();
  if (const clang::VarDecl* holder = variable_named_by(lvalue);
      is_plain && type->isPointerType() && flow_.is_holder(holder) && needs_own_descriptor(holder))
    return splice_with(whole, {{value, bind(value, descriptor_of_holder(holder))}});

  std::string place;
  std::optional<Access> access =
      prepare(whole, lvalue, is_plain ? Touch::store : Touch::update, place);
  if (!access) return assign_variable(whole, lvalue, watch_result(whole));
  std::map<const clang::Expr*, std::string> parts{{lvalue, place}};
  if (is_plain && value->isEvaluatable(ast_)) access->flags |= trace::fault_flag::stores_constant;
  std::string refused = zero_of(type);
  if (value && (!may_be_fused(whole) || value->HasSideEffects(ast_))) {
    const Value operand = declare_value(value->getType());
    const std::string as_void =
        value->getType()->isPointerType()
            ? "(" + space_keyword(value->getType()->getPointeeType()) + "void*)"
            : "";
    access->steps.insert(access->steps.begin(),
                         concat(operand.text, " = ", as_void, "(", text_of(value), ")"));
    parts[value] = operand.text;
    if (is_plain) refused = cast_to(type, operand.text);
  }
  const auto allowed = [&] {
    const Value result = declare_value(type);
    scope_.parts.insert(parts.begin(), parts.end());
    const std::string change = watch_result(whole, place);
    for (const auto& [part, text] : parts) scope_.parts.erase(part);
    const auto* step = dyn_cast<clang::UnaryOperator>(whole);
    const bool is_postfix = step && step->isPostfix();
    const Value stored = is_postfix ? declare_value(type) : result;
    const std::string as_void =
        type->isPointerType() ? "(" + space_keyword(type->getPointeeType()) + "void*)" : "";
    return sequence({is_plain ? "" : track(*access, false),
                     concat(result.text, " = ", as_void, "(", change, ")"),
                     is_postfix ? concat(stored.text, " = ", as_void, place) : "",
                     track(*access, true, &stored), cast_to(type, result.text)});
  };
  return cast_to(type, guarded(*access, allowed, refused));
}

// Offers the host a claim about an address, or about an index in an array of `size` elements.
// Returns whether this twin is for launches in which it holds.
bool Rewriter::claim(const clang::Expr* term, uint32_t length, uint64_t size) {
  const auto found = terms_.find(term);
  if (found == terms_.end() || !found->second.formula) return false;
  const Term& known = found->second;
  twin_.indexes.claims.push_back({order_.at(term), known.condition, known.formula, length,
                                  known.argument, size ? size : known.size});
  return is_proved(order_.at(term));
}

void Rewriter::add_access_site(Access& access) {
  const bool is_volatile = access.pointee.isVolatileQualified() && access.touch != Touch::atomic;
  if (is_volatile) access.flags |= trace::fault_flag::is_volatile;
  access.site = add_site(access.whole, {.touch = access.touch,
                                        .bytes = access.bytes,
                                        .figure = access.alignment,
                                        .flags = access.flags});
  run_.granules.emplace_back(
      access.targets, std::countr_zero(access.part_offset | access.part_bytes | access.alignment));
  run_.has_volatile |= is_volatile;
  if (!access.is_claimed) run_.unclaimed.insert(access.targets.begin(), access.targets.end());
  for (const uint32_t id : access.targets) {
    TwinObject& object = twin_.objects[id];
    object.is_read |= access.touch != Touch::store;
    object.is_written |= access.touch != Touch::load;
    object.is_atomic |= access.touch == Touch::atomic;
    if (access.touch != Touch::load) stored_in_[id] |= phases_.of(access.whole);
  }
  if (access.targets.contains(TwinObject::unknown) && space_of(access.pointee) != Space::private_ &&
      space_of(access.pointee) != Space::constant)
    give_up_on({TwinObject::unknown}, access.whole, "a pointer of unknown origin");
  search_if_lost(access);
}

std::string Rewriter::guarded(Access& access, const std::function<std::string()>& allowed,
                              const std::string& refused) {
  add_access_site(access);
  if (access.touch != Touch::load)
    access.steps.insert(access.steps.begin(), concat(garbage_name, " = 0"));
  const std::string address = address_text(access.pointer, access.pointee);
  bool is_recast = false, is_variable = false;
  for (const uint32_t object : access.targets) {
    is_recast |= flow_.recast.contains(object);
    is_variable |= object >= TwinObject::first && !flow_.objects[object].is_argument;
  }
  // The address of a variable is the compiler's choice, and not the same in the twin. A buffer is
  // aligned unless it lies in the host's memory, where only vectors suffer from that.
  std::string stray = "0";
  if (access.alignment > 1 && (is_recast || (access.alignment >= 16 && !is_variable)))
    stray = concat("(", address, is_variable ? " - " + access.descriptor + ".base" : "", ") & ",
                   access.alignment - 1);
  std::string condition;
  for (const std::string& index : access.conditions) condition += index + " && ";
  condition += call_text("clwhy_inside", state_name, "&" + access.descriptor, address, access.bytes,
                         access.is_proved, stray, access.touch != Touch::load, access.site);
  access.steps.push_back(concat(condition, " ? ", allowed(), " : ", refused));
  return sequence(access.steps);
}

bool Rewriter::reaches(const Access& access, Space space) const {
  return std::ranges::any_of(access.targets,
                             [&](uint32_t id) { return flow_.objects[id].space == space; });
}

// The steps that keep the shadows up to date, for the load or the store of an access.
std::string Rewriter::track(const Access& access, bool is_store, const Value* stored) {
  const std::string object = "&" + access.descriptor;
  const std::string address =
      concat(address_text(access.pointer, access.pointee), " + ", access.part_offset);
  const bool is_atomic = access.touch == Touch::atomic;
  const bool needs_written =
      checks(trace::checks::uninitialized) && access.needs_written && (!is_store || is_atomic);
  std::vector<std::string> steps;
  if (checks(trace::checks::uninitialized) &&
      (reaches(access, Space::global) || reaches(access, Space::constant))) {
    if (needs_written)
      steps.push_back(concat(garbage_name, " |= ",
                             call_text("clwhy_need_written", state_name, object, address,
                                       access.part_bytes, access.site)));
    if (is_store) steps.push_back(call_text("clwhy_use", state_name, garbage_name, access.site));
    if (is_store)
      steps.push_back(
          call_text("clwhy_set_written", object, address, access.part_bytes,
                    (access.part_offset | access.part_bytes | access.alignment) % 4 == 0));
  }
  for (const Space space : {Space::global, Space::local}) {
    std::string is_here;  // a generic pointer may reach both
    uint32_t shift = 0;
    bool is_opaque = false, has_atomics = false;
    bool may_race = space == Space::global || is_store;
    for (const uint32_t id : access.targets) {
      const TwinObject& target = twin_.objects[id];
      if (target.space != space || !target.is_tracked) continue;
      is_here += concat(is_here.empty() ? "" : " || ", access.descriptor, ".id == ", id);
      shift = target.shift;
      is_opaque |= target.is_opaque;
      has_atomics |= target.is_atomic;
      may_race |= checks(trace::checks::races) && (stored_in_[id] & phases_.of(access.whole)).any();
    }
    // A volatile read is how OpenCL 1 spells an atomic load.
    if (is_here.empty() || (!is_store && has_atomics && access.pointee.isVolatileQualified() &&
                            space == Space::global))
      continue;
    std::string step =
        call_text("clwhy_peek", state_name, object, address, access.part_bytes, shift);
    if (may_race) {
      int32_t& mark = twin_.sites[access.site].mark;
      if (mark < 0) mark = static_cast<int32_t>(run_.marks++ % ShadowWord::most_marks);
      run_.tracked_granules += access.part_bytes >> shift;
      const std::string state = is_atomic                       ? access.state
                                : !is_store                     ? "CLWHY_READ"
                                : access.touch == Touch::update ? "CLWHY_UPDATE"
                                                                : "CLWHY_WRITE";
      step = call_text("clwhy_track", state_name, object, space == Space::global, address,
                       access.part_bytes, shift, state, stored ? "&" + stored->text : "0",
                       stored ? used_bytes_of(stored->type) : 0, is_opaque ? "0" : garbage_name,
                       mark, access.site);
      // Compilers store one lane of a vector by writing all of them back.
      const uint32_t end = access.part_offset + access.part_bytes;
      for (const auto& [offset, bytes] :
           {std::pair(0U, access.part_offset), {end, access.bytes - end}})
        if (is_store && space == Space::global && bytes) {
          twin_.sites[access.site].stores_lanes = true;
          run_.tracked_granules += bytes >> shift;
          step = sequence(
              {step, call_text("clwhy_track", state_name, object, true,
                               concat(address_text(access.pointer, access.pointee), " + ", offset),
                               bytes, shift, "CLWHY_ATOMIC", 0, 0, 0, mark, access.site)});
        }
    }
    if (space == Space::local && needs_written && !is_opaque) {
      const size_t slot =
          run_.local_reads.try_emplace(access.targets, run_.local_reads.size()).first->second;
      step = concat(
          "(", garbage_name, " |= ",
          call_text("clwhy_need_local", state_name, object, step, address, slot, access.site), ")");
    }
    steps.push_back(space_of(access.pointee) == Space::unknown
                        ? concat("(", is_here, " ? (void)", step, " : (void)0)")
                        : step);
  }
  if (stored && (reaches(access, Space::global) || reaches(access, Space::local)))
    steps.push_back(watch_store(*stored, reaches(access, Space::global), access.site));
  std::erase(steps, "");
  return steps.empty() ? "" : sequence(steps);
}

// Something uses these objects in a way that cannot be followed.
void Rewriter::give_up_on(const Targets& targets, const clang::Expr* where,
                          const std::string& what) {
  for (uint32_t id = TwinObject::first; id < twin_.objects.size(); id++)
    if (targets.contains(id) || targets.contains(TwinObject::unknown))
      twin_.objects[id].is_opaque = true;
  const std::string gap = concat("accesses through ", what, " (line ",
                                 expansion_.place_of(splicer_.span_of(where).begin).line, ")");
  if (!std::ranges::count(twin_.gaps, gap)) twin_.gaps.push_back(gap);
}

}  // namespace clwhy::kernel::check
