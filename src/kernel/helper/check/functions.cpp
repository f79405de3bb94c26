// The twin as a whole: its objects, its functions' signatures, and what comes before them.
#include <clang/AST/Attr.h>

#include <cmath>
#include "kernel/helper/check/parse.hpp"
#include "kernel/helper/check/rewriter.hpp"

extern const char clwhy_check_runtime[];

namespace clwhy::kernel::check {
namespace {

using trace::Space;

Twin::Parameter kind_of_parameter(clang::QualType type) {
  using Parameter = Twin::Parameter;
  if (type->isPointerType())
    return space_of(type->getPointeeType()) == Space::local ? Parameter::local : Parameter::buffer;
  return type->isImageType()  ? Parameter::image
         : type->isSamplerT() ? Parameter::sampler
                              : Parameter::value;
}

}  // namespace

void Rewriter::describe_objects() {
  for (const clang::ParmVarDecl* parameter : flow_.kernel.parameters())
    twin_.parameters.push_back(kind_of_parameter(parameter->getType()));
  twin_.objects.resize(flow_.objects.size());
  local_shadows_.assign(flow_.objects.size(), -1);
  twin_.objects[TwinObject::allocation].space = Space::global;
  for (uint32_t id = TwinObject::first; id < flow_.objects.size(); id++) {
    const auto& [variable, is_argument, space] = flow_.objects[id];
    TwinObject& object = twin_.objects[id];
    object.name = variable->getName().str();
    object.place = expansion_.place_of(splicer_.span_of(variable->getLocation()).begin);
    object.space = space;
    clang::QualType type = variable->getType();
    if (is_argument)
      object.argument = clang::cast<clang::ParmVarDecl>(variable)->getFunctionScopeIndex() + 1;
    if (type->isOpenCLSpecificType()) continue;
    if (is_argument)
      type = type->getPointeeType();
    else
      object.size = bytes_of(type);
    type = ast_.getBaseElementType(type);
    object.element_bytes = std::max(1U, bytes_of(type));
    object.element_type = type->isArithmeticType() || type->isVectorType()
                              ? splicer_.value_name_of(type)
                              : clang::QualType(type.getTypePtr(), 0).getAsString();
  }
}

// Decides, from the first run, which objects get a shadow and in what granules.
void Rewriter::settle_objects() {
  Targets shared;
  for (uint32_t id = TwinObject::first; id < twin_.objects.size(); id++) {
    TwinObject& object = twin_.objects[id];
    const bool is_buffer = object.argument && object.space == Space::global;
    if (object.space == Space::local)
      object.is_tracked = checks(trace::checks::races | trace::checks::uninitialized);
    else if (is_buffer && checks(trace::checks::races))
      object.is_tracked = request_.variant.aliased ||
                          (object.is_written && !is_proved(unshared_claim(object.argument)));
    if (is_buffer && object.is_tracked && !run_.unclaimed.contains(id))
      twin_.indexes.fully_claimed.insert(object.argument);
    if (is_buffer && request_.variant.aliased) shared.insert(id);
  }
  run_.granules.emplace_back(shared, TwinObject().shift);
  for (bool has_shrunk = true; std::exchange(has_shrunk, false);)
    for (auto [targets, shift] : run_.granules) {
      std::erase_if(targets, [&](uint32_t id) { return !twin_.objects[id].is_tracked; });
      for (const uint32_t id : targets) shift = std::min(shift, twin_.objects[id].shift);
      for (const uint32_t id : targets)
        has_shrunk |= std::exchange(twin_.objects[id].shift, shift) != shift;
    }
  twin_.local_words = run_.votes ? 1 + run_.votes : 0;
  for (uint32_t id = TwinObject::first; id < twin_.objects.size(); id++) {
    const TwinObject& object = twin_.objects[id];
    if (object.space != Space::local || !object.is_tracked || object.argument) continue;
    local_shadows_[id] = static_cast<int64_t>(twin_.local_words);
    twin_.local_words += (object.size >> object.shift) + 1;
  }
}

std::string Rewriter::rewrite_program() {
  run_ = {};
  twin_.sites.assign(1, {});
  twin_.indexes.claims.clear();
  std::vector<Edit> edits;
  for (const clang::Decl* declaration : ast_.getTranslationUnitDecl()->decls())
    if (const auto* function = clang::dyn_cast<clang::FunctionDecl>(declaration);
        function && !function->isImplicit() && splicer_.span_of(function->getLocation()))
      rewrite_function(function, edits);

  // A program that names these values, or tests for them, expects them.
  const auto mentions = [&](std::initializer_list<const char*> names) {
    return std::ranges::any_of(names, [&](const char* name) { return expansion_.mentions(name); });
  };
  twin_.expects_nan =
      run_.compares_with_itself || mentions({"isnan", "isfinite", "isnormal", "NAN", "nan"});
  twin_.expects_infinity =
      mentions({"isinf", "isfinite", "isnormal", "INFINITY", "HUGE_VALF", "HUGE_VAL"});
  return splicer_.apply({0, expansion_.text().size()}, std::move(edits));
}

void Rewriter::rewrite_function(const clang::FunctionDecl* function, std::vector<Edit>& edits) {
  const clang::FunctionDecl* definition = function->getDefinition();
  const bool has_body = function == definition, is_kernel = definition == &flow_.kernel;
  if (!std::ranges::count(flow_.functions, definition)) {
    if (has_body) edits.push_back({splicer_.span_of(function->getBody()->getSourceRange()), ";"});
    return;
  }
  const clang::FunctionTypeLoc signature = function->getFunctionTypeLoc();
  if (!signature)
    throw Refusal("`" + function->getName().str() + "` is declared through a typedef");
  const Span name = splicer_.span_of(function->getLocation());
  const Span head{expansion_.start_of_declaration(name.begin), name.begin};
  if (const auto& group = request_.variant.group;
      is_kernel && group[0] && !definition->hasAttr<clang::ReqdWorkGroupSizeAttr>())
    edits.push_back(
        {{head.begin, head.begin},
         concat("__attribute__((", call_text("reqd_work_group_size", group[0], group[1], group[2]),
                ")) ")});
  if (!is_kernel && definition->hasAttr<clang::OpenCLKernelAttr>())
    edits.push_back({head, "void "});
  else if (!is_kernel && definition->isInlineSpecified() &&
           !definition->hasAttr<clang::NoInlineAttr>())
    // An `inline` function has no definition to call, and has now grown too large to be inlined.
    edits.push_back({{head.begin, head.begin}, "__attribute__((always_inline)) "});

  scope_ = {.function = definition};
  std::string hidden =
      is_kernel ? kernel_parameters() : concat("__private clwhy_state* ", state_name);
  for (const clang::ParmVarDecl* parameter : definition->parameters()) {
    const std::string given = concat("clwhy_given_", parameter->getFunctionScopeIndex());
    if (garbage_parameters_.contains(parameter)) {
      hidden += ", __private const uint* " + given;
      scope_.garbage[parameter] = declare("uint", "*" + given);
    }
    if (!parameter->getType()->isPointerType() || !needs_own_descriptor(parameter) || is_kernel)
      continue;
    hidden += ", __private const clwhy_object* " + given;
    scope_.holders[parameter] = declare("clwhy_object", "*" + given);
  }
  const size_t open = splicer_.span_of(signature.getLParenLoc()).end;
  const size_t close = splicer_.span_of(signature.getRParenLoc()).begin;
  edits.push_back(function->getNumParams() ? Edit{{close, close}, ", " + hidden}
                                           : Edit{{open, close}, hidden});
  if (!has_body) return;

  // A variable that any pointer in memory may lead to leaves its descriptor in the state.
  walk(function->getBody(), [&](const clang::Stmt* statement) {
    const auto* use = clang::dyn_cast<clang::DeclRefExpr>(statement);
    const auto object = flow_.object_of_variable.find(use ? variable_named_by(use) : nullptr);
    if (object != flow_.object_of_variable.end() && flow_.escaped.contains(object->second) &&
        !object->first->getType()->isOpenCLSpecificType())
      descriptor({Origin::variable, use, object->first});
  });
  find_garbage_variables();
  const std::string prologue = is_kernel ? kernel_prologue() : "";
  const bool may_have_barriers =
      std::ranges::count(twin_.objects, Space::local, &TwinObject::space) ||
      !barriers_in(flow_.kernel.getBody()).empty();
  if (is_kernel || (may_have_barriers && function->getReturnType()->isVoidType()))
    scope_.exits = add_exits(splicer_, *function, may_have_barriers, edits);
  collect(function->getBody(), edits);
  if (may_have_barriers) mark_joins(splicer_, expansion_.text(), function->getBody(), edits);
  const Span body = splicer_.span_of(function->getBody()->getSourceRange());
  edits.push_back({{body.begin + 1, body.begin + 1}, concat(" ", scope_.declarations, prologue)});
  if (is_kernel)
    edits.push_back({{body.end - 1, body.end - 1}, call_text("clwhy_end", state_name) + "; "});
}

std::string Rewriter::kernel_parameters() {
  std::string text =
      "__global clwhy_report* clwhy_results, __global ulong* clwhy_global, "
      "CLWHY_SHADOW ulong* clwhy_local, __global const ulong* clwhy_allocations, ulong4 "
      "clwhy_launch";
  for (size_t i = 0; i < twin_.parameters.size(); i++)
    if (twin_.parameters[i] != Twin::Parameter::value &&
        twin_.parameters[i] != Twin::Parameter::image)
      text += concat(", __global uchar* clwhy_written_", i + 1, ", long4 clwhy_about_", i + 1);
  return text;
}

std::string Rewriter::kernel_prologue() {
  std::string text =
      concat("clwhy_state clwhy_own = {0}; __private clwhy_state* ", state_name, " = &clwhy_own; ",
             call_text("clwhy_begin", state_name, "clwhy_results", "clwhy_global", "clwhy_local",
                       "clwhy_allocations", "clwhy_launch"),
             "; ");
  bool has_local_shadow = twin_.local_words != 0;
  for (uint32_t id = TwinObject::first; id < twin_.objects.size(); id++) {
    const TwinObject& object = twin_.objects[id];
    const clang::VarDecl* parameter = flow_.objects[id].variable;
    if (!object.argument || parameter->getType()->isImageType()) continue;
    const bool is_pointer = parameter->getType()->isPointerType();
    const bool is_local = object.space == Space::local;
    has_local_shadow |= is_local && object.is_tracked;
    text += concat(slot_of(id), " = ",
                   call_text("clwhy_make_argument",
                             is_pointer && !object.name.empty()
                                 ? address_text(object.name, parameter->getType()->getPointeeType())
                                 : "0",
                             id, concat("clwhy_about_", object.argument), object.is_tracked,
                             is_local || is_proved(written_claim(object.argument)),
                             concat("clwhy_written_", object.argument)),
                   "; ");
    if (is_pointer && flow_.is_holder(parameter) && needs_own_descriptor(parameter))
      text += concat(descriptor_of_holder(parameter), " = ", slot_of(id), "; ");
  }
  if (has_local_shadow)
    text += concat("clwhy_clear_shadow(", state_name,
                   ", clwhy_launch.y); barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE); ");
  return text;
}

std::string Rewriter::prelude() {
  std::string text = require_assumptions(expansion_) + define_join(!request_.lanes);
  const auto define = [&](const char* name, const auto& value) {
    text += concat("#define CLWHY_", name, " ", value, "\n");
  };
  using trace::Fault;
  for (const auto& [name, kind] :
       std::initializer_list<std::pair<const char*, Fault>>{{"OUTSIDE", Fault::outside},
                                                            {"MISALIGNED", Fault::misaligned},
                                                            {"INDEX", Fault::index},
                                                            {"PIXEL", Fault::pixel},
                                                            {"UNWRITTEN", Fault::unwritten},
                                                            {"RACE", Fault::race},
                                                            {"SAME_VALUE", Fault::same_value},
                                                            {"LOCKSTEP_RACE", Fault::lockstep_race},
                                                            {"DIVERGENCE", Fault::divergence},
                                                            {"NON_FINITE", Fault::non_finite},
                                                            {"REMOVED_TEST", Fault::removed_test}})
    define(name, static_cast<int>(kind));
  define("NON_FINITE_LOCAL", +Report::non_finite_local);
  define("NON_FINITE_GLOBAL", +Report::non_finite_global);
  define("GARBAGE_USED", +Report::garbage_used);
  define("MANY_BARRIERS", +Report::many_barriers);
  define("UNKNOWN_POINTER", +Report::unknown_pointer);
  define("ALLOCATION", +TwinObject::allocation);
  define("RACES", checks(trace::checks::races));
  define("LANES", request_.lanes);
  define("LOCKSTEP", run_.has_sub_group_barrier            ? "get_max_sub_group_size()"
                     : run_.has_volatile || run_.has_fence ? concat(request_.lanes)
                                                           : "0");
  twin_.has_sub_group_barrier = run_.has_sub_group_barrier;
  define("SHADOW_IN_GLOBAL", request_.variant.shadow_in_global);
  define("SHADOW", request_.variant.shadow_in_global ? "__global" : "__local");
  define("OPAQUE", assumes_finite_ ? "volatile" : "");
  // The checks that a compiler gets through in a few seconds, if all are inlined.
  constexpr size_t weight_of_a_granule = 4;
  const size_t most_inlined = request_.lanes ? 600 : 100;
  define("COMPACT",
         twin_.sites.size() + weight_of_a_granule * run_.tracked_granules > most_inlined);
  define("LOCAL_READS", run_.local_reads.size());
  define("VOTES", run_.votes);
  define("FOLLOWS_ADDRESSES", flow_.follows_addresses);
  define("STORES_LOCAL_FLOATS", run_.stores_local_floats);
  std::string slots;
  for (uint32_t id = TwinObject::first; id < flow_.objects.size(); id++)
    if (flow_.objects[id].is_argument || flow_.escaped.contains(id))
      slots += concat("clwhy_object object", id, "; ");
  define("OBJECTS", slots);
  return text + clwhy_check_runtime + float_definitions() + run_.definitions;
}

}  // namespace clwhy::kernel::check
