#include "opencl/condition.hpp"

#include <cstdint>
#include <cstdlib>

namespace clwhy::opencl {
namespace {

using MaybeNumber = std::optional<std::int64_t>;

MaybeNumber apply_known(const Token& op, std::int64_t a, std::int64_t b) {
  // Within these bounds nothing overflows, and signed and unsigned arithmetic agree.
  if (a < 0 || b < 0 || a > INT32_MAX || b > INT32_MAX) return std::nullopt;
  if (op.is("==")) return a == b;
  if (op.is("!=")) return a != b;
  if (op.is("<")) return a < b;
  if (op.is(">")) return a > b;
  if (op.is("<=")) return a <= b;
  if (op.is(">=")) return a >= b;
  if (op.is("+")) return a + b;
  if (op.is("-")) return a - b;
  if (op.is("*")) return a * b;
  if (op.is("&")) return a & b;
  if (op.is("|")) return a | b;
  if (op.is("^")) return a ^ b;
  if (op.is("/") && b != 0) return a / b;
  if (op.is("%") && b != 0) return a % b;
  if (op.is("<<") && b < 32) return a << b;
  if (op.is(">>") && b < 32) return a >> b;
  return std::nullopt;
}

MaybeNumber apply_operator(const Token& op, MaybeNumber a, MaybeNumber b) {
  if (op.is("&&") || op.is("||")) {
    const bool deciding = op.is("||");
    if ((a && (*a != 0) == deciding) || (b && (*b != 0) == deciding)) return deciding;
    return a && b ? MaybeNumber(!deciding) : std::nullopt;
  }
  return a && b ? apply_known(op, *a, *b) : std::nullopt;
}

class ConditionParser {
 public:
  explicit ConditionParser(const Tokens& tokens) : tokens_(tokens) {}

  MaybeNumber whole() {
    const MaybeNumber value = binary(1);
    return at_ == tokens_.size() ? value : std::nullopt;
  }

 private:
  MaybeNumber binary(int weakest) {
    MaybeNumber left = operand();
    while (at_ < tokens_.size() && precedence(tokens_[at_]) >= weakest) {
      const Token& op = tokens_[at_++];
      left = apply_operator(op, left, binary(precedence(op) + 1));
    }
    return left;
  }

  MaybeNumber operand() {
    if (at_ >= tokens_.size()) return std::nullopt;
    const Token& token = tokens_[at_++];
    if (token.is("!")) return apply_operator({Token::Kind::punctuation, "=="}, operand(), 0);
    if (token.is("(")) {
      const MaybeNumber inner = binary(1);
      if (at_ >= tokens_.size() || !tokens_[at_].is(")")) return std::nullopt;
      ++at_;
      return inner;
    }
    if (token.kind != Token::Kind::number || !token.certain) return std::nullopt;
    return std::strtoll(token.text.c_str(), nullptr, 0);
  }

  const Tokens& tokens_;
  std::size_t at_ = 0;
};

}  // namespace

std::optional<bool> evaluate_condition(const Tokens& expression) {
  constexpr std::size_t longest = 1000;  // Bounds the parser's recursion.
  if (expression.size() > longest) return std::nullopt;
  const MaybeNumber value = ConditionParser(expression).whole();
  return value ? std::optional<bool>(*value != 0) : std::nullopt;
}

}  // namespace clwhy::opencl
