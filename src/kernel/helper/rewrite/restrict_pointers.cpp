// `restrict` on buffers that overlap no other, and `const` on those that are only read. The
// compiler may then keep values in registers, reorder loads, and use a read-only cache.
#include "kernel/helper/rewrite/rewrite.hpp"

namespace clwhy::kernel::rewrite {

using namespace clang;

namespace {

// Then `const` cannot upset a call or an assignment.
bool is_only_loaded_from(const Code& code, const VarDecl* pointer) {
  return llvm::all_of(code.about(pointer).references, [&](const DeclRefExpr* reference) {
    const auto* element = dyn_cast<ArraySubscriptExpr>(code.parent(reference));
    return element && code.access_to(element).kind == Access::Kind::read;
  });
}

std::string add_restrict(Work& work, const RewriteStep&) {
  const Code& code = work.code;
  // Past a barrier or an atomic, a work-item may read what another wrote. To the compiler, that is
  // an access by another pointer.
  const bool communicates = code.effects_of(code.body).synchronizes;
  if (code.hides_pointers) throw Refusal("");
  work.refuse_conditionals(code.body);
  std::vector<std::string> names;
  for (const ParmVarDecl* parameter : code.function.parameters()) {
    const Parameter& facts = work.facts_of(parameter);
    const Condition separate = work.separation_of(parameter);
    const auto name = work.text.find(parameter->getLocation());
    if (facts.kind != Parameter::Kind::buffer || facts.is_constant || !name ||
        parameter->getLocation().isMacroID() || parameter->getOriginalType()->isArrayType() ||
        parameter->getType().isRestrictQualified() || code.about(parameter).references.empty() ||
        (communicates && facts.may_change()) || separate.of.size() < 2 ||
        !work.always_holds(separate))
      continue;
    work.require_separate(parameter);
    const auto start = work.text.find(parameter->getTypeSpecStartLoc());
    if (facts.writable && start && parameter->getType()->getTypeClass() == clang::Type::Pointer &&
        is_only_loaded_from(code, parameter))
      work.edits.insert(start->begin, "const ");
    work.edits.insert(name->begin, "restrict ");
    names.push_back(facts.name);
  }
  if (names.empty()) throw Refusal("");
  return cat("declare ", listed(names, "and"), " `restrict`");
}

}  // namespace

const Rewrite restrict_pointers{.name = "restrict",
                                .title = "`restrict`",
                                .role = RewriteOffer::Role::enabling,
                                .apply = add_restrict};

}  // namespace clwhy::kernel::rewrite
