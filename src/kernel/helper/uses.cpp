// Finds what a kernel does with its parameters, by following pointers along clang's control-flow
// graph, and into each function that it calls.
//
// A place is a parameter's memory or a variable. The state at a point holds, for each place, the
// places that pointers stored in it may lead to. Integers are followed too, since they may hold
// addresses.

#include <clang/AST/Attr.h>
#include <clang/AST/Expr.h>
#include <clang/AST/ExprCXX.h>
#include <clang/AST/Stmt.h>
#include <clang/Analysis/CFG.h>
#include <clang/Basic/SourceManager.h>

#include <algorithm>
#include <memory>
#include <set>

#include "kernel/helper/built_ins.hpp"
#include "kernel/helper/frontend.hpp"
#include "kernel/helper/units.hpp"

namespace clwhy::kernel {
namespace {

using Place = int;  // the kernel's parameters come first
constexpr Place elsewhere = -1;

struct Target {
  Place place;
  const clang::FieldDecl* field = nullptr;  // the member of a struct that holds the pointer
  auto operator<=>(const Target&) const = default;
};
using Targets = std::set<Target>;

bool add_all(Targets& to, const Targets& more) {
  const size_t before = to.size();
  to.insert(more.begin(), more.end());
  return to.size() != before;
}

Targets joined(Targets some, const Targets& more) {
  add_all(some, more);
  return some;
}

struct FlowState {
  std::map<Place, Targets> held;
  std::set<Use*> done;      // on every path to here
  std::set<Place> written;  // parameters, on some path to here

