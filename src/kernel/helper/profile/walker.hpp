// Goes through a kernel's functions once, and divides them into regions.
#pragma once

#include "kernel/helper/profile/survey.hpp"

namespace clwhy::kernel::profile {

class Walker {
 public:
  Walker(Survey& survey, const Steering& steering) : survey_(survey), steering_(steering) {}
  void run();

 private:
  using Kind = Outline::Region::Kind;

  // statements.cpp
  uint32_t open(Kind kind, RegionCode code, size_t decided_at);
  Span extent_of(const clang::Stmt* statement) const;
  void statement(const clang::Stmt* statement);
  void block(const clang::CompoundStmt* block);
  void arm(const clang::Stmt* body, size_t decided_at);
  void loop(const clang::Stmt* whole, const clang::Stmt* owner);
  void operand(const clang::Expr* value, Kind kind, size_t decided_at);
  Outline::Work& work_at(size_t offset, bool is_removable = false);

  // expressions.cpp
  void expression(const clang::Expr* value, bool is_used = true);
  void count_operations(const clang::Expr* value);
  void built_in(const clang::CallExpr* call, llvm::StringRef name, bool is_used);
  void vector_access(const clang::CallExpr* call, llvm::StringRef name);
  void async_copy(const clang::CallExpr* call);
  void lvalue(const clang::Expr* place, trace::Touch touch);
  Outline::Access* add_access(AccessCode code, trace::Touch touch, uint32_t bytes);

  Survey& survey_;
  const Steering& steering_;
  uint32_t region_ = 0;
  size_t switch_at_ = 0;  // the innermost one, and the region that it is in
  uint32_t switch_region_ = 0;
  std::map<const clang::FunctionDecl*, int32_t> first_calls_;  // their regions
  std::map<std::tuple<uint32_t, uint32_t, bool>, size_t> work_;
  std::set<const clang::Expr*> seen_;  // an initializer may be in a list several times
};

}  // namespace clwhy::kernel::profile
