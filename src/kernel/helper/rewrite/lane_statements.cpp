// Takes the lanes through the kernel's statements. Each function gives the new text of a statement,
// and notes the shapes of what it assigns; all is written again until no shape changes.
#include <clang/AST/Attr.h>
#include <clang/AST/TypeLoc.h>

#include "kernel/helper/rewrite/lanes.hpp"
#include "kernel/helper/rewrite/liveness.hpp"

namespace clwhy::kernel::rewrite {

using namespace clang;

namespace {

using Statements = std::vector<const Stmt*>;

// Some lanes may jump out of these statements, so more must go into the loop over the lanes.
struct LanesPart : Refusal {
  LanesPart() : Refusal("only some work-items return from within a loop") {}
};

// Whether nothing follows a statement in the kernel, so that it can end a lane with `continue`.
enum class Place : uint8_t { inner, last };

class LaneWalk {
 public:
  explicit LaneWalk(Lanes& lanes) : lanes_(lanes), code_(lanes.code), text_(code_.text) {}

  std::string together(const Stmt* statement, Place place) {
    if (isa<NullStmt, BreakStmt, ContinueStmt, ReturnStmt>(statement))
      return as_written({statement});
    if (const auto* expression = dyn_cast<Expr>(statement)) {
      const auto once = at_once(expression);
      return once ? *once + ";" : in_turn({statement});
    }
    if (const auto* declaration = dyn_cast<DeclStmt>(statement)) return declared(declaration);
    if (statement->getBeginLoc().isMacroID()) return apart({statement}, place);
    if (const auto* block = dyn_cast<CompoundStmt>(statement)) return in_block(block, place);
    if (const auto* branch = dyn_cast<IfStmt>(statement)) return branched(branch, place);
    const auto* marked = dyn_cast<AttributedStmt>(statement);
    try {
      if (const Stmt* loop = marked ? marked->getSubStmt() : statement; is_loop(loop))
        if (const auto text = looped(loop, statement)) return *text;
    } catch (const LanesPart&) {  // the whole loop is then run lane by lane
    }
    return apart({statement}, place);
  }

 private:
  Span span_of(const Statements& all) const {
    return {text_.statement(all.front()).begin, text_.statement(all.back()).end};
  }
  std::string as_written(const Statements& all) const { return text_.of(span_of(all)); }
  std::string new_line(const Stmt* at) const {
    return "\n" + text_.margin_at(text_.statement(at).begin);
  }
  std::string lane_header() const {
    const std::string& lane = lanes_.counter;
    return cat("for (int ", lane, " = 0; ", lane, " < ", lanes_.width, "; ", lane, "++)");
  }
  // `lines` in braces, to follow the head of a statement that starts where `at` does.
  std::string braced(const std::string& lines, const Stmt* at) const {
    const std::string line = new_line(at);
    return cat(text_.braces_on_own_line ? line : " ", "{", text_.indented(line + lines), line, "}");
  }
  std::string unrolled(const std::string& lines, bool is_one, const Stmt* at) const {
    return cat(text_.line_before(text_.statement(at).begin, "#pragma unroll"), lane_header(),
               is_one ? text_.indented(new_line(at) + lines) : braced(lines, at));
  }

  // For the body of a branch or a loop, where only one statement may stand.
  void replace_body(const Stmt* body, Place place, Edits& edits) {
    const Span span = text_.statement(body);
    const std::string text = together(body, place);
    const bool is_one = isa<CompoundStmt>(body)
                            ? body->getBeginLoc().isFileID()
                            : text.find('\n') == text.npos && llvm::count(text, ';') == 1;
    if (is_one) return edits.replace(span, text);
    const std::string lines = StringRef(text).ltrim().str();
    const size_t head = text_.all.find_last_not_of(" \t\n", span.begin - 1) + 1;
    const StringRef head_line = StringRef(text_.all).slice(text_.all.rfind('\n', head - 1), head);
    if (!text_.starts_line(span.begin) || head_line.contains("//") || head_line.contains('#'))
      return edits.replace(span,
                           cat("{", text_.indented(new_line(body) + lines), new_line(body), "}"));
    // Its lines are already one level in.
    const std::string line = "\n" + text_.margin_at(head - 1);
    edits.replace({head, span.end}, cat(text_.braces_on_own_line ? line : " ", "{", new_line(body),
                                        lines, line, "}"));
  }

