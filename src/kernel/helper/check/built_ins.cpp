// Calls of built-in functions that touch memory or make a work-group wait.
#include <llvm/ADT/StringExtras.h>

#include "kernel/helper/built_ins.hpp"
#include "kernel/helper/check/rewriter.hpp"

namespace clwhy::kernel::check {
namespace {

using trace::Space;
using trace::Touch;

// As the program wrote it: the driver may lack the overload that clang converted it for.
const clang::Expr* before_conversion(const clang::Expr* pointer) {
  const auto* cast = clang::dyn_cast<clang::ImplicitCastExpr>(pointer);
  return cast && cast->getSubExpr()->getType()->isPointerType() &&
                 cast->getCastKind() != clang::CK_LValueToRValue
             ? before_conversion(cast->getSubExpr())
             : pointer;
}

// Of the value that an atomic function stores. Programs add floats by exchanging their bits.
bool holds_float(const clang::Expr* value) {
  value = value->IgnoreParenImpCasts();
  if (const auto* cast = clang::dyn_cast<clang::AsTypeExpr>(value)) value = cast->getSrcExpr();
  const auto is_float = [](const auto* typed) {
    return typed->getType()->isSpecificBuiltinType(clang::BuiltinType::Float);
  };
  const auto* member = clang::dyn_cast<clang::MemberExpr>(value);
  const clang::RecordDecl* record =
      member ? member->getBase()->getType()->getAsRecordDecl() : nullptr;
  return is_float(value) ||
         (record && record->isUnion() && llvm::any_of(record->fields(), is_float));
}

}  // namespace

std::string Rewriter::call_built_in(const clang::CallExpr* call) {
  const llvm::StringRef name = call->getDirectCallee()->getName();
  switch (const BuiltIn kind = kind_of_built_in(name)) {
    case BuiltIn::barrier:
    case BuiltIn::group_function: return call_collective(call);
    case BuiltIn::sub_group_barrier: run_.has_sub_group_barrier = true; return splice(call);
    case BuiltIn::fence: run_.has_fence = true; return splice(call);
    case BuiltIn::vector_load:
    case BuiltIn::vector_store: return call_vector_access(call, name);
    case BuiltIn::async_copy: return call_async_copy(call);
    case BuiltIn::image_read:
    case BuiltIn::image_write: return call_image(call, kind == BuiltIn::image_write);
    case BuiltIn::atomic: return call_atomic(call, name);
    case BuiltIn::second_result:
      return call_through_pointer(call, call->getNumArgs() - 1, Touch::store);
    case BuiltIn::no_access:
    case BuiltIn::print: return splice(call);
    case BuiltIn::other: break;
  }
  if (is_one_of(name, {"select", "bitselect"}) && may_be_garbage(call)) {
    // What it chooses is not followed.
    const std::string before = declare("uint");
    return between(concat(before, " = ", garbage_name), call->getType(), splice(call),
                   concat(garbage_name, " = ", before));
  }
  if (is_one_of(name, {"isnan", "isinf", "isfinite"})) return watch_test(call);
  for (const clang::Expr* argument : call->arguments())
    if (argument->getType()->isPointerType() &&
        space_of(before_conversion(argument)->getType()->getPointeeType()) != Space::private_)
      give_up_on(flow_.targets_of(argument), call, "`" + name.str() + "`");
  return watch_result(call);
}

std::string Rewriter::call_atomic(const clang::CallExpr* call, llvm::StringRef name) {
  if (!call->getNumArgs() || !call->getArg(0)->getType()->isPointerType()) return splice(call);
  run_.has_atomic = true;
  // Those of OpenCL 2 order other accesses, unless told not to.
  run_.has_lock |= name.contains("xchg") || name.contains("exchange") || name.contains("_swap") ||
                   name.contains("_load") || name.contains("_flag");
  const bool counts = name.contains("_add") || name.contains("_sub") || name.contains("_inc") ||
                      name.contains("_dec");
  return call_through_pointer(call, 0, Touch::atomic, counts ? "CLWHY_COUNT" : "CLWHY_ATOMIC");
}

std::string Rewriter::call_through_pointer(const clang::CallExpr* call, unsigned index, Touch touch,
                                           const std::string& state) {
  const clang::Expr* pointer = before_conversion(call->getArg(index));
  const clang::QualType pointee = pointer->getType()->getPointeeType();
  Access access = access_through(call, flow_.origin_of_pointer(pointer), pointee, touch);
  const llvm::StringRef name = call->getDirectCallee()->getName();
  access.state = state;
  // These are used to give a cell its first value.
  access.needs_written =
      !(name.contains("_xchg") || name.contains("_store") || name.contains("_init") ||
        name.contains("_exchange") || name.contains("_clear"));
  access.steps.push_back(
      concat(access.pointer, " = (", space_keyword(pointee), "char*)(", text_of(pointer), ")"));
  const std::string typed = concat("(", splicer_.name_of(pointee, "*"), ")", access.pointer);
  std::map<const clang::Expr*, std::string> parts{{call->getArg(index), typed}};
  // The operands come first, since the checks of the store look at them.
  for (const clang::Expr* operand : call->arguments())
    if (touch == Touch::atomic && operand->getType()->isArithmeticType() &&
        !operand->isEvaluatable(ast_)) {
      parts[operand] = declare_value(operand->getType()).text;
      access.steps.push_back(concat(parts[operand], " = (", text_of(operand), ")"));
    }
  std::optional<Value> number;
  if (const clang::Expr* last = call->getArg(call->getNumArgs() - 1);
      name.contains("xchg") && parts.contains(last) && bytes_of(last->getType()) == 4 &&
      holds_float(last)) {
    number = {declare("float"), ast_.FloatTy};
    access.steps.push_back(concat(number->text, " = as_float(", parts[last], ")"));
  }
  const auto allowed = [&] {
    return sequence(
        {track(access, true),
         number ? watch_store(*number, reaches(access, Space::global), access.site) : "",
         splice_with(call, parts)});
  };
  return cast_to(call->getType(), guarded(access, allowed, zero_of(call->getType())));
}

// vload4(offset, p), vstorea_half3_rte(data, offset, p) and so on.
std::string Rewriter::call_vector_access(const clang::CallExpr* call, llvm::StringRef name) {
  const bool is_store = name.startswith("vstore"), is_aligned = name.contains("a_half");
  uint32_t lanes = 1;
  name.drop_until(llvm::isDigit).consumeInteger(10, lanes);
  const uint32_t stride = is_aligned && lanes == 3 ? 4 : lanes;
  const clang::Expr *given = call->getArg(call->getNumArgs() - 1),
                    *pointer = before_conversion(given);
  const clang::Expr* offset = call->getArg(call->getNumArgs() - 2);
  const clang::QualType pointee = pointer->getType()->getPointeeType();
  Access access = access_through(call, flow_.origin_of_pointer(pointer), pointee,
                                 is_store ? Touch::store : Touch::load);
  const uint32_t step = stride * access.bytes;
  access.bytes = access.part_bytes = lanes * access.bytes;
  if (is_aligned) access.alignment = step;
  std::map<const clang::Expr*, std::string> parts{
      {offset, "0"}, {given, concat("(", splicer_.name_of(pointee, "*"), ")", access.pointer)}};
  std::optional<Value> data;
  if (is_store) {
    data = declare_value(call->getArg(0)->getType());
    access.steps.push_back(concat(data->text, " = (", text_of(call->getArg(0)), ")"));
    parts[call->getArg(0)] = data->text;
  }
  const std::string count = declare("size_t");
  access.steps.push_back(concat(count, " = (", text_of(offset), ")"));
  access.steps.push_back(concat(access.pointer, " = (", space_keyword(pointee), "char*)(",
                                text_of(pointer), ") + ", count, " * ", step));
  const auto allowed = [&] {
    return sequence({track(access, is_store, data ? &*data : nullptr), splice_with(call, parts)});
  };
  return guarded(access, allowed, zero_of(call->getType()));
}

// The work-items share the tracking of the elements, and wait_group_events counts as a barrier.
std::string Rewriter::call_async_copy(const clang::CallExpr* call) {
  const bool is_strided = call->getNumArgs() == 5;
  const std::string count = declare("size_t"), stride = declare("size_t", "1");
  std::map<const clang::Expr*, std::string> parts{{call->getArg(2), count}};
  std::vector<std::string> steps{concat(count, " = (", text_of(call->getArg(2)), ")")};
  if (is_strided) {
    steps.push_back(concat(stride, " = (", text_of(call->getArg(3)), ")"));
    parts[call->getArg(3)] = stride;
  }
  std::vector<std::string> tracking;
  for (const bool is_store : {false, true}) {
    const clang::Expr *given = call->getArg(is_store ? 0 : 1), *pointer = before_conversion(given);
    const clang::QualType pointee = pointer->getType()->getPointeeType();
    const std::string keyword = space_keyword(pointee);
    Access access = access_through(call, flow_.origin_of_pointer(pointer), pointee,
                                   is_store ? Touch::store : Touch::load);

    access.steps.push_back(
        concat(access.pointer, " = (", keyword, "char*)(", text_of(pointer), ")"));
    add_access_site(access);
    parts[given] = concat("(", splicer_.name_of(pointee, "*"), ")", access.pointer);
    const std::string step =
        concat(space_of(pointee) == Space::local ? "1" : stride, " * ", access.bytes);
    steps.insert(steps.end(), access.steps.begin(), access.steps.end());
    steps.push_back(concat(count, " *= ",
                           call_text("clwhy_all_inside", state_name, "&" + access.descriptor,
                                     address_text(access.pointer, pointee), count, step,
                                     access.bytes, is_store, access.site)));
    const std::string function = concat("clwhy_copy_", run_.names++);
    tracking.push_back(
        call_text(function, state_name, access.descriptor, access.pointer, count, step));
    access.descriptor = "object";
    access.pointer = "(first + at * step)";
    run_.definitions += concat("CLWHY_INLINE void ", function, "(__private clwhy_state* ",
                               state_name, ", clwhy_object object, ", keyword,
                               "char* first, size_t count, size_t step) { uint ", garbage_name,
                               " = 0; for (size_t at = ", state_name,
                               "->local_item; at < count; at += ", state_name, "->local_items) { ",
                               track(access, is_store), "; } }\n");
  }
  steps.insert(steps.end(), tracking.begin(), tracking.end());
  steps.push_back(splice_with(call, parts));
  return sequence(steps);
}

std::string Rewriter::call_image(const clang::CallExpr* call, bool is_write) {
  const bool has_sampler = !is_write && call->getArg(1)->getType()->isSamplerT();
  std::string is_clamped = "0", is_normalized = "0";
  if (has_sampler) {
    // These are the bits of CLK_NORMALIZED_COORDS_TRUE and of the addressing modes.
    std::string bits;
    const auto literal = call->getArg(1)->IgnoreImpCasts()->getIntegerConstantExpr(ast_);
    if (literal) bits = concat(literal->getZExtValue());
    for (const uint32_t id : literal ? Targets{} : flow_.targets_of(call->getArg(1)))
      bits += (bits.empty() ? "" : " | ") + (flow_.objects[id].is_argument
                                                 ? slot_of(id) + ".size"
                                                 : concat(flow_.sampler_bits(id).value_or(14)));
    is_clamped = concat("((", bits.empty() ? "14" : bits, ") & 14)");
    is_normalized = concat("((", bits.empty() ? "0" : bits, ") & 1)");
  }
  const clang::Expr *image = call->getArg(0), *coordinate = call->getArg(has_sampler ? 2 : 1);
  // A further argument is a level of detail, whose extent is another.
  if (call->getNumArgs() != (has_sampler || is_write ? 3 : 2)) return splice(call);

  const std::string kind = image->getType().getCanonicalType().getAsString(), name = text_of(image);
  const int axes = kind.find("image1d") != std::string::npos   ? 1
                   : kind.find("image2d") != std::string::npos ? 2
                                                               : 3;
  // A read through a sampler clamps the layer.
  const bool has_layer = kind.find("_array") != std::string::npos && !has_sampler;
  const Value at = declare_value(coordinate->getType());
  std::string place, extent;
  for (int axis = 0; axis < 4; axis++) {
    const char* query = axis == axes ? "array_size"
                        : axis == 0  ? "width"
                        : axis == 1  ? "height"
                                     : "depth";
    const std::string length = concat("(int)get_image_", query, "(", name, ")");
    std::string value = at.type->isVectorType() ? concat(at.text, ".s", axis) : at.text;
    if (at.type->hasFloatingRepresentation())
      value = concat("convert_int_sat_rtn(", value, " * (", is_normalized, " ? ", length, " : 1))");
    const bool is_used = axis < axes + has_layer;
    place += concat(axis ? ", " : "", is_used ? value : "0");
    extent += concat(axis ? ", " : "", is_used ? length : "1");
  }
  const Targets images = flow_.targets_of(image);
  const uint32_t site = add_site(call, {.touch = is_write ? Touch::store : Touch::load,
                                        .figure = static_cast<uint32_t>(axes + has_layer)});
  std::vector<std::string> steps{concat(at.text, " = (", text_of(coordinate), ")")};
  std::map<const clang::Expr*, std::string> parts{{coordinate, at.text}};
  std::string watch;
  if (is_write) {
    const Value colour = declare_value(call->getArg(2)->getType());
    steps.insert(steps.end(), {concat(garbage_name, " = 0"),
                               concat(colour.text, " = (", text_of(call->getArg(2)), ")"),
                               call_text("clwhy_use", state_name, garbage_name, site)});
    parts[call->getArg(2)] = colour.text;
    watch = watch_store(colour, true, site);
  }
  steps.push_back(
      concat(is_clamped, " || ",
             call_text("clwhy_pixel", state_name, "(int4)(" + place + ")", "(int4)(" + extent + ")",
                       images.size() == 1 ? *images.begin() : 0, site),
             " ? ", sequence({watch, splice_with(call, parts)}), " : ", zero_of(call->getType())));
  return sequence(steps);
}

uint32_t Rewriter::barrier_site(const clang::CallExpr* call) {
  if (!run_.barrier_sites.contains(call)) run_.barrier_sites[call] = add_site(call);
  return run_.barrier_sites[call];
}

uint32_t Rewriter::barrier_bit(const clang::CallExpr* call) {
  const Barriers all = barriers_in(flow_.kernel.getBody());
  return 1U << (std::ranges::find(all, call) - all.begin()) % 32;
}

std::string Rewriter::call_collective(const clang::CallExpr* call) {
  if (!checks(trace::checks::races | trace::checks::uninitialized)) return splice(call);
  const llvm::StringRef name = call->getDirectCallee()->getName();
  const std::string passed =
      call_text("clwhy_pass_barrier", state_name, concat(barrier_bit(call), "u"));
  // The shadows must be seen by the whole group, whichever memory the program fences.
  const std::string fence = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)";
  if (name == "barrier" && request_.variant.shadow_in_global) return sequence({fence, passed});
  if (name == "wait_group_events") return sequence({splice(call), fence, passed});
  if (call->getType()->isVoidType()) return sequence({splice(call), passed});
  if (!call->getType()->isArithmeticType()) return splice(call);
  const Value result = declare_value(call->getType());
  return sequence({result.text + " = " + splice(call), passed, result.text});
}

}  // namespace clwhy::kernel::check