  // Adds the paths that lead to `other`. Returns whether that changed anything.
  bool join(const FlowState& other) {
    bool changed = std::erase_if(done, [&](Use* use) { return !other.done.contains(use); });
    for (const auto& [place, targets] : other.held) changed |= add_all(held[place], targets);
    for (const Place place : other.written) changed |= written.insert(place).second;
    return changed;
  }
};

// A function's blocks in the order of its source, with the statements that matter.
struct FlowGraph {
  struct Block {
    std::vector<const clang::Stmt*> statements;
    std::vector<size_t> successors;
    bool is_exit = false;
  };
  std::unique_ptr<clang::CFG> graph;  // owns some of the statements
  std::vector<Block> blocks;
  size_t entry = 0;
  bool can_be_followed = true;
};

bool has_effect(const clang::Stmt* statement) {
  using namespace clang;
  if (const auto* cast = dyn_cast<CastExpr>(statement))
    return cast->getCastKind() == CK_LValueToRValue;
  if (const auto* binary = dyn_cast<BinaryOperator>(statement)) return binary->isAssignmentOp();
  if (const auto* unary = dyn_cast<UnaryOperator>(statement))
    return unary->isIncrementDecrementOp();
  return isa<DeclStmt, CallExpr, ReturnStmt, AsTypeExpr, ConvertVectorExpr, CompoundLiteralExpr,
             GCCAsmStmt>(statement);
}

// Blocks for enqueue_kernel, clang's own atomics, and C++'s references, objects and lambdas.
bool is_beyond_us(const clang::Stmt* statement) {
  using namespace clang;
  if (const auto* name = dyn_cast<DeclRefExpr>(statement)) {
    const auto* function = dyn_cast<FunctionDecl>(name->getDecl());
    const auto is_reference = [](const ValueDecl* one) {
      return one->getType()->isReferenceType();
    };
    return is_reference(name->getDecl()) ||
           (function && llvm::any_of(function->parameters(), is_reference));
  }
  return isa<BlockExpr, AtomicExpr, RecoveryExpr, LambdaExpr, CXXConstructExpr, CXXMemberCallExpr,
             CXXOperatorCallExpr, CXXDefaultArgExpr, MaterializeTemporaryExpr>(statement);
}

FlowGraph flow_graph_of(const clang::FunctionDecl& function) {
  clang::CFG::BuildOptions options;
  options.setAllAlwaysAdd();
  FlowGraph flow{
      clang::CFG::buildCFG(&function, function.getBody(), &function.getASTContext(), options)};
  flow.can_be_followed = flow.graph != nullptr;
  if (!flow.graph) return flow;
  // Clang numbers them from the end.
  flow.blocks.resize(flow.graph->getNumBlockIDs());
  const auto index_of = [&](const clang::CFGBlock& block) {
    return flow.blocks.size() - 1 - block.getBlockID();
  };
  flow.entry = index_of(flow.graph->getEntry());
  for (const clang::CFGBlock* block : *flow.graph) {
    FlowGraph::Block& own = flow.blocks[index_of(*block)];
    own.is_exit = block == &flow.graph->getExit();
    for (const clang::CFGBlock* next : block->succs())
      if (next) own.successors.push_back(index_of(*next));  // null where a constant rules it out
    for (const clang::CFGElement& element : *block)
      if (const auto one = element.getAs<clang::CFGStmt>()) {
        if (is_beyond_us(one->getStmt())) flow.can_be_followed = false;
        if (has_effect(one->getStmt())) own.statements.push_back(one->getStmt());
      }
  }
  return flow;
}

bool contains_pointer(clang::QualType type) {
  const clang::Type* element = type->getBaseElementTypeUnsafe();
  const clang::RecordDecl* record = element->getAsRecordDecl();
  return element->isPointerType() ||
         (record && llvm::any_of(record->fields(), [](const clang::FieldDecl* field) {
            return contains_pointer(field->getType());
          }));
}

// The struct's member that `expression` is, or is an element of; or null.
const clang::FieldDecl* member_of(const clang::Expr* expression) {
  expression = expression->IgnoreParenImpCasts();
  if (const auto* element = llvm::dyn_cast<clang::ArraySubscriptExpr>(expression))
    return element->getBase()->IgnoreParenImpCasts()->getType()->isArrayType()
               ? member_of(element->getBase())
               : nullptr;
  const auto* member = llvm::dyn_cast<clang::MemberExpr>(expression);
  return member ? llvm::dyn_cast<clang::FieldDecl>(member->getMemberDecl()) : nullptr;
}

// As they are held by `field`. Those of a whole struct stay with their own members.
Targets in_member(const Targets& targets, const clang::FieldDecl* field) {
  Targets held;
  for (const Target& target : targets)
    held.insert({target.place, target.field ? target.field : field});
  return held;
}

// Those that `expression` gets from an object that holds `targets`. Only another member of the same
// struct is known to hold something else: a cast or a union may view it as any type.
Targets out_of_member(const Targets& targets, const clang::Expr* expression) {
  if (expression->getType()->isRecordType()) return targets;
  const clang::FieldDecl* field = member_of(expression);
  Targets taken;
  for (const Target& target : targets)
    if (!field || !target.field || target.field == field ||
        target.field->getParent() != field->getParent() || field->getParent()->isUnion())
      taken.insert({target.place});
  return taken;
}

class UseFinder {
 public:
  UseFinder(const Units& units, Kernel& kernel)
      : units_(units), kernel_(kernel), parameters_(kernel.parameters) {}

  std::vector<const clang::FunctionDecl*> find(const clang::FunctionDecl& function) {
    for (Use& use : kernel_.features) use.when = Use::When::never;
    std::vector<Targets> arguments;
    for (size_t i = 0; i < parameters_.size(); i++) {
      Parameter& parameter = parameters_[i];
      for (Use* use :
           {&parameter.reads, &parameter.writes, &parameter.atomics, &parameter.reads_first})
        use->when = Use::When::never;
      const clang::ParmVarDecl* declaration = function.getParamDecl(i);
      const bool by_value = parameter.kind == Parameter::Kind::value;
      places_.push_back({declaration->getType()});
      if (by_value) numbers_[declaration] = static_cast<Place>(i);
      arguments.push_back(by_value ? Targets() : Targets{{static_cast<Place>(i)}});
    }
    Frame outermost{&function};
    frames_.push_back(&outermost);
    for (const clang::ParmVarDecl* declaration : function.parameters())
      if (parameters_[declaration->getFunctionScopeIndex()].kind == Parameter::Kind::local)
        note(kernel_.features[Kernel::local_memory], declaration->getLocation());
    if (!enter(function, arguments)) lose_track(arguments, why_not_entered_);
    for (Use* use : state_.done) use->when = Use::When::every_path;
    std::vector<const clang::FunctionDecl*> functions;
    for (const auto& [called, graph] : graphs_) functions.push_back(called);
    return functions;
  }

