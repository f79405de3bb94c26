// C's arithmetic on one element, spelt for vectors. OpenCL's vector types convert nothing
// implicitly and compare to -1, so every promotion and conversion that C would make is written out.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace clwhy::detail {

/// Thrown for code that has no vector form, or none known to give the same results.
struct NotVectorizable {};

/// In order of conversion rank.
enum class Lane { i8, u8, i16, u16, i32, u32, i64, u64, f32, f64 };

std::optional<Lane> lane_named(std::string_view type);
std::string name_of(Lane lane);

/// Whether OpenCL C has a function of this name, among those that a kernel might be named after.
bool is_built_in(std::string_view function);

/// Whether it is a built-in function or floating-point constant that vector code can use.
bool has_vector_form(const std::string& name);

/// A call of a built-in, whose arguments all have one type.
struct VectorCall {
  std::string function;
  std::string vector_function;
  std::size_t arity;
  Lane lane;
  Lane result;
  bool is_mask;
};

struct VectorValue {
  std::string code;  ///< In terms of CLWHY_V(name), which appends the width to a name.
  Lane lane;
  bool is_mask = false;  ///< A condition: -1 or 0 in each lane, where C has 1 or 0.
  bool is_positive_literal = false;
};

VectorValue splat(const std::string& scalar, Lane lane);
VectorValue vector_literal(const std::string& text, bool double_literals);
/// A constant of OpenCL C, such as M_PI_F.
VectorValue vector_constant(const std::string& name, bool double_literals);
VectorValue as_mask(const VectorValue& value);
VectorValue convert(const VectorValue& value, Lane lane);
VectorValue vector_unary(std::string_view op, const VectorValue& operand);
VectorValue vector_binary(std::string_view op, const VectorValue& left, const VectorValue& right);
std::pair<VectorCall, VectorValue> vector_call(const std::string& function,
                                               const std::vector<VectorValue>& arguments,
                                               bool on_cpu);
/// `condition ? chosen : other`, with the usual arithmetic conversions.
VectorValue vector_choice(const VectorValue& condition, const VectorValue& chosen,
                          const VectorValue& other);

}  // namespace clwhy::detail
