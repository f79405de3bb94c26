// An element of a buffer that a loop uses in every turn is kept in a private variable. The compiler
// may not do that itself, since for all it knows another pointer leads to the same element.
#include "kernel/helper/rewrite/liveness.hpp"
#include "kernel/helper/rewrite/polynomial.hpp"
#include "kernel/helper/rewrite/rewrite.hpp"

namespace clwhy::kernel::rewrite {

using namespace clang;

namespace {

struct KeptElement {
  const VarDecl* buffer;
  std::vector<const Expr*> uses;
  bool is_written = false;
  // A statement just before the loop that makes the same kind of access, so that the load and the
  // store are harmless even if the loop has no turn.
  const BinaryOperator* earlier = nullptr;
  std::string name;
};

class LoopPromotion {
 public:
  LoopPromotion(Work& work, const Stmt* loop, std::set<const Expr*>& taken)
      : work_(work), code_(work.code), text_(work.text), loop_(loop), taken_(taken) {
    const Stmt* above = code_.direct_parent(loop);
    whole_ = isa<AttributedStmt>(above) ? above : loop;
  }

  // Whether it has elements to keep. Their uses are added to `taken`.
  bool find() {
    if (loop_->getBeginLoc().isMacroID() || code_.effects_of(loop_).synchronizes ||
        returns(loop_) || text_.has_conditionals(text_.statement(loop_)))
      return false;
    changed_ = code_.changed_in(loop_);
    const bool stores = code_.effects_of(loop_).writes;
    for (KeptElement& element : elements_in_loop())
      if (stores && is_invariant(element.uses[0]) && is_alone(element) &&
          work_.always_holds(work_.separation_of(element.buffer))) {
        element.earlier = earlier_access(element);
        if (element.earlier || (is_in_every_turn(element) && test_for_a_turn()))
          kept_.push_back(element);
      }
    for (KeptElement& element : kept_) {
      element.name = work_.new_name(name_for(element));
      for (const Expr* use : element.uses) work_.edits.replace(text_.span(use), element.name);
    }
    test_ = test_for_a_turn().value_or("");
    for (const KeptElement& element : kept_)
      taken_.insert(element.uses.begin(), element.uses.end());
    return !kept_.empty();
  }

  // `edits` has those within the loop, which become part of one for the whole of it.
  void write(Edits& edits, std::vector<std::string>& described) {
    const Span span = text_.statement(whole_);
    const std::string line = "\n" + text_.margin_at(text_.statement(loop_).begin);
    const bool is_tested = llvm::any_of(kept_, [](const KeptElement& it) { return !it.earlier; });
    std::string before, after;
    for (const KeptElement& element : kept_) {
      work_.require_separate(element.buffer);
      const Expr* first = element.uses[0];
      const std::string& name = element.name;
      const std::string declaration =
          cat(element.is_written ? "" : "const ", type_of(element), " ", name);
      if (!is_tested && kept_.size() == 1 && element.is_written &&
          element.earlier->getOpcode() == BO_Assign && !taken_.contains(element.earlier->getLHS()))
        edits.replace(text_.span(element.earlier->getLHS()), declaration);
      else
        before += cat(declaration, " = ", text_.of(first), ";", line);
      if (element.is_written) after += cat(line, text_.of(first), " = ", name, ";");
      described.push_back(text_.quoted(first));
    }
    std::string text = before + edits.take(text_.all, span) + after;
    if (is_tested || !isa<CompoundStmt>(code_.direct_parent(whole_))) {
      text = cat("{", text_.indented(line + text), line, "}");
      if (is_tested) text = cat("if (", test_, ")", text_.braces_on_own_line ? line : " ", text);
      if (is_tested && isa<IfStmt>(code_.direct_parent(whole_))) text = cat("{ ", text, " }");
    }
    edits.replace(span, text);
  }

 private:
  std::vector<KeptElement> elements_in_loop() const {
    std::vector<KeptElement> elements;
    for (const Expr* lvalue : code_.memory_accesses(body_of(loop_))) {
      const Access access = code_.access_to(lvalue);
      const std::set<const VarDecl*> targets = code_.targets_of(pointer_behind(lvalue));
      const QualType type = access.whole->getType();
      if (targets.size() != 1 || !isa<ParmVarDecl>(*targets.begin()) ||
          taken_.contains(access.whole) ||
          work_.facts_of(*targets.begin()).kind != Parameter::Kind::buffer ||
          access.kind == Access::Kind::address || access.kind == Access::Kind::none ||
          !(type->isArithmeticType() || type->isVectorType()) || type->isHalfType() ||
          !text_.find(access.whole->getSourceRange()))
        continue;
      auto same = llvm::find_if(elements, [&](const KeptElement& it) {
        return are_spelt_alike(code_, it.uses[0], access.whole);
      });
      if (same == elements.end()) same = elements.insert(same, {*targets.begin()});
      same->uses.push_back(access.whole);
      same->is_written |= access.changes();
    }
    return elements;
  }

