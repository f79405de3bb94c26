// Rewrites a kernel, and the functions that it calls, so that they check themselves.
//
// Each pointer travels with a descriptor of its object, and each access becomes
//   (address = ..., inside(descriptor, address) ? (track(...), access) : 0)
// Temporaries are declared at the top of the function, so an expression stays an expression.
//
// It runs more than once. The first runs learn how each object is used, and the last, knowing that,
// tracks only what can race, in granules as large as possible.
#pragma once

#include <functional>

#include "kernel/helper/check/barriers.hpp"
#include "kernel/helper/check/expand.hpp"
#include "kernel/helper/check/flow.hpp"
#include "kernel/helper/check/indexes.hpp"
#include "kernel/helper/check/joins.hpp"
#include "kernel/helper/check/phases.hpp"
#include "kernel/helper/check/splice.hpp"

namespace clwhy::kernel::check {

class Rewriter {
 public:
  Rewriter(const clang::ASTContext& ast, const Expansion& expansion, const TwinRequest& request,
           const clang::FunctionDecl& kernel, bool assumes_finite);

  // Throws Refusal.
  Twin run();

 private:
  // An access to memory, ready to be put around the text that makes it.
  struct Access {
    const clang::Expr* whole;  // for messages
    trace::Touch touch;
    Targets targets;
    std::string descriptor;
    std::string pointer;             // a temporary, which `steps` set
    std::vector<std::string> steps;  // they come first
    clang::QualType pointee;
    uint32_t bytes, alignment;
    uint32_t part_offset, part_bytes;  // a swizzle touches part of a vector
    std::vector<std::string> conditions;
    std::string state;  // of an atomic, in shadow words
    bool needs_written = true, is_claimed = false, is_proved = false;
    uint32_t site = 0, flags = 0;
  };
  struct Value {
    std::string text;  // an lvalue
    clang::QualType type;
  };

  // rewriter.cpp: statements, and the choice of what to do with an expression.
  std::string text_of(const clang::Expr* expression);
  std::string rewrite(const clang::Expr* expression);
  std::string splice(const clang::Expr* expression);
  std::string splice_with(const clang::Expr* expression,
                          const std::map<const clang::Expr*, std::string>& parts);
  void collect(const clang::Stmt* statement, std::vector<Edit>& edits);
  void collect_children(const clang::Stmt* statement, std::vector<Edit>& edits);
  bool collect_condition(const clang::Stmt* owner, const clang::Expr* condition,
                         std::vector<Edit>& edits);
  void collect_return(const clang::ReturnStmt* result, std::vector<Edit>& edits);
  std::string declare(const std::string& type, const std::string& initializer = "");
  Value declare_value(clang::QualType type);
  std::string zero_of(clang::QualType type);
  std::string cast_to(clang::QualType type, const std::string& text);
  uint32_t add_site(const clang::Expr* expression, TwinSite site = {});
  uint32_t bytes_of(clang::QualType type) const;
  uint32_t used_bytes_of(clang::QualType type) const;
  bool checks(uint32_t check) const { return request_.variant.checks & check; }
  bool is_proved(uint32_t claim) const {
    return std::ranges::binary_search(request_.variant.proved, claim);
  }

  // functions.cpp: signatures, the kernel's start and end, and what comes before the program.
  void describe_objects();
  void settle_objects();
  std::string rewrite_program();
  void rewrite_function(const clang::FunctionDecl* function, std::vector<Edit>& edits);
  std::string kernel_parameters();
  std::string kernel_prologue();
  std::string prelude();

  // pointers.cpp: descriptors. Ask for one before the text of its pointer, and use it after.
  std::string descriptor(const Origin& origin);
  std::string descriptor_of_holder(const clang::Decl* holder);
  std::string bind(const clang::Expr* pointer, const std::string& target);
  std::string with_descriptor(const clang::Expr* expression);
  std::string address_text(const std::string& pointer, clang::QualType pointee) const;
  std::string declare_pointer(clang::QualType pointee);
  std::string call_function(const clang::CallExpr* call, const clang::FunctionDecl* callee);
  bool needs_own_descriptor(const clang::Decl* holder) const;
  void search_if_lost(Access& access);

  // accesses.cpp
  std::string load(const clang::Expr* whole, const clang::Expr* lvalue);
  std::string modify(const clang::Expr* whole, const clang::Expr* lvalue, const clang::Expr* value);
  std::optional<Access> prepare(const clang::Expr* whole, const clang::Expr* lvalue,
                                trace::Touch touch, std::string& replacement);
  Access access_through(const clang::Expr* whole, const Origin& origin, clang::QualType pointee,
                        trace::Touch touch);
  bool claim(const clang::Expr* term, uint32_t length, uint64_t size = 0);
  void add_access_site(Access& access);
  std::string guarded(Access& access, const std::function<std::string()>& allowed,
                      const std::string& refused);
  std::string track(const Access& access, bool is_store, const Value* stored = nullptr);
  bool reaches(const Access& access, trace::Space space) const;
  void give_up_on(const Targets& targets, const clang::Expr* where, const std::string& what);

