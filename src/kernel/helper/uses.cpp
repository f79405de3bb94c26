// Finds what a kernel does with its parameters, by following pointers along clang's control-flow
// graph, and into each function that it calls.

#include <clang/AST/Attr.h>
#include <clang/AST/Expr.h>
#include <clang/AST/Stmt.h>
#include <clang/Basic/SourceManager.h>

#include <algorithm>
#include <set>

#include "kernel/helper/built_ins.hpp"
#include "kernel/helper/flow_graph.hpp"
#include "kernel/helper/frontend.hpp"
#include "kernel/helper/places.hpp"
#include "kernel/helper/units.hpp"

namespace clwhy::kernel {
namespace {

struct FlowState {
  Held held;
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

class UseFinder {
 public:
  UseFinder(const Units& units, const clang::FunctionDecl& function, Kernel& kernel)
      : units_(units),
        kernel_(kernel),
        parameters_(kernel.parameters),
        places_(function, parameters_, state_.held) {}

  std::vector<const clang::FunctionDecl*> find(const clang::FunctionDecl& function) {
    for (Use& use : kernel_.features) use.when = Use::When::never;
    std::vector<Targets> arguments;
    for (size_t i = 0; i < parameters_.size(); i++) {
      Parameter& parameter = parameters_[i];
      for (Use* use :
           {&parameter.reads, &parameter.writes, &parameter.atomics, &parameter.reads_first})
        use->when = Use::When::never;
      const bool by_value = parameter.kind == Parameter::Kind::value;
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
      } else if (places_.is_parameter(target.place)) {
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
    if (expression->isGLValue())
      touch(places_.targets_of(expression), how, expression->getBeginLoc());
  }

  // Code that we cannot see has these pointers.
  void lose_track(const std::vector<Targets>& arguments, const std::string& why,
                  bool of_features = true) {
    const auto doubt = [&](Use& use) {
      if (use.when != Use::When::never) return;
      use.when = Use::When::unknown;
      if (kernel_.doubt.empty()) kernel_.doubt = why;
    };
    const std::set<Place> reached = places_.reach_of(arguments);
    Targets all;
    for (const Place place : reached) all.insert({place});
    const bool is_outermost = frames_.size() == 1;
    for (Place place = 0; places_.is_parameter(place); place++) {
      if (!is_outermost && !reached.contains(place)) continue;
      Parameter& parameter = parameters_[place];
      for (Use* use :
           {&parameter.reads, &parameter.writes, &parameter.atomics, &parameter.reads_first})
        doubt(*use);
      state_.written.insert(place);
    }
    for (const Place place : reached)
      if (place != elsewhere && !places_.is_parameter(place) &&
          contains_pointer(places_[place].type))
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
        places_.store(object, places_.value_of(binary->getRHS()));
      } else if (!object->getType()->isPointerType()) {
        places_.store(object, joined(places_.value_of(object), places_.value_of(binary->getRHS())));
      }
    } else if (const auto* unary = dyn_cast<UnaryOperator>(statement)) {
      touch_if_object(unary->getSubExpr(), Touch::read_and_write);
    } else if (const auto* declarations = dyn_cast<DeclStmt>(statement)) {
      for (const Decl* declaration : declarations->decls())
        if (const auto* variable = dyn_cast<VarDecl>(declaration)) declare(*variable);
    } else if (const auto* literal = dyn_cast<CompoundLiteralExpr>(statement)) {
      places_.replace(places_.targets_of(literal).begin()->place,
                      places_.value_of(literal->getInitializer()));
    } else if (const auto* exit = dyn_cast<ReturnStmt>(statement)) {
      if (exit->getRetValue())
        add_all(frames_.back()->returned, places_.value_of(exit->getRetValue()));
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
    if (variable.getInit())
      places_.replace(places_.place_of(variable), places_.value_of(variable.getInit()));
  }

  void run_assembly(const clang::GCCAsmStmt& assembly) {
    std::vector<Targets> inputs;
    Targets all;
    for (const clang::Expr* input : assembly.inputs()) {
      add_all(all, inputs.emplace_back(places_.targets_of(input)));
    }
    for (const clang::Expr* output : assembly.outputs()) {
      touch_if_object(output, Touch::write);
      places_.store(output, joined(places_.value_of(output), all));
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
    for (const clang::Expr* argument : call.arguments())
      arguments.push_back(places_.value_of(argument));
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
      for (const Place place : places_.reach_of(arguments)) result->insert({place});
      if (contains_pointer(call.getType())) result->insert({elsewhere});
    }
    places_.results[&call] = *result;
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
    const bool is_plain = std::ranges::none_of(places_.reach_of(arguments), [&](Place place) {
      return place == elsewhere || places_.is_parameter(place) ||
             contains_pointer(places_[place].type);
    });
    if (const auto known = summaries_.find(&function); is_plain && known != summaries_.end()) {
      state_.done.insert(known->second.done.begin(), known->second.done.end());
      Targets result = known->second.returned;
      for (const Targets& argument : arguments) add_all(result, argument);
      return contains_pointer(function.getReturnType()) ? result : Targets();
    }
    Frame frame{&function};
    frames_.push_back(&frame);
    places_.context = &function.getASTContext();
    std::set<Use*> done_before = std::exchange(state_.done, {});
    for (size_t i = 0; i < std::min<size_t>(arguments.size(), function.getNumParams()); i++)
      places_.replace(places_.place_of(*function.getParamDecl(i)), arguments[i]);
    run_blocks(graph->second);
    if (is_plain) summaries_[&function] = {state_.done, frame.returned};
    state_.done.merge(done_before);
    std::erase_if(state_.held, [&](const auto& entry) {
      const clang::VarDecl* variable = places_[entry.first].variable;
      return variable && variable->getDeclContext() == &function && variable->hasLocalStorage();
    });
    frames_.pop_back();
    places_.context = &current().getASTContext();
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
  FlowState state_;
  Places places_;
  std::map<const clang::FunctionDecl*, FlowGraph> graphs_;
  std::map<const clang::FunctionDecl*, Summary> summaries_;
  std::vector<Frame*> frames_;
  std::string why_not_entered_;
  int64_t steps_ = 0;
};

}  // namespace

std::vector<const clang::FunctionDecl*> find_uses(const Units& units,
                                                  const clang::FunctionDecl& function,
                                                  Kernel& kernel) {
  return UseFinder(units, function, kernel).find(function);
}

}  // namespace clwhy::kernel