  // Whether its address is the same in every turn, and before and after the loop.
  bool is_invariant(const Expr* lvalue) const {
    return code_.is_pure(lvalue) && code_.memory_accesses(lvalue).size() == 1 &&
           llvm::all_of(all_of_type<Expr>(lvalue), [&](const Expr* part) {
             if (const auto* call = dyn_cast<CallExpr>(part))
               return built_in_name(call).starts_with("get_");
             const VarDecl* variable = variable_in(part);
             return !variable || !(changed_.contains(variable) || code_.about(variable).escapes ||
                                   code_.is_declared_in(variable, loop_));
           });
  }

  // Another member of the same struct, or an element a constant distance away.
  bool lies_beside(const Expr* one, const Expr* other) const {
    const VarDecl* pointer = variable_in(pointer_behind(one));
    if (!pointer || pointer != variable_in(pointer_behind(other)) || !is_invariant(other))
      return false;
    const auto apart =
        (address_of(code_, one, Variables::keep) - address_of(code_, other, Variables::keep))
            .constant();
    if (apart != 0) return apart && static_cast<int32_t>(*apart) == *apart;
    if (const auto* a = dyn_cast<MemberExpr>(one), *b = dyn_cast<MemberExpr>(other); a && b)
      return a->getMemberDecl() != b->getMemberDecl() &&
             are_spelt_alike(code_, a->getBase(), b->getBase()) &&
             !cast<FieldDecl>(a->getMemberDecl())->getParent()->isUnion();
    const auto *a = dyn_cast<ExtVectorElementExpr>(one), *b = dyn_cast<ExtVectorElementExpr>(other);
    if (!a || !b || !are_spelt_alike(code_, a->getBase(), b->getBase())) return false;
    SmallVector<uint32_t> ours, theirs;
    a->getEncodedElementAccess(ours);
    b->getEncodedElementAccess(theirs);
    return std::ranges::find_first_of(ours, theirs) == ours.end();
  }

  // Whether nothing else in the loop may touch it, or may write it if it is only read.
  bool is_alone(const KeptElement& element) const {
    if (!element.is_written && !work_.facts_of(element.buffer).may_change()) return true;
    std::vector<const Expr*> harmless = element.uses;
    for (const Expr* lvalue : code_.memory_accesses(loop_))
      if (const Access access = code_.access_to(lvalue);
          access.kind != Access::Kind::address && ((!element.is_written && !access.changes()) ||
                                                   lies_beside(element.uses[0], access.whole)))
        harmless.push_back(pointer_behind(lvalue));
    return llvm::all_of(all_of_type<DeclRefExpr>(loop_), [&](const DeclRefExpr* reference) {
      return !code_.targets_of(reference).contains(element.buffer) ||
             llvm::any_of(harmless, [&](const Expr* it) { return is_pointer_of(reference, it); });
    });
  }

  // As against a pointer in its index.
  bool is_pointer_of(const DeclRefExpr* reference, const Expr* within) const {
    if (!code_.is_within(reference, within)) return false;
    return llvm::none_of(code_.memory_accesses(within), [&](const Expr* inner) {
      return code_.is_within(reference, inner) && !code_.is_within(pointer_behind(within), inner);
    });
  }

  bool is_in_every_turn(const KeptElement& element) const {
    for (const Stmt* statement : statements_in(body_of(loop_))) {
      for (const Expr* use : element.uses) {
        bool is_sure = isa<Expr, DeclStmt>(statement) && code_.is_within(use, statement) &&
                       (code_.access_to(use).changes() || !element.is_written);
        for (const Stmt* node = use; is_sure && node != statement;) {
          node = code_.direct_parent(node);
          const auto* binary = dyn_cast<BinaryOperator>(node);
          is_sure = !isa<AbstractConditionalOperator, StmtExpr>(node) &&
                    !(binary && binary->isLogicalOp());
        }
        if (is_sure) return true;
      }
      if (breaks_out(statement)) break;
    }
    return false;
  }

  const BinaryOperator* earlier_access(const KeptElement& element) const {
    const Stmt* block = code_.direct_parent(whole_);
    if (!isa<CompoundStmt>(block)) return nullptr;
    const std::vector<const Stmt*> all = statements_in(block);
    for (auto at = llvm::find(all, whole_); at != all.begin();) {
      const auto* declaration = dyn_cast<DeclStmt>(*--at);
      if (declaration && declaration->children().empty()) continue;
      const auto* assignment = dyn_cast<BinaryOperator>(*at);
      return assignment && assignment->isAssignmentOp() && code_.is_pure(assignment->getRHS()) &&
                     assignment->getBeginLoc().isFileID() &&
                     are_spelt_alike(code_, assignment->getLHS(), element.uses[0]) &&
                     !text_.has_conditionals(
                         {text_.span(assignment).begin, text_.statement(loop_).begin})
                 ? assignment
                 : nullptr;
    }
    return nullptr;
  }

