// How a pointer's descriptor travels with it.
#include "kernel/helper/check/rewriter.hpp"

namespace clwhy::kernel::check {

// A holder that can point into one argument alone uses that argument's descriptor.
bool Rewriter::needs_own_descriptor(const clang::Decl* holder) const {
  const Targets targets = flow_.targets({Origin::holder, nullptr, holder});
  return targets.size() != 1 || !flow_.objects[*targets.begin()].is_argument;
}

std::string Rewriter::descriptor_of_holder(const clang::Decl* holder) {
  if (!needs_own_descriptor(holder)) return slot_of(*flow_.held.at(holder).begin());
  std::string& name = scope_.holders[holder];
  if (name.empty()) name = declare("clwhy_object", unknown_object);
  return name;
}

std::string Rewriter::descriptor(const Origin& origin) {
  const Targets targets = flow_.targets(origin);
  const uint32_t only = targets.size() == 1 ? *targets.begin() : TwinObject::unknown;
  if (flow_.objects[only].is_argument) return slot_of(only);
  switch (origin.kind) {
    case Origin::holder: return descriptor_of_holder(origin.declaration);
    case Origin::null:
      return declare("clwhy_object", call_text("clwhy_make_object", 0, 0, TwinObject::null, -1, 0));
    case Origin::variable: {
      std::string& name = scope_.variables[origin.declaration];
      if (name.empty())
        name = declare("clwhy_object", call_text("clwhy_make_object", 0, twin_.objects[only].size,
                                                 only, local_shadows_[only], 0));
      return scope_.wanted[origin.expression] = name;
    }
    case Origin::choice:
    case Origin::call: return scope_.wanted[origin.expression] = declare("clwhy_object");
    case Origin::memory:
      if (only >= TwinObject::first) return slot_of(only);
      [[fallthrough]];
    default: return declare("clwhy_object", unknown_object);
  }
}

// The text of an expression that must also set the descriptor that was wanted of it.
std::string Rewriter::with_descriptor(const clang::Expr* expression) {
  const std::string target = scope_.wanted.at(expression);
  if (const clang::VarDecl* variable = variable_named_by(expression)) {
    const std::string address = "&" + variable->getName().str();
    const uint32_t object = flow_.object_of_variable.at(variable);
    return concat(
        "(*",
        sequence({concat(target, ".base = ", address_text(address, variable->getType())),
                  flow_.escaped.contains(object) ? slot_of(object) + " = " + target : "", address}),
        ")");
  }
  if (const auto* choice = clang::dyn_cast<clang::ConditionalOperator>(expression))
    return splice_with(choice, {{choice->getTrueExpr(), bind(choice->getTrueExpr(), target)},
                                {choice->getFalseExpr(), bind(choice->getFalseExpr(), target)}});
  const clang::QualType pointee = expression->getType()->getPointeeType();
  const std::string pointer = declare_pointer(pointee);
  return cast_to(
      expression->getType(),
      sequence({concat(pointer, " = (", space_keyword(pointee), "char*)", rewrite(expression)),
                concat(target, " = ", state_name, "->returned"), pointer}));
}

// The text of a pointer that also copies its descriptor to `target`.
std::string Rewriter::bind(const clang::Expr* pointer, const std::string& target) {
  const Origin origin = flow_.origin_of_pointer(pointer);
  const std::string source = descriptor(origin);
  const clang::QualType pointee = pointer->getType()->getPointeeType();
  const std::string kept = declare_pointer(pointee);
  return cast_to(
      pointer->getType(),
      sequence({concat(kept, " = (", space_keyword(pointee), "char*)(", text_of(pointer), ")"),
                target + " = " + source, kept}));
}

std::string Rewriter::declare_pointer(clang::QualType pointee) {
  return declare(space_keyword(pointee) + "char*");
}

// One object has different addresses in its own space and in the generic one.
std::string Rewriter::address_text(const std::string& pointer, clang::QualType pointee) const {
  const bool as_generic = flow_.has_generic_pointers && space_of(pointee) != trace::Space::constant;
  return concat("(size_t)", as_generic ? "(char*)" : "", "(", pointer, ")");
}

std::string Rewriter::call_function(const clang::CallExpr* call,
                                    const clang::FunctionDecl* callee) {
  if (call->getNumArgs() != callee->getNumParams())
    throw Refusal("it calls `" + callee->getName().str() + "` with the wrong number of arguments");
  std::map<const clang::Expr*, std::string> parts;
  std::string hidden = concat(call->getNumArgs() ? ", " : "", state_name);
  for (unsigned i = 0; i < callee->getNumParams(); i++) {
    const clang::ParmVarDecl* parameter = callee->getParamDecl(i);
    if (offer_garbage(call->getArg(i), parameter)) {
      const std::string mask = declare("uint"), outer = declare("uint");
      parts[call->getArg(i)] =
          between(concat(outer, " = ", garbage_name), call->getArg(i)->getType(),
                  hand_over(call->getArg(i), mask), concat(garbage_name, " = ", outer));
      hidden += ", &" + mask;
    }
    if (!parameter->getType()->isPointerType() || !needs_own_descriptor(parameter)) continue;
    // Passed by address, so that it does not matter which argument is evaluated first.
    const std::string copy = declare("clwhy_object");
    parts[call->getArg(i)] = bind(call->getArg(i), copy);
    hidden += ", &" + copy;
  }
  std::string text = splice_with(call, parts);
  text.insert(text.size() - 1, hidden);
  if (!returns_garbage(callee)) return text;
  return between("", call->getType(), text,
                 concat(garbage_name, " |= ", state_name, "->returned_garbage"));
}

// For a pointer that may have come from memory, and so without its descriptor.
void Rewriter::search_if_lost(Access& access) {
  if (!access.targets.contains(TwinObject::searched)) return;
  const std::string search = concat("clwhy_search_", run_.names++);
  bool may_be_elsewhere = access.targets.contains(TwinObject::unknown);
  std::string body;
  for (const uint32_t object : access.targets) {
    if (object < TwinObject::first ||
        !(flow_.escaped.contains(object) || flow_.objects[object].is_argument))
      continue;
    // A dead variable's descriptor may overlap a live variable.
    if (flow_.objects[object].space == trace::Space::private_)
      may_be_elsewhere = true;
    else
      body += call_text("clwhy_prefer_nearer", "&best", "&gap", slot_of(object), "address") + "; ";
  }
  if (may_be_elsewhere)
    body += concat("if (gap) return ", unknown_object, "; ");
  else if (access.targets.contains(TwinObject::allocation))
    body +=
        call_text("clwhy_search_allocations", state_name, "&best", "&gap", "address", access.site) +
        "; ";
  run_.definitions += concat("CLWHY_INLINE clwhy_object ", search, "(__private clwhy_state* ",
                             state_name, ", ulong address) { clwhy_object best = ", unknown_object,
                             "; ulong gap = ~0ul; ", body, "return best; }\n");
  const std::string found = declare("clwhy_object");
  access.steps.push_back(
      concat(found, " = ", access.descriptor, ".id ? ", access.descriptor, " : ",
             call_text(search, state_name, address_text(access.pointer, access.pointee))));
  access.descriptor = found;
}

}  // namespace clwhy::kernel::check