  // The lvalue that an assignment, increment or decrement changes, if that is all that it does.
  const Expr* target_of(const Expr* expression) const {
    const auto* binary = dyn_cast<BinaryOperator>(expression);
    const auto* unary = dyn_cast<UnaryOperator>(expression);
    if (binary && binary->isAssignmentOp() && code_.is_pure(binary->getLHS()) &&
        code_.is_pure(binary->getRHS()))
      return binary->getLHS();
    if (unary && unary->isIncrementDecrementOp() && code_.is_pure(unary->getSubExpr()))
      return unary->getSubExpr();
    return nullptr;
  }

  // Whether the first lane's run of it does for all.
  bool is_shared(const Expr* expression) {
    if (const auto* list = dyn_cast<BinaryOperator>(expression); list && list->isCommaOp())
      return is_shared(list->getLHS()) && is_shared(list->getRHS());
    const Expr* target = target_of(expression);
    if (!target) return code_.is_pure(expression) && lanes_.shape_of(expression).is_uniform();
    const std::set<const VarDecl*> changed = code_.changed_in(expression);
    if (pointer_behind(target) || changed.size() != 1) return false;
    lanes_.note(*changed.begin(), lanes_.shape_after(expression));
    return !lanes_.is_varying(*changed.begin());
  }

  std::optional<std::string> at_once(const Expr* expression) {
    if (is_shared(expression)) return lanes_.text_of(expression, {0});
    for (const VarDecl* variable : code_.changed_in(expression))
      lanes_.note(variable, Shape::varying());
    return target_of(expression) ? lanes_.vector_statement(expression) : std::nullopt;
  }

  // Expression statements, for each lane in turn.
  std::string in_turn(const Statements& all) const {
    Edits edits;
    for (const Stmt* statement : all) lanes_.add_edits(statement, {}, edits);
    return unrolled(edits.applied(text_.all, span_of(all)), all.size() == 1, all[0]);
  }

  void note_declared(const DeclStmt* declaration) {
    for (const Decl* one : declaration->decls())
      if (const auto* variable = dyn_cast<VarDecl>(one)) {
        const Expr* value = variable->getInit();
        if (value && !code_.is_pure(value)) {
          for (const VarDecl* other : code_.changed_in(value)) lanes_.note(other, Shape::varying());
          lanes_.note(variable, Shape::varying());
        } else if (value || code_.about(variable).escapes) {
          lanes_.note(variable, value ? lanes_.shape_of(value) : Shape());
        }
      }
  }

  bool declares_varying(const DeclStmt* declaration) const {
    return llvm::any_of(declaration->decls(), [&](const Decl* it) {
      return isa<VarDecl>(it) && lanes_.is_varying(cast<VarDecl>(it));
    });
  }

  std::string in_first_lane(const Stmt* statement) const {
    Edits edits;
    lanes_.add_edits(statement, {0}, edits);
    return edits.applied(text_.all, text_.statement(statement));
  }

  std::string declared(const DeclStmt* declaration) {
    note_declared(declaration);
    if (!declares_varying(declaration)) return in_first_lane(declaration);
    std::vector<std::string> lines;
    for (const Decl* one : declaration->decls()) {
      const auto* variable = dyn_cast<VarDecl>(one);
      if (!variable || variable->hasAttrs() || !variable->hasLocalStorage())
        throw Refusal(
            cat("the declaration at line ", text_.line_of(declaration), " is too unusual"));
      lines.push_back(declared(variable, declaration));
    }
    return joined(lines, new_line(declaration));
  }

