// OpenCL leaves the order of work-items open, so a kernel without races cannot tell when a rewrite
// changes it. Many kernels do have races, and get by on one device. So each access to a buffer that
// is written must have an address that follows from the launch's sizes and arguments alone, and no
// two may be a whole number of work-items apart. What remains does not depend on the data, and
// `tune` has `check` look for it in the recorded launch.
#include <cmath>
#include "kernel/helper/rewrite/polynomial.hpp"
#include "kernel/helper/rewrite/rewrite.hpp"

namespace clwhy::kernel::rewrite {

using namespace clang;

namespace {

struct Reach {
  const Expr* place;                // an lvalue, or a call such as vstore4
  std::vector<const Expr*> inputs;  // of its address
  Polynomial address;               // from the start of the buffer
  bool writes = false, writes_constant = false;
};

class IndependenceProof {
 public:
  explicit IndependenceProof(Work& work) : work_(work), code_(work.code) {}

  void run() {
    refuse_cooperation();
    for (const ParmVarDecl* parameter : code_.function.parameters())
      if (const Parameter& facts = work_.facts_of(parameter); facts.may_change()) {
        if (facts.kind == Parameter::Kind::buffer)
          examine(parameter);
        else if (parameter->getType()->isImageType())
          examine_image(parameter);
      }
  }

 private:
  void refuse_cooperation() const {
    if (code_.facts.may_cooperate()) throw Refusal("its work-items share local memory or barriers");
    if (code_.facts.sees_groups()) throw Refusal("it depends on its work-group");
    if (code_.facts.may_use(Kernel::prints)) throw Refusal("it prints");
    if (code_.hides_pointers) throw Refusal("it keeps pointers where they cannot be followed");
    for (const CallExpr* call : all_of_type<CallExpr>(code_.body)) {
      if (is_atomic(call) && !code_.is_statement(call))
        throw Refusal("it uses the result of an atomic operation");
      if (!is_atomic(call) && code_.effects_of(call).synchronizes)
        throw Refusal(
            cat("the call at line ", code_.text.line_of(call), " may synchronize work-items"));
      const std::string name = built_in_name(call);
      if (code_.effects_of(call->getDirectCallee()->getBody()).asks_position)
        throw Refusal("a function that it calls asks which work-item it is");
      if (name.starts_with("get_global_") && code_.dimension_of(call, name).value_or(3) > 2)
        throw Refusal(cat("it calls ", name, " without a constant dimension"));
    }
    if (!all_of_type<AsmStmt>(code_.body).empty() || !all_of_type<AtomicExpr>(code_.body).empty())
      throw Refusal("it has assembly or a compiler's own atomics");
    for (const Expr* part : all_of_type<Expr>(code_.body))
      if (part->getType().isVolatileQualified() &&
          code_.access_to(part).kind != Access::Kind::address)
        throw Refusal("it uses volatile memory");
  }

  // The buffer, and those that are the same memory in every recorded launch.
  std::set<const VarDecl*> names_of(const ParmVarDecl* buffer) {
    const Condition separate = work_.separation_of(buffer);
    std::set<const VarDecl*> names{buffer};
    if (work_.always_holds(separate)) return work_.require_separate(buffer), names;
    for (const uint32_t index : llvm::drop_begin(separate.of)) {
      const ParmVarDecl* other = code_.function.getParamDecl(index);
      const std::string both = listed({buffer->getNameAsString(), other->getNameAsString()}, "and");
      const std::vector<uint32_t> pair{separate.of[0], index};
      const Condition same{Condition::Kind::same_memory, pair, 0, both + " are one buffer"};
      const bool is_same = work_.always_holds(same) && other->getType()->isPointerType() &&
                           code_.ast.hasSameUnqualifiedType(buffer->getType()->getPointeeType(),
                                                            other->getType()->getPointeeType());
      work_.require(
          is_same ? same : Condition{Condition::Kind::separate, pair, 0, both + " do not overlap"});
      if (is_same) names.insert(other);
    }
    return names;
  }

  bool points_into(const Expr* pointer, const std::set<const VarDecl*>& names) const {
    return pointer->getType()->isPointerType() &&
           llvm::any_of(code_.targets_of(pointer),
                        [&](const VarDecl* target) { return names.contains(target); });
  }

  Polynomial from_start(Polynomial address, const std::set<const VarDecl*>& names) const {
    for (const VarDecl* name : names)
      if (const auto& references = code_.about(name).references; !references.empty()) {
        const Polynomial start = polynomial_of(code_, references[0], Variables::keep);
        address = address - start * address.factor_of(start);
      }
    return address;
  }

