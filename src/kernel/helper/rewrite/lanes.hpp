// Several neighbouring work-items in one. Each of them is a lane of the new work-item.
//
// The lanes go through the kernel together for as long as they take the same path. A statement is
// then run once if it is the same for all, or as a vector operation, or in a loop over the lanes.
// Where their paths may part, a loop runs the original statements for one lane after another.
#pragma once

#include "kernel/helper/rewrite/rewrite.hpp"

namespace clwhy::kernel::rewrite {

enum class LaneStyle : uint8_t { vectors, loops };

// Rewrites the kernel's body, and divides the launch.
void merge_work_items(Work& work, const RewriteStep& step, LaneStyle style);
// Those of `factors` that leave the dimension some work-items.
std::vector<uint32_t> fitting_factors(const Work& work, uint32_t dimension,
                                      std::vector<uint32_t> factors);

// How a value differs from one lane to the next.
struct Shape {
  // By how much, in elements for a pointer; none if there is no such rule. A variable with a stride
  // holds the first lane's value, and any other holds all.
  std::optional<int64_t> stride = 0;
  bool is_index = false;  // a work-item's id or a little more, so that it cannot wrap between lanes
  bool is_modular = false;  // it comes of unsigned arithmetic, and may wrap even as a signed number

  static Shape varying() { return {std::nullopt}; }
  bool is_uniform() const { return stride == 0; }
  bool operator==(const Shape&) const = default;
};

// Knows the shapes, and writes expressions for one lane or for all.
class Lanes {
 public:
  Lanes(Work& work, const RewriteStep& step, LaneStyle style);

  // lane_shapes.cpp
  Shape shape_of(const Expr* expression) const;
  Shape shape_of_address(const Expr* lvalue) const;
  Shape shape_of(const VarDecl* variable) const;
  Shape shape_after(const Expr* assignment) const;  // of the variable that it assigns
  void note(const VarDecl* variable, Shape shape);  // one of the values that it takes
  bool is_varying(const VarDecl* variable) const { return !shape_of(variable).stride; }
  bool is_vector(const VarDecl* variable) const;  // or else, if it varies, an array

  // lane_text.cpp
  struct Lane {
    std::optional<uint32_t> number;  // or else the loop's counter
    // Variables that a loop over the lanes has to itself, with their names there.
    std::map<const VarDecl*, std::string> own;
  };
  void add_edits(const Stmt* tree, const Lane& lane, Edits& edits) const;
  std::string text_of(const Expr* expression, const Lane& lane) const;
  std::string text_of(const VarDecl* variable, const Lane& lane) const;
  // Whether the condition is `wanted` in every lane, if the first and the last lane can tell.
  std::optional<std::string> in_all_lanes(const Expr* condition, bool wanted) const;

  // lane_vectors.cpp. None if it cannot be written with vectors, and give the same bits.
  std::optional<std::string> vector_statement(const Expr* assignment);
  std::optional<std::string> vector_value(const Expr* expression);
  std::string vector_type(clang::QualType element) const;  // empty if there is none

  Work& work;
  const Code& code;
  const uint32_t dimension, width;
  const LaneStyle style;
  const std::string counter;
  bool has_changed = false;            // a shape has, so what was written so far is void
  bool has_vector_work = false;        // a load or store of neighbours, or arithmetic in a loop
  mutable uint64_t widest_stride = 1;  // of any value, between the program's own work-items

 private:
  Shape shape_of_conversion(const clang::CastExpr* conversion) const;
  Shape shape_of_operation(const clang::BinaryOperator* operation) const;
  Shape stride_of_operation(const clang::BinaryOperator* operation) const;
  std::string moved(const std::string& first, int64_t stride, const Lane& lane) const;
  bool add_terms(const Expr* condition, bool wanted, std::vector<std::string>& terms) const;

  std::map<const VarDecl*, Shape> shapes_;
};

}  // namespace clwhy::kernel::rewrite