  std::string declared(const VarDecl* variable, const DeclStmt* at) {
    const std::string name = variable->getNameAsString();
    const Expr* value = variable->getInit();
    std::string bounds;
    for (auto place =
             variable->getTypeSourceInfo()->getTypeLoc().getUnqualifiedLoc().getAs<ArrayTypeLoc>();
         place; place = place.getElementLoc().getUnqualifiedLoc().getAs<ArrayTypeLoc>())
      bounds += text_.of(text_.span(place.getBracketsRange()));
    if (variable->getType()->isArrayType() && (bounds.empty() || bounds.starts_with("[]")))
      throw Refusal(cat("the size of `", name, "` is not written in its declaration"));
    const std::string type = text_.type_name(*variable);
    if (!lanes_.is_varying(variable))
      return cat(type, " ", name, bounds, value ? " = " + lanes_.text_of(value, {0}) : "", ";");
    std::string head = cat(type, " ", name, "[", lanes_.width, "]", bounds);
    if (lanes_.is_vector(variable)) {
      head = cat(lanes_.vector_type(variable->getType()), " ", name);
      if (const auto all =
              value && code_.is_pure(value) ? lanes_.vector_value(value) : std::nullopt)
        return cat(head, " = ", *all, ";");
    }
    if (!value) return head + ";";
    const auto* list = dyn_cast<InitListExpr>(value->IgnoreImpCasts());
    if (list && llvm::all_of(list->inits(), [&](const Expr* it) {
          llvm::APFloat number(0.0);
          return code_.constant(it) == 0 ||
                 (it->getType()->isFloatingType() && it->EvaluateAsFloat(number, code_.ast) &&
                  number.isPosZero());
        }))
      return head + " = {0};";
    if (list || !bounds.empty()) throw Refusal(cat("`", name, "` has a list of initial values"));
    const std::string assignment =
        cat(lanes_.text_of(variable, {}), " = ", lanes_.text_of(value, {}), ";");
    return cat(head, ";", new_line(at), StringRef(unrolled(assignment, true, at)).ltrim().str());
  }

  std::string in_block(const CompoundStmt* block, Place place) {
    const Statements all = statements_in(block);
    Edits edits;
    for (auto next = all.begin(); next != all.end();) {
      Statements taken{*next++};
      const auto takes_turns = [&](const Stmt* it) {
        return isa<Expr>(it) && !at_once(cast<Expr>(it));
      };
      std::string text;
      if (takes_turns(taken[0])) {
        while (next != all.end() && takes_turns(*next)) taken.push_back(*next++);
        text = in_turn(taken);
      } else if (const auto guard =
                     place == Place::last ? guarded({next - 1, all.end()}) : std::nullopt) {
        text = *guard;
      } else {
        try {
          text = together(taken[0], next == all.end() ? place : Place::inner);
        } catch (const LanesPart&) {
          if (place != Place::last) throw;
          taken.insert(taken.end(), std::exchange(next, all.end()), all.end());
          text = apart(taken, place);
        }
      }
      edits.replace(span_of(taken), text);
    }
    return edits.applied(text_.all, text_.statement(block));
  }

  // A test that every lane has that outcome. It may need statements before it.
  std::optional<std::string> all_agree(const IfStmt* branch, bool wanted, bool is_worth_a_loop,
                                       std::string& before) {
    const Expr* condition = branch->getCond();
    if (!code_.is_pure(condition)) return std::nullopt;
    if (auto test = lanes_.in_all_lanes(condition, wanted); test || !is_worth_a_loop) return test;
    std::string& flag = flags_[branch];
    if (flag.empty()) flag = lanes_.work.new_name("together");
    const std::string line = new_line(branch);
    before = cat("bool ", flag, " = true;", line, lane_header(), line, text_.level, flag, " = ",
                 flag, " && ", wanted ? "(" : "!(", lanes_.text_of(condition, {}), ");", line);
    return flag;
  }

  // `if (outside) return;` and the rest of the kernel. The lanes stay together if none returns.
  std::optional<std::string> guarded(const Statements& rest) {
    const auto* branch = dyn_cast<IfStmt>(rest[0]);
    if (!branch || branch->getElse() || branch->getBeginLoc().isMacroID() || rest.size() == 1 ||
        is_uniform(branch->getCond()))
      return std::nullopt;
    const Statements leaving = statements_in(branch->getThen());
    if (leaving.empty() || !isa<ReturnStmt>(leaving.back())) return std::nullopt;
    std::string before;
    const auto test = all_agree(branch, false, true, before);
    if (!test) return std::nullopt;
    // One term that is already negated is just turned round.
    const bool is_negation = test->starts_with("!(") && test->find("&&") == std::string::npos;
    return cat(before, "if ", is_negation ? test->substr(1) : cat("(!(", *test, "))"),
               braced(cat(apart(rest, Place::last), new_line(branch), "return;"), branch));
  }

  bool is_uniform(const Expr* condition) const {
    return !condition || (code_.is_pure(condition) && lanes_.shape_of(condition).is_uniform());
  }