  // Integer atomics of one kind give the same result in any order.
  static std::string commuting_kind(const CallExpr* call) {
    const std::string name = built_in_name(call), kind = name.substr(name.find('_') + 1);
    if (!call->getType()->isIntegerType()) return "";
    if (kind == "add" || kind == "sub" || kind == "inc" || kind == "dec") return "add";
    return kind == "min" || kind == "max" || kind == "and" || kind == "or" || kind == "xor" ? kind
                                                                                            : "";
  }

  void examine(const ParmVarDecl* buffer) {
    const std::set<const VarDecl*> names = names_of(buffer);
    std::vector<Reach> reaches;
    std::set<std::string> atomics;
    for (const Expr* lvalue : code_.memory_accesses(code_.body)) {
      const Access access = code_.access_to(lvalue);
      if (!points_into(pointer_behind(lvalue), names) || access.kind == Access::Kind::address ||
          access.kind == Access::Kind::none)
        continue;
      Reach& reach = reaches.emplace_back(
          Reach{access.whole, {}, address_of(code_, lvalue, Variables::replace), access.changes()});
      add_inputs(access.whole, reach.inputs);
      reach.writes_constant =
          access.kind == Access::Kind::write &&
          cast<BinaryOperator>(access.operation)->getRHS()->isEvaluatable(code_.ast);
    }
    for (const CallExpr* call : all_of_type<CallExpr>(code_.body)) {
      if (llvm::none_of(call->arguments(), [&](const Expr* it) { return points_into(it, names); }))
        continue;
      const std::string name = built_in_name(call);
      if (is_atomic(call))
        atomics.insert(commuting_kind(call));
      else if (name.starts_with("vload") || name.starts_with("vstore"))
        reaches.push_back(vector_reach(call, name));
      else
        throw Refusal(
            cat("it hands `", buffer->getNameAsString(), "`, which it writes, to a function"));
    }
    if (!atomics.empty() && (atomics.size() > 1 || atomics.contains("") || !reaches.empty()))
      throw Refusal(
          cat("the order of its atomics on `", buffer->getNameAsString(), "` may matter"));
    for (Reach& reach : reaches) reach.address = from_start(reach.address, names);
    compare(reaches);
  }

  void examine_image(const ParmVarDecl* image) {
    work_.require_separate(image);
    for (const DeclRefExpr* reference : code_.about(image).references) {
      const auto* call = dyn_cast<CallExpr>(code_.parent(reference));
      const std::string name = call ? built_in_name(call) : "";
      if (name.starts_with("get_image_")) continue;
      if (!name.starts_with("write_image"))
        throw Refusal(
            cat("it reads or hands on `", image->getNameAsString(), "`, which it writes"));
      compare({{call, {call->getArg(1)}, Polynomial(), true}});
    }
  }

  Reach vector_reach(const CallExpr* call, StringRef name) const {
    const Expr* pointer = call->getArg(call->getNumArgs() - 1);
    const Expr* offset = call->getArg(call->getNumArgs() - 2);
    int64_t width = 1;
    name.drop_until(isDigit).consumeInteger(10, width);
    return {call,
            {pointer, offset},
            polynomial_of(code_, pointer, Variables::replace) +
                polynomial_of(code_, offset, Variables::replace) * Polynomial(width),
            name.startswith("vstore")};
  }

  // The pointer and the subscripts of an lvalue.
  static void add_inputs(const Expr* lvalue, std::vector<const Expr*>& inputs) {
    for (const Stmt* child : lvalue->children()) {
      const auto* part = cast<Expr>(child);
      if (part->isGLValue() || part->IgnoreParenImpCasts()->getType()->isArrayType())
        add_inputs(part, inputs);
      else
        inputs.push_back(part);
    }
  }

  bool loads_data(const Expr* part) const {
    if (const auto* call = dyn_cast<CallExpr>(part))
      return !built_in_name(call).starts_with("get_") &&
             llvm::any_of(call->arguments(), [](const Expr* it) {
               return it->getType()->isPointerType() || it->getType()->isImageType();
             });
    if (isa<DeclRefExpr>(part)) return code_.about(variable_in(part)).escapes;
    return pointer_behind(part) && code_.access_to(part).kind != Access::Kind::address;
  }

  // Also by way of a branch or a loop that decides which value a variable gets.
  bool follows_data(const Expr* input) const {
    return code_.depends_on(input, [&](const Expr* part) {
      if (loads_data(part)) return true;
      const VarDecl* variable = variable_in(part);
      if (!variable || code_.only_value(variable)) return false;
      for (const Stmt* node : code_.about(variable).changes)
        for (; node && !(code_.is_declared_in(variable, node) && isa<CompoundStmt>(node));
             node = code_.direct_parent(node))
          if (is_steered_by_data(node)) return true;
      return false;
    });
  }

