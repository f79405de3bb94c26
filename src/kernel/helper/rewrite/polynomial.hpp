// Index expressions as sums of products, so that two can be compared however they are spelt.
#pragma once

#include "kernel/helper/rewrite/code.hpp"

namespace clwhy::kernel::rewrite {

class Polynomial {
 public:
  explicit Polynomial(int64_t constant = 0);
  // A symbol is a variable, a call such as "get_global_id(0)", or any other part.
  static Polynomial of_symbol(const std::string& symbol);
  static Polynomial of_call(const std::string& function, uint32_t dimension);

  Polynomial operator+(const Polynomial& other) const;
  Polynomial operator-(const Polynomial& other) const { return *this + other * Polynomial(-1); }
  Polynomial operator*(const Polynomial& other) const;
  bool operator==(const Polynomial&) const = default;

  std::optional<int64_t> constant() const;
  // What is multiplied by `symbol`, which is a single one.
  Polynomial factor_of(const Polynomial& symbol) const;
  // The whole number that `other` must be multiplied by to give this.
  std::optional<int64_t> multiple_of(const Polynomial& other) const;

 private:
  std::map<std::multiset<std::string>, int64_t> terms_;  // none is zero
};

// Of an integer or a pointer, in elements. With `Variables::replace`, a variable that has one value
// stands for that; the result then says nothing exact if that value's own variables have changed.
enum class Variables : uint8_t { keep, replace };
Polynomial polynomial_of(const Code& code, const Expr* expression, Variables variables);
// Of `p[i]`, `*p` or `p->x`, or of a part of one.
Polynomial address_of(const Code& code, const Expr* lvalue, Variables variables);

bool are_spelt_alike(const Code& code, const Expr* one, const Expr* other);

}  // namespace clwhy::kernel::rewrite