  std::string branched(const IfStmt* branch, Place place) {
    const Stmt *yes = branch->getThen(), *no = branch->getElse();
    Edits edits;
    if (is_uniform(branch->getCond())) {
      lanes_.add_edits(branch->getCond(), {0}, edits);
      for (const Stmt* side : {yes, no})
        if (side) replace_body(side, place, edits);
      return edits.applied(text_.all, text_.statement(branch));
    }
    // The side with more code is taken to be the usual one.
    const bool wanted = all_of_type<Stmt>(yes).size() >= all_of_type<Stmt>(no).size();
    const Stmt* usual = wanted ? yes : no;
    std::string separately = apart({branch}, place);
    std::string before;
    const auto test = all_agree(branch, wanted, has_loop(usual), before);
    if (!test) return separately;
    const std::string line = new_line(branch);
    std::string body = together(usual, place);
    if (!isa<CompoundStmt>(usual) || usual->getBeginLoc().isMacroID()) {
      // Its lines are already one level in, unless it followed the test.
      body = StringRef(body).ltrim().str();
      body = new_line(usual) == line ? braced(body, branch)
                                     : cat(text_.braces_on_own_line ? line : " ", "{",
                                           new_line(usual), body, line, "}");
    } else {
      body = (text_.starts_line(text_.statement(usual).begin) ? new_line(usual) : " ") + body;
    }
    return cat(before, "if (", *test, ")", body, text_.braces_on_own_line ? line : " ", "else",
               braced(separately, branch));
  }

  // `whole` has the pragma too. None if the lanes may leave the loop at unrelated times.
  std::optional<std::string> looped(const Stmt* loop, const Stmt* whole) {
    const auto* counted = dyn_cast<ForStmt>(loop);
    const Expr* condition = counted                ? counted->getCond()
                            : isa<WhileStmt>(loop) ? cast<WhileStmt>(loop)->getCond()
                                                   : cast<DoStmt>(loop)->getCond();
    Edits edits;
    for (const Stmt* part :
         counted ? Statements{counted->getInit(), counted->getInc()} : Statements()) {
      if (const auto* declaration = dyn_cast_or_null<DeclStmt>(part)) {
        note_declared(declaration);
        if (declares_varying(declaration)) return std::nullopt;
      } else if (part && !is_shared(cast<Expr>(part))) {
        return std::nullopt;
      }
      lanes_.add_edits(part, {0}, edits);
    }
    if (!is_uniform(condition)) return counted && loop == whole ? staggered(counted) : std::nullopt;
    lanes_.add_edits(condition, {0}, edits);
    replace_body(body_of(loop), Place::inner, edits);
    return edits.applied(text_.all, text_.statement(whole));
  }

  // A loop such as `for (j = id; j < n; j++)`. The lanes stay together until one would leave, and
  // then each does what it has left.
  std::optional<std::string> staggered(const ForStmt* loop) {
    const Stmt* body = loop->getBody();
    const std::set<const VarDecl*> counters = code_.changed_in(loop->getInc());
    if (counters.size() != 1 || !loop->getInit() || breaks_out(body) || returns(body) ||
        !code_.is_pure(loop->getCond()))
      return std::nullopt;
    const VarDecl* counter = *counters.begin();
    const auto test = lanes_.in_all_lanes(loop->getCond(), true);
    if (!test || is_read_after(code_, loop, counter)) return std::nullopt;
    std::string& name = flags_[loop];
    if (name.empty()) name = lanes_.work.new_name(counter->getNameAsString() + "_left");
    Lanes::Lane lane = own_lane({body}, counter);
    lane.own[counter] = name;
    for (const auto& [variable, own] : lane.own)
      if (variable != counter &&
          (mentions(loop->getCond(), variable) || mentions(loop->getInc(), variable)))
        return std::nullopt;
    const std::string line = new_line(loop);
    const Span after_head{text_.span(loop->getRParenLoc()).end, text_.statement(body).end};
    Edits edits, shared;
    lanes_.add_edits(body, lane, edits);
    replace_body(body, Place::inner, shared);
    const std::string rest =
        cat("for (", text_.type_name(*counter), " ", name, " = ", lanes_.text_of(counter, {}), "; ",
            lanes_.text_of(loop->getCond(), lane), "; ", lanes_.text_of(loop->getInc(), lane), ")",
            edits.applied(text_.all, after_head));
    const bool declares = isa<DeclStmt>(loop->getInit());
    const std::string start = in_first_lane(loop->getInit());
    const std::string both =
        cat(declares ? start + line + "for (;" : "for (" + start, " ", *test, "; ",
            lanes_.text_of(loop->getInc(), {0}), ")", shared.applied(text_.all, after_head), line,
            lane_header(), braced(rest, loop));
    return declares ? StringRef(braced(both, loop)).ltrim().str() : both;
  }