  bool is_steered_by_data(const Stmt* node) const {
    if (!is_loop(node) && !isa<IfStmt, SwitchStmt>(node)) return false;
    return llvm::any_of(node->children(), [&](const Stmt* child) {
      const auto* test = dyn_cast_or_null<Expr>(child);
      return test && !code_.is_statement(test) &&
             code_.depends_on(test, [&](const Expr* it) { return loads_data(it); });
    });
  }

  // The values that start a variable afresh, of those that may reach this use of it.
  std::vector<const Expr*> starts_of(const VarDecl* variable, const Expr* use) const {
    std::vector<const Expr*> starts;
    if (variable->hasInit()) starts.push_back(variable->getInit());
    for (const Expr* change : code_.about(variable).changes) {
      const auto* assignment = dyn_cast<BinaryOperator>(change);
      if (!assignment || assignment->getOpcode() != BO_Assign ||
          !variable_in(assignment->getLHS()) || mentions(assignment->getRHS(), variable))
        continue;
      // One counter may serve many loops.
      const auto* loop = dyn_cast<ForStmt>(code_.direct_parent(assignment));
      if (loop && loop->getInit() == assignment && code_.is_within(use, loop->getBody()))
        return {assignment->getRHS()};
      starts.push_back(assignment->getRHS());
    }
    return starts;
  }

  // Whether the work-item's id has a part in it, whichever value its variables were last given.
  bool follows_id(const Expr* input, uint32_t dimension, std::set<const VarDecl*> seen = {}) const {
    for (const Expr* part : all_of_type<Expr>(input)) {
      if (code_.dimension_of(part, "get_global_id") == dimension) return true;
      const VarDecl* variable = isa<DeclRefExpr>(part) ? variable_in(part) : nullptr;
      if (!variable || !seen.insert(variable).second) continue;
      const auto follows = [&](const Expr* it) { return follows_id(it, dimension, seen); };
      const std::vector<const Expr*> starts = starts_of(variable, part);
      const std::vector<const Expr*>& changes = code_.about(variable).changes;
      // With no other start, as in `at = row; at += id`, any change will do.
      const bool has_one_start = starts_of(variable, nullptr).size() <= 1;
      if ((!starts.empty() && llvm::all_of(starts, follows)) ||
          (has_one_start && llvm::any_of(changes, follows)))
        return true;
    }
    return false;
  }

  bool has_branch_on_data() const {
    return llvm::any_of(all_of_type<Stmt>(code_.body),
                        [&](const Stmt* it) { return is_steered_by_data(it); });
  }

  void compare(const std::vector<Reach>& reaches) const {
    const auto quoted = [&](const Reach& reach) {
      return code_.text.find(reach.place->getSourceRange())
                 ? cat("`", code_.text.quoted(reach.place), "`")
                 : cat("line ", code_.text.line_of(reach.place));
    };
    for (const Reach& reach : reaches)
      if (llvm::any_of(reach.inputs, [&](const Expr* it) { return follows_data(it); }))
        throw Refusal(cat("the data decides whether work-items meet at ", quoted(reach)));
    const bool data_steers = has_branch_on_data();
    for (const Reach& store : reaches)
      for (uint32_t d = 0; store.writes && d < work_.range().dimensions; d++) {
        const Condition flat{
            Condition::Kind::global_is, {d}, 1, cat("dimension ", d, " has one work-item")};
        if (work_.always_holds(flat)) {
          work_.require(flat);
          continue;
        }
        if (llvm::none_of(store.inputs, [&](const Expr* it) { return follows_id(it, d); }) &&
            !(store.writes_constant && reaches.size() == 1))
          throw Refusal(cat("several work-items may write ", quoted(store)));
        const Polynomial stride = store.address.factor_of(Polynomial::of_call("get_global_id", d));
        // `check` sees only the paths that the recorded data takes.
        if (data_steers && store.place->isGLValue() &&
            !(store.writes_constant && reaches.size() == 1) &&
            (stride == Polynomial() || llvm::any_of(reaches, [&](const Reach& it) {
               return it.address.factor_of(Polynomial::of_call("get_global_id", d)) != stride;
             })))
          throw Refusal(cat("the data may decide whether work-items meet at ", quoted(store)));
        for (const Reach& other : reaches)
          if (const int64_t apart = (other.address - store.address).multiple_of(stride).value_or(0);
              apart && static_cast<uint64_t>(std::abs(apart)) < work_.range().global[d])
            throw Refusal(cat("one work-item's ", quoted(store), " is another's ", quoted(other)));
      }
  }

  Work& work_;
  const Code& code_;
};

}  // namespace

void require_independent_work_items(Work& work) { IndependenceProof(work).run(); }

}  // namespace clwhy::kernel::rewrite