 private:
  static constexpr size_t most_positions = 8;
  static constexpr int64_t most_steps = 2'000'000;

  struct PlaceFacts {
    clang::QualType type;
    const clang::VarDecl* variable = nullptr;
  };
  struct Frame {
    const clang::FunctionDecl* function;
    Targets returned;
  };
  // What a function does when no parameter of the kernel is within its reach.
  struct Summary {
    std::set<Use*> done;
    Targets returned;
  };

  const clang::FunctionDecl& current() const { return *frames_.back()->function; }
  bool is_parameter(Place place) const { return place >= 0 && place < std::ssize(parameters_); }

  Place place_of(const void* key, const PlaceFacts& facts) {
    const auto [found, added] = numbers_.try_emplace(key, static_cast<Place>(places_.size()));
    if (added) places_.push_back(facts);
    return found->second;
  }
  Place place_of(const clang::VarDecl& variable) {
    return place_of(variable.getCanonicalDecl(), {variable.getType(), &variable});
  }

  // Where the object that `expression` names may lie, or for a plain value what it may point at.
  Targets targets_of(const clang::Expr* expression) {
    using namespace clang;
    expression = expression->IgnoreParens();
    if (!expression->isGLValue() && expression->getType()->hasFloatingRepresentation()) return {};
    if (const auto* name = dyn_cast<DeclRefExpr>(expression)) {
      const auto* variable = dyn_cast<VarDecl>(name->getDecl());
      return variable ? Targets{{place_of(*variable)}} : Targets();
    }
    if (isa<CompoundLiteralExpr, StringLiteral, PredefinedExpr>(expression))
      return {{place_of(expression, {expression->getType()})}};
    if (isa<UnaryExprOrTypeTraitExpr>(expression)) return {};
    if (isa<CallExpr>(expression)) return results_[expression];
    if (const auto* cast = dyn_cast<CastExpr>(expression)) {
      Targets targets = cast->getCastKind() == CK_LValueToRValue ? value_of(cast->getSubExpr())
                                                                 : targets_of(cast->getSubExpr());
      if (targets.empty() && cast->getCastKind() == CK_IntegralToPointer)
        targets.insert({elsewhere});
      return targets;
    }
    if (const auto* element = dyn_cast<ArraySubscriptExpr>(expression))
      return targets_of(element->getBase());
    if (const auto* member = dyn_cast<MemberExpr>(expression))
      return member->isGLValue() ? targets_of(member->getBase())
                                 : out_of_member(targets_of(member->getBase()), member);
    if (const auto* lanes = dyn_cast<ExtVectorElementExpr>(expression))
      return targets_of(lanes->getBase());
    if (const auto* unary = dyn_cast<UnaryOperator>(expression)) {
      if (unary->getOpcode() == UO_LNot) return {};
      return unary->isIncrementDecrementOp() && !unary->isGLValue()
                 ? value_of(unary->getSubExpr())
                 : targets_of(unary->getSubExpr());
    }
    if (const auto* binary = dyn_cast<BinaryOperator>(expression))
      return targets_of_operation(*binary);
    if (const auto* choice = dyn_cast<AbstractConditionalOperator>(expression)) {
      if (bool is_true = false;
          choice->getCond()->getType()->isScalarType() &&
          choice->getCond()->EvaluateAsBooleanCondition(is_true, current().getASTContext()))
        return targets_of(is_true ? choice->getTrueExpr() : choice->getFalseExpr());
      return joined(targets_of(choice->getTrueExpr()), targets_of(choice->getFalseExpr()));
    }
    if (const auto* shared = dyn_cast<OpaqueValueExpr>(expression))
      return shared->getSourceExpr() ? targets_of(shared->getSourceExpr()) : Targets();
    if (const auto* block = dyn_cast<StmtExpr>(expression)) {
      const auto* last = dyn_cast_or_null<ValueStmt>(block->getSubStmt()->getStmtExprResult());
      return last && last->getExprStmt() ? value_of(last->getExprStmt()) : Targets();
    }
    return targets_of_parts(*expression);
  }