  // For statements that each lane runs by itself. What they change needs a copy for each lane,
  // unless its value neither comes from before them nor is read after them.
  Lanes::Lane own_lane(const Statements& all, const VarDecl* except = nullptr) {
    Lanes::Lane lane;
    for (const Stmt* statement : all)
      for (const DeclRefExpr* reference : all_of_type<DeclRefExpr>(statement)) {
        const VarDecl* variable = variable_in(reference);
        if (!variable || variable == except || code_.about(variable).references.empty()) continue;
        const bool is_local =
            llvm::any_of(all, [&](const Stmt* it) { return code_.is_declared_in(variable, it); });
        if (!is_local && code_.access_to(reference).kind < Access::Kind::write) continue;
        if (!is_local && (is_read_by(all, variable) || is_read_after(code_, all.back(), variable)))
          lanes_.note(variable, Shape::varying());
        else if (is_local || !lanes_.is_varying(variable))
          lane.own[variable] = variable->getNameAsString();
      }
    return lane;
  }

  std::string apart(const Statements& all, Place place) {
    Edits edits;
    for (const Stmt* statement : all) {
      if (breaks_out(statement) || (returns(statement) && place != Place::last)) throw LanesPart();
      for (const ReturnStmt* exit : all_of_type<ReturnStmt>(statement)) {
        for (const Stmt* node = exit; node != statement;)
          if (is_loop(node = code_.direct_parent(node))) throw LanesPart();
        edits.replace(text_.span(exit->getSourceRange()), "continue");
      }
    }
    const Lanes::Lane lane = own_lane(all);
    for (const Stmt* statement : all) lanes_.add_edits(statement, lane, edits);
    const std::string lines = edits.applied(text_.all, span_of(all));
    // In a loop it runs often, and unrolled it keeps the lanes' variables in registers.
    bool is_hot = false;
    for (const Stmt* node = all[0]; (node = code_.direct_parent(node));) is_hot |= is_loop(node);
    return is_hot && llvm::none_of(all, has_loop) ? unrolled(lines, false, all[0])
                                                  : lane_header() + braced(lines, all[0]);
  }

  Lanes& lanes_;
  const Code& code_;
  const SourceText& text_;
  std::map<const Stmt*, std::string> flags_;  // names that were made for a statement
};

}  // namespace

void merge_work_items(Work& work, const RewriteStep& step, LaneStyle style) {
  const Code& code = work.code;
  if (code.function.hasAttr<ReqdWorkGroupSizeAttr>()) throw Refusal("it requires one local size");
  if (!all_of_type<LabelStmt>(code.body).empty() || !all_of_type<StmtExpr>(code.body).empty())
    throw Refusal("it has a label or a statement expression");
  work.refuse_conditionals(code.body);
  Lanes lanes(work, step, style);
  LaneWalk walk(lanes);
  std::string body;
  do {
    lanes.has_changed = lanes.has_vector_work = false;
    body = walk.together(code.body, Place::last);
  } while (lanes.has_changed);
  if (style == LaneStyle::vectors && !lanes.has_vector_work) throw Refusal("");
  work.edits.replace(code.text.statement(code.body), body);

  const uint32_t d = step.dimension;
  const uint64_t merged = work.result.change.divisor[d] *= step.factor;
  work.require_no_offset(d);
  work.require_ids_to_fit(d, lanes.widest_stride);
  std::erase_if(work.result.conditions, [&](const Condition& it) {
    return it.kind == Condition::Kind::global_multiple && it.of[0] == d;
  });
  if (!work.result.change.guarded[d]) work.require_multiple(d, merged);
}

std::vector<uint32_t> fitting_factors(const Work& work, uint32_t dimension,
                                      std::vector<uint32_t> factors) {
  std::erase_if(factors, [&](uint32_t factor) { return factor > work.range().global[dimension]; });
  return factors;
}

}  // namespace clwhy::kernel::rewrite
