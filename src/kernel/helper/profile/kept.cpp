// Finds the accesses that a loop makes to one same element, for which a private variable would do.
#include "kernel/helper/profile/survey.hpp"

namespace clwhy::kernel::profile {
namespace {

bool is_inside(Span part, Span whole) { return part.begin >= whole.begin && part.end <= whole.end; }

// Other code may use memory meanwhile, or the loop may be left without passing its end.
bool hides_accesses(const clang::Stmt* loop) {
  bool hides = false;
  check::walk(loop, [&](const clang::Stmt* statement) {
    hides |= isa<clang::GotoStmt, clang::ReturnStmt, clang::AsmStmt>(statement);
    const auto* call = dyn_cast<clang::CallExpr>(statement);
    if (!call) return;
    const llvm::StringRef name = built_in_called(call);
    hides |= name.endswith("barrier") || name.endswith("fence");
    for (const clang::Expr* argument : call->arguments())
      hides |= name.empty() && argument->getType()->isPointerType() &&
               check::space_of(argument->getType()->getPointeeType()) != Space::private_;
  });
  return hides;
}

class LoopContents {
 public:
  LoopContents(const Survey& survey, const RegionCode& loop)
      : survey_(survey), whole_(loop.whole), hides_(hides_accesses(loop.owner)) {
    check::walk(loop.owner, [&](const clang::Stmt* statement) {
      if (const clang::Expr* place = changed_by(statement)) note_change(place);
    });
    for (size_t i = 0; i < survey.accesses.size(); i++)
      if (is_inside(survey.span_of(survey.accesses[i].whole), whole_)) inside_.push_back(i);
  }

  bool can_keep(size_t access) const {
    bool is_fixed = !hides_;
    check::walk(survey_.accesses[access].whole,
                [&](const clang::Stmt* part) { is_fixed = is_fixed && stays(part); });
    const Span whole = survey_.span_of(survey_.accesses[access].whole);
    return is_fixed && std::ranges::none_of(inside_, [&](size_t part) {
             return is_inside(survey_.span_of(survey_.accesses[part].whole), whole) &&
                    (is_disturbed(part) || (part != access && is_stored(part)));
           });
  }

 private:
  // The variable that an lvalue is a part of.
  void note_change(const clang::Expr* place) {
    place = place->IgnoreParenImpCasts();
    if (const clang::VarDecl* variable = check::variable_named_by(place)) changed_.insert(variable);
    if (!isa<clang::MemberExpr, clang::ExtVectorElementExpr, clang::ArraySubscriptExpr>(place))
      return;
    const auto* base = clang::cast<clang::Expr>(*place->child_begin())->IgnoreParenImpCasts();
    if (!base->getType()->isPointerType()) note_change(base);
  }

  bool stays(const clang::Stmt* part) const {
    if (isa<clang::CallExpr>(part)) return built_in_called(part).startswith("get_");
    const auto* name = dyn_cast<clang::DeclRefExpr>(part);
    const clang::VarDecl* variable = name ? check::variable_named_by(name) : nullptr;
    if (!variable) return !changed_by(part);
    return !changed_.contains(variable) && !survey_.flow.address_taken.contains(variable) &&
           !is_inside(survey_.splicer.span_of(variable->getLocation()), whole_);
  }

  bool is_same(size_t a, size_t b) const {
    return survey_.outline.accesses[a].expression == survey_.outline.accesses[b].expression;
  }

  bool is_stored(size_t access) const {
    return std::ranges::any_of(inside_, [&](size_t other) {
      return is_same(access, other) && survey_.outline.accesses[other].touch != trace::Touch::load;
    });
  }

  // Another access may reach the same element, and one of the two stores.
  bool is_disturbed(size_t access) const {
    const check::Targets& targets = survey_.accesses[access].targets;
    return std::ranges::any_of(inside_, [&](size_t other) {
      return !is_same(access, other) &&
             std::ranges::any_of(survey_.accesses[other].targets,
                                 [&](uint32_t id) { return targets.contains(id); }) &&
             (is_stored(access) || survey_.outline.accesses[other].touch != trace::Touch::load);
    });
  }

  const Survey& survey_;
  Span whole_;
  bool hides_;
  std::set<const clang::VarDecl*> changed_;
  std::vector<size_t> inside_;
};

}  // namespace

void find_kept_accesses(Survey& survey) {
  const std::vector<Outline::Region>& regions = survey.outline.regions;
  std::map<uint32_t, LoopContents> loops;
  for (size_t i = 0; i < survey.accesses.size(); i++) {
    Outline::Access& access = survey.outline.accesses[i];
    const AccessCode& code = survey.accesses[i];
    if (!code.span || code.is_pointer || code.type.isVolatileQualified() ||
        access.space != Space::global)
      continue;
    for (uint32_t loop = regions[access.region].scope; regions[loop].kind == Outline::Region::loop;
         loop = regions[regions[loop].parent].scope) {
      if (!loops.try_emplace(loop, survey, survey.regions[loop]).first->second.can_keep(i)) break;
      access.kept_in = static_cast<int32_t>(loop);
    }
  }
}

}  // namespace clwhy::kernel::profile