  Targets targets_of_operation(const clang::BinaryOperator& operation) {
    const clang::Expr *left = operation.getLHS(), *right = operation.getRHS();
    if (operation.isComparisonOp() || operation.isLogicalOp()) return {};
    if (operation.isCommaOp()) return targets_of(right);
    if (operation.isAssignmentOp())
      return operation.isGLValue() ? targets_of(left) : value_of(left);
    if (operation.getType()->isPointerType())
      return targets_of(left->getType()->isPointerType() ? left : right);
    return joined(targets_of(left), targets_of(right));
  }

  // Of an initialiser list, or of anything else that is made of its operands.
  Targets targets_of_parts(const clang::Expr& expression) {
    const clang::RecordDecl* record = expression.getType()->getAsRecordDecl();
    std::vector<const clang::FieldDecl*> fields;
    if (record && !record->isUnion() && llvm::isa<clang::InitListExpr>(expression))
      fields.assign(record->field_begin(), record->field_end());
    Targets targets;
    size_t index = 0;
    for (const clang::Stmt* child : expression.children()) {
      if (const auto* part = llvm::dyn_cast_or_null<clang::Expr>(child))
        add_all(targets,
                in_member(value_of(part), index < fields.size() ? fields[index] : nullptr));
      index++;
    }
    return targets;
  }

  Targets value_of(const clang::Expr* expression) {
    if (!expression->isGLValue()) return targets_of(expression);
    if (expression->getType()->hasFloatingRepresentation()) return {};
    Targets held;
    for (const Target& object : targets_of(expression)) {
      if (const auto found = state_.held.find(object.place); found != state_.held.end())
        add_all(held, found->second);
      const clang::VarDecl* variable =
          object.place == elsewhere ? nullptr : places_[object.place].variable;
      const bool from_outside = object.place == elsewhere || is_parameter(object.place) ||
                                (variable && is_program_variable(*variable));
      if (from_outside && contains_pointer(expression->getType())) held.insert({elsewhere});
    }
    return out_of_member(held, expression);
  }

  static bool is_program_variable(const clang::VarDecl& variable) {
    return variable.hasGlobalStorage() &&
           variable.getType().getAddressSpace() == clang::LangAS::opencl_global &&
           !variable.getType().isConstant(variable.getASTContext());
  }

  // All that pointers lead to from `targets`, and those themselves.
  std::set<Place> reach_of(const std::vector<Targets>& targets) const {
    std::set<Place> reached;
    std::vector<Target> next;
    for (const Targets& some : targets) next.insert(next.end(), some.begin(), some.end());
    for (const auto& [place, held] : state_.held)
      if (places_[place].variable && is_program_variable(*places_[place].variable))
        next.push_back({place});
    while (!next.empty()) {
      const Place place = next.back().place;
      next.pop_back();
      const auto held = state_.held.find(place);
      if (reached.insert(place).second && held != state_.held.end())
        next.insert(next.end(), held->second.begin(), held->second.end());
    }
    return reached;
  }

  void note(Use& use, clang::SourceLocation location, bool is_sure = true) {
    if (is_sure && use.when < Use::When::some_paths) use.where.clear();
    if (is_sure) state_.done.insert(&use);
    if (!is_sure && use.shown()) return;
    use.when = is_sure ? Use::When::some_paths : Use::When::aliased;
    if (use.where.size() == most_positions) return;
    const Position position = units_.position(current(), location);
    if (std::ranges::count(use.where, position) == 0) use.where.push_back(position);
  }