  // built_ins.cpp
  std::string call_built_in(const clang::CallExpr* call);
  std::string call_atomic(const clang::CallExpr* call, llvm::StringRef name);
  std::string call_through_pointer(const clang::CallExpr* call, unsigned index, trace::Touch touch,
                                   const std::string& state = "");
  std::string call_vector_access(const clang::CallExpr* call, llvm::StringRef name);
  std::string call_async_copy(const clang::CallExpr* call);
  std::string call_image(const clang::CallExpr* call, bool is_write);
  std::string call_collective(const clang::CallExpr* call);
  uint32_t barrier_site(const clang::CallExpr* call);
  uint32_t barrier_bit(const clang::CallExpr* call);

  // garbage.cpp
  void find_garbage_variables();
  bool may_be_garbage(const clang::Expr* expression) const;
  bool returns_garbage(const clang::FunctionDecl* function) const;
  std::string between(const std::string& before, clang::QualType type, const std::string& value,
                      const std::string& after);
  std::string read_variable(const clang::Expr* lvalue, const std::string& text);
  std::string assign_variable(const clang::Expr* whole, const clang::Expr* lvalue,
                              const std::string& text);
  std::string hand_over(const clang::Expr* value, const std::string& target);
  bool offer_garbage(const clang::Expr* value, const clang::ParmVarDecl* parameter);
  std::string condition_text(const clang::Expr* condition);

  // floats.cpp
  std::string float_type(clang::QualType type);
  bool can_overflow(const clang::Expr* expression) const;
  std::string watch_result(const clang::Expr* expression, const std::string& target = "");
  void keep_operands(const clang::Expr* expression, clang::QualType type,
                     std::map<const clang::Expr*, std::string>& parts,
                     std::vector<std::string>& kept);
  std::string watch_narrowing(const clang::CastExpr* cast);
  std::string watch_test(const clang::Expr* test);
  std::string watch_store(const Value& value, bool is_global, uint32_t site);
  std::string float_definitions();

  const clang::ASTContext& ast_;
  const Expansion& expansion_;
  const TwinRequest& request_;
  const bool assumes_finite_;
  const Flow flow_;
  const std::map<const clang::Expr*, Guard> guards_;
  const PhaseMap phases_;
  std::map<const clang::Stmt*, uint32_t> order_;  // see TwinSite
  Splicer splicer_;
  Twin twin_;
  const Terms terms_;
  std::vector<int64_t> local_shadows_;    // by object
  std::map<uint32_t, Phases> stored_in_;  // likewise

  std::set<const clang::ParmVarDecl*> garbage_parameters_;

  // What one run gathers.
  struct Run {
    std::vector<std::pair<Targets, uint32_t>> granules;  // each access's, as a shift
    std::map<const clang::CallExpr*, uint32_t> barrier_sites;
    std::map<std::string, clang::QualType> float_types;
    Targets unclaimed;  // reached by an access whose address has no formula
    std::set<const clang::ParmVarDecl*> garbage_parameters;
    std::map<Targets, size_t> local_reads;  // their places in the state
    std::string definitions;
    uint32_t names = 0, marks = 0, votes = 0, tracked_granules = 0;
    bool stores_local_floats = false, has_fence = false, has_sub_group_barrier = false;
    bool has_volatile = false, has_atomic = false, has_lock = false, compares_with_itself = false;
  } run_;

  // The function that is being rewritten.
  struct Scope {
    const clang::FunctionDecl* function = nullptr;
    std::string declarations;
    std::map<const clang::Decl*, std::string> holders, variables;
    std::map<const clang::Expr*, std::string> wanted;  // to set these descriptors when they run
    std::map<const clang::Expr*, std::string> parts;   // to be replaced by this text
    std::set<const clang::Expr*> watched;              // within a sum that is watched as a whole
    std::map<const clang::VarDecl*, std::string> garbage;  // their masks
    Exits exits;
  } scope_;
};

// The twin's names for its state, and for the descriptors in it.
inline constexpr char state_name[] = "clwhy_s", garbage_name[] = "clwhy_garbage";
inline std::string slot_of(uint32_t object) { return concat(state_name, "->object", object); }
inline constexpr char unknown_object[] = "clwhy_make_object(0, ~0ul, 0, -1, 0)";

}  // namespace clwhy::kernel::check