  // The condition of a `for` loop, with the counter's first value in its place.
  std::optional<std::string> test_for_a_turn() const {
    const auto* loop = dyn_cast<ForStmt>(loop_);
    if (!loop || !loop->getCond() || !loop->getInit() || !code_.is_pure(loop->getCond()))
      return std::nullopt;
    const auto* declaration = dyn_cast<DeclStmt>(loop->getInit());
    const auto* assignment = dyn_cast<BinaryOperator>(loop->getInit());
    const VarDecl* counter =
        declaration && declaration->isSingleDecl() ? dyn_cast<VarDecl>(declaration->getSingleDecl())
        : assignment && assignment->getOpcode() == BO_Assign ? variable_in(assignment->getLHS())
                                                             : nullptr;
    const Expr* first = !counter ? nullptr : assignment ? assignment->getRHS() : counter->getInit();
    if (!first || !code_.is_pure(first) || is_read_after(code_, whole_, counter) ||
        !text_.find(first->getSourceRange()) || has_taken(first) || has_taken(loop->getCond()))
      return std::nullopt;
    std::string value = text_.of(first);
    if (!isa<IntegerLiteral, DeclRefExpr, ParenExpr>(first->IgnoreImpCasts()))
      value = cat("(", value, ")");
    if (!code_.ast.hasSameUnqualifiedType(first->IgnoreImpCasts()->getType(), counter->getType()))
      value = cat("(", text_.type_name(*counter), ")", value);
    Edits edits;
    for (const DeclRefExpr* reference : all_of_type<DeclRefExpr>(loop->getCond()))
      if (reference->getDecl() == counter) edits.replace(text_.span(reference), value);
    return edits.applied(text_.all, text_.span(loop->getCond()));
  }

  // An element that an outer loop keeps is stale in memory.
  bool has_taken(const Expr* tree) const {
    return llvm::any_of(all_of_type<Expr>(tree),
                        [&](const Expr* it) { return taken_.contains(it); });
  }

  std::string name_for(const KeptElement& element) const {
    const auto is_sum = [&](const Expr* use) {
      const auto* update = dyn_cast_or_null<BinaryOperator>(code_.access_to(use).operation);
      return update && (update->getOpcode() == BO_AddAssign || update->getOpcode() == BO_SubAssign);
    };
    return element.buffer->getNameAsString() +
           (llvm::any_of(element.uses, is_sum) ? "_sum" : "_value");
  }

  std::string type_of(const KeptElement& element) const {
    const QualType type = element.uses[0]->getType();
    return code_.ast.hasSameUnqualifiedType(type, element.buffer->getType()->getPointeeType())
               ? text_.type_name(*element.buffer, true)
               : text_.type_name(type);
  }

  Work& work_;
  const Code& code_;
  const SourceText& text_;
  const Stmt *loop_, *whole_;  // the latter with its pragma
  std::set<const Expr*>& taken_;
  std::set<const VarDecl*> changed_;
  std::vector<KeptElement> kept_;
  std::string test_;
};

// Outer loops choose first, and inner ones are written first.
void promote_in(Work& work, const Stmt* tree, std::set<const Expr*>& taken,
                std::vector<std::string>& described) {
  if (!tree || isa<Expr>(tree)) return;
  std::optional<LoopPromotion> promotion;
  if (is_loop(tree) && !promotion.emplace(work, tree, taken).find()) promotion.reset();
  for (const Stmt* child : tree->children()) promote_in(work, child, taken, described);
  if (promotion) promotion->write(work.edits, described);
}

std::string keep_in_private_variables(Work& work, const RewriteStep&) {
  if (work.code.hides_pointers || !all_of_type<LabelStmt>(work.code.body).empty())
    throw Refusal("");
  std::set<const Expr*> taken;
  std::vector<std::string> described;
  promote_in(work, work.code.body, taken, described);
  if (described.empty()) throw Refusal("");
  described.erase(std::unique(described.begin(), described.end()), described.end());
  return cat("keep ", listed(described, "and"),
             described.size() > 1 ? " in private variables" : " in a private variable");
}

}  // namespace

const Rewrite private_variables{.name = "private",
                                .title = "private variables",
                                .role = RewriteOffer::Role::enabling,
                                .apply = keep_in_private_variables};

}  // namespace clwhy::kernel::rewrite