  void touch(const Targets& targets, Touch how, clang::SourceLocation location) {
    if (how == Touch::nothing) return;
    const bool is_sure = targets.size() == 1;
    for (const Target& target : targets) {
      if (target.place == elsewhere) {
        note(kernel_.features[Kernel::stored_pointers], location, is_sure);
      } else if (is_parameter(target.place)) {
        Parameter& parameter = parameters_[target.place];
        if (how != Touch::write && !state_.written.contains(target.place))
          note(parameter.reads_first, location, is_sure);
        if (how == Touch::read || how == Touch::read_and_write)
          note(parameter.reads, location, is_sure);
        if (how == Touch::read) continue;
        note(how == Touch::atomic ? parameter.atomics : parameter.writes, location, is_sure);
        state_.written.insert(target.place);
      } else if (const clang::VarDecl* variable = places_[target.place].variable;
                 variable && is_program_variable(*variable)) {
        note(kernel_.features[Kernel::program_variables], location, is_sure);
      }
    }
  }

  void touch_if_object(const clang::Expr* expression, Touch how) {
    if (expression->isGLValue()) touch(targets_of(expression), how, expression->getBeginLoc());
  }

  void replace(Place place, const Targets& value) {
    if (value.empty()) {
      state_.held.erase(place);
    } else {
      state_.held[place] = value;
    }
  }

  void store(const clang::Expr* object, const Targets& value) {
    const auto* name = llvm::dyn_cast<clang::DeclRefExpr>(object->IgnoreParens());
    const auto* variable = name ? llvm::dyn_cast<clang::VarDecl>(name->getDecl()) : nullptr;
    if (variable && variable->hasLocalStorage() &&
        variable->getType().getAddressSpace() != clang::LangAS::opencl_local)
      return replace(place_of(*variable), value);
    if (value.empty()) return;
    for (const Target& target : targets_of(object))
      if (target.place != elsewhere)
        add_all(state_.held[target.place], in_member(value, member_of(object)));
  }

  // Code that we cannot see has these pointers.
  void lose_track(const std::vector<Targets>& arguments, const std::string& why,
                  bool of_features = true) {
    const auto doubt = [&](Use& use) {
      if (use.when != Use::When::never) return;
      use.when = Use::When::unknown;
      if (kernel_.doubt.empty()) kernel_.doubt = why;
    };
    const std::set<Place> reached = reach_of(arguments);
    Targets all;
    for (const Place place : reached) all.insert({place});
    const bool is_outermost = frames_.size() == 1;
    for (Place place = 0; is_parameter(place); place++) {
      if (!is_outermost && !reached.contains(place)) continue;
      Parameter& parameter = parameters_[place];
      for (Use* use :
           {&parameter.reads, &parameter.writes, &parameter.atomics, &parameter.reads_first})
        doubt(*use);
      state_.written.insert(place);
    }
    for (const Place place : reached)
      if (place != elsewhere && !is_parameter(place) && contains_pointer(places_[place].type))
        add_all(state_.held[place], all);
    if (of_features) std::ranges::for_each(kernel_.features, doubt);
  }

  void run_statement(const clang::Stmt* statement) {
    using namespace clang;
    if (const auto* binary = dyn_cast<BinaryOperator>(statement)) {
      const Expr* object = binary->getLHS();
      touch_if_object(object,
                      binary->isCompoundAssignmentOp() ? Touch::read_and_write : Touch::write);
      if (!binary->isCompoundAssignmentOp()) {
        store(object, value_of(binary->getRHS()));
      } else if (!object->getType()->isPointerType()) {
        store(object, joined(value_of(object), value_of(binary->getRHS())));
      }
    } else if (const auto* unary = dyn_cast<UnaryOperator>(statement)) {
      touch_if_object(unary->getSubExpr(), Touch::read_and_write);
    } else if (const auto* declarations = dyn_cast<DeclStmt>(statement)) {
      for (const Decl* declaration : declarations->decls())
        if (const auto* variable = dyn_cast<VarDecl>(declaration)) declare(*variable);
    } else if (const auto* literal = dyn_cast<CompoundLiteralExpr>(statement)) {
      replace(targets_of(literal).begin()->place, value_of(literal->getInitializer()));
    } else if (const auto* exit = dyn_cast<ReturnStmt>(statement)) {
      if (exit->getRetValue()) add_all(frames_.back()->returned, value_of(exit->getRetValue()));
    } else if (const auto* call = dyn_cast<CallExpr>(statement)) {
      run_call(*call);
    } else if (const auto* assembly = dyn_cast<GCCAsmStmt>(statement)) {
      run_assembly(*assembly);
    } else {  // a load; as_float(a[i]) has no node for its own
      touch_if_object(cast<Expr>(*statement->child_begin()), Touch::read);
    }
  }

  void declare(const clang::VarDecl& variable) {
    if (variable.getType().getAddressSpace() == clang::LangAS::opencl_local)
      note(kernel_.features[Kernel::local_memory], variable.getLocation());
    if (variable.getInit()) replace(place_of(variable), value_of(variable.getInit()));
  }

  void run_assembly(const clang::GCCAsmStmt& assembly) {
    std::vector<Targets> inputs;
    Targets all;
    for (const clang::Expr* input : assembly.inputs()) {
      add_all(all, inputs.emplace_back(targets_of(input)));
    }
    for (const clang::Expr* output : assembly.outputs()) {
      touch_if_object(output, Touch::write);
      store(output, joined(value_of(output), all));
    }
    // Arithmetic on its operands is harmless. A barrier has none, and PTX's ids are written %%tid.
    const llvm::StringRef text = assembly.getAsmString()->getBytes();
    const bool may_know_groups = assembly.getNumInputs() == 0 || text.contains("%%") ||
                                 text.contains("bar") || text.contains("shfl") ||
                                 text.contains("vote");
    lose_track(inputs, "it has inline assembly", may_know_groups);
  }

  static bool is_built_in(const clang::FunctionDecl& function) {
    const clang::SourceManager& sources = function.getASTContext().getSourceManager();
    // What clang takes for a misspelt name is declared implicitly too, but without parameters.
    return function.isImplicit()
               ? function.hasPrototype() || function.getBuiltinID()
               : sources.getFilename(sources.getFileLoc(function.getFirstDecl()->getLocation()))
                     .startswith(built_in_folder);
  }

  void run_call(const clang::CallExpr& call) {
    std::vector<Targets> arguments;
    for (const clang::Expr* argument : call.arguments()) arguments.push_back(value_of(argument));
    const clang::FunctionDecl* callee = call.getDirectCallee();
    const clang::FunctionDecl* definition = callee ? units_.definition(*callee) : nullptr;
    std::optional<Targets> result;
    if (definition) {
      result = enter(*definition, arguments);
    } else if (callee && is_built_in(*callee)) {
      result = run_built_in(call, *callee, arguments);
    } else {
      why_not_entered_ = "it calls `" + (callee ? callee->getNameAsString() : "a block") +
                         "`, which its source does not define";
    }
    if (!result) {
      lose_track(arguments, why_not_entered_);
      result.emplace();
      for (const Place place : reach_of(arguments)) result->insert({place});
      if (contains_pointer(call.getType())) result->insert({elsewhere});
    }
    results_[&call] = *result;
  }

  Targets run_built_in(const clang::CallExpr& call, const clang::FunctionDecl& function,
                       const std::vector<Targets>& arguments) {
    const std::string name = function.getNameAsString();
    for (const Kernel::Feature feature : features_of_built_in(name))
      note(kernel_.features[feature], call.getBeginLoc());
    Targets result, moved;
    std::vector<Place> filled;
    for (unsigned i = 0; i < call.getNumArgs(); i++) {
      const clang::QualType type = call.getArg(i)->getType();  // as the function declares it
      const bool is_memory = type->isPointerType() || type->isImageType() || type->isPipeType();
      if (!is_memory || call.getType()->isPointerType()) add_all(result, arguments[i]);
      if (!is_memory) continue;
      const bool is_const = type->isPointerType()
                                ? type->getPointeeType().isConstant(function.getASTContext())
                                : name.find("write") == std::string::npos;
      const Touch how = touch_by_built_in(name, i, is_const);
      touch(arguments[i], how, call.getBeginLoc());
      for (const Target& target : arguments[i]) {
        if (const auto held = state_.held.find(target.place); held != state_.held.end())
          add_all(moved, held->second);
        if (how > Touch::read && target.place != elsewhere) filled.push_back(target.place);
      }
    }
    // It may copy addresses as it would any numbers.
    for (const Target& target : moved) result.insert({target.place});
    if (!result.empty() && !call.getType()->isPointerType())
      for (const Place place : filled) add_all(state_.held[place], result);
    return result;
  }

  // Runs a function, and gives what it returns; or nothing, if it cannot be followed.
  std::optional<Targets> enter(const clang::FunctionDecl& function,
                               const std::vector<Targets>& arguments) {
    const auto [graph, is_new] = graphs_.try_emplace(&function);
    const auto broken = units_.broken.find(&function);
    if (is_new && broken == units_.broken.end()) graph->second = flow_graph_of(function);
    const bool recurs = std::any_of(frames_.begin() + 1, frames_.end(), [&](const Frame* frame) {
      return frame->function == &function;
    });
    why_not_entered_ = broken != units_.broken.end() ? broken->second
                       : !graph->second.can_be_followed
                           ? "it uses blocks, C++ or clang's own atomics"
                       : recurs              ? "it is recursive"
                       : steps_ > most_steps ? "it is too large to follow"
                                             : "";
    if (!why_not_entered_.empty()) return std::nullopt;

    // Without this short cut, the time could double with each level of calls.
    const bool is_plain = std::ranges::none_of(reach_of(arguments), [&](Place place) {
      return place == elsewhere || is_parameter(place) || contains_pointer(places_[place].type);
    });
    if (const auto known = summaries_.find(&function); is_plain && known != summaries_.end()) {
      state_.done.insert(known->second.done.begin(), known->second.done.end());
      Targets result = known->second.returned;
      for (const Targets& argument : arguments) add_all(result, argument);
      return contains_pointer(function.getReturnType()) ? result : Targets();
    }
    Frame frame{&function};
    frames_.push_back(&frame);
    std::set<Use*> done_before = std::exchange(state_.done, {});
    for (size_t i = 0; i < std::min<size_t>(arguments.size(), function.getNumParams()); i++)
      replace(place_of(*function.getParamDecl(i)), arguments[i]);
    run_blocks(graph->second);
    if (is_plain) summaries_[&function] = {state_.done, frame.returned};
    state_.done.merge(done_before);
    std::erase_if(state_.held, [&](const auto& entry) {
      const clang::VarDecl* variable = places_[entry.first].variable;
      return variable && variable->getDeclContext() == &function && variable->hasLocalStorage();
    });
    frames_.pop_back();
    return frame.returned;
  }

  // Until no block's state changes. The earliest block goes first, so that a loop's first pass sees
  // only what comes before the loop.
  void run_blocks(const FlowGraph& graph) {
    std::vector<std::optional<FlowState>> entries(graph.blocks.size());
    entries[graph.entry] = state_;
    FlowState last = state_;
    for (std::set<size_t> waiting{graph.entry}; !waiting.empty();) {
      const size_t index = waiting.extract(waiting.begin()).value();
      const FlowGraph::Block& block = graph.blocks[index];
      state_ = *entries[index];
      steps_ += 1 + std::ssize(block.statements);
      for (const clang::Stmt* statement : block.statements) run_statement(statement);
      if (block.is_exit) last = state_;
      for (const size_t next : block.successors)
        if (!entries[next]) {
          entries[next] = state_;
          waiting.insert(next);
        } else if (entries[next]->join(state_)) {
          waiting.insert(next);
        }
    }
    state_ = std::move(last);
  }

  const Units& units_;
  Kernel& kernel_;
  std::vector<Parameter>& parameters_;
  std::vector<PlaceFacts> places_;
  std::map<const void*, Place> numbers_;
  std::map<const clang::FunctionDecl*, FlowGraph> graphs_;
  std::map<const clang::FunctionDecl*, Summary> summaries_;
  std::map<const clang::Expr*, Targets> results_;  // of each call, as it last ran
  std::vector<Frame*> frames_;
  FlowState state_;
  std::string why_not_entered_;
  int64_t steps_ = 0;
};

}  // namespace

std::vector<const clang::FunctionDecl*> find_uses(const Units& units,
                                                  const clang::FunctionDecl& function,
                                                  Kernel& kernel) {
  return UseFinder(units, kernel).find(function);
}

}  // namespace clwhy::kernel
