#include "launch/vectorize.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "launch/vector_value.hpp"

namespace clwhy::detail {
namespace {

class Vectorizer {
 public:
  Vectorizer(const opencl::Tokens& body, const std::vector<opencl::Parameter>& parameters,
             const VectorTarget& target)
      : tokens_(body), target_(target) {
    for (const opencl::Parameter& parameter : parameters) {
      const std::optional<Lane> lane = lane_named(parameter.type);
      const bool array = parameter.kind == opencl::Parameter::Kind::buffer;
      if (!lane) continue;
      const VectorValue value =
          array ? VectorValue{"CLWHY_LOAD(" + parameter.type + ", " + parameter.name + ")", *lane}
                : splat(parameter.name, *lane);
      if (array && std::none_of(body.begin(), body.end(),
                                [&](const auto& token) { return token.is(parameter.name); }))
        continue;
      state_.variables.insert(
          {parameter.name, {array ? name(value) : value, array, array && !parameter.read_only}});
    }
  }

  VectorBody run() {
    while (at_ < tokens_.size()) statement();
    for (const std::string& array : written_) {
      const VectorValue& value = state_.variables.at(array).value;
      code_ += "  CLWHY_STORE(" + name_of(value.lane) + ", " + array + ", " + value.code + ");\n";
    }
    return {code_, written_.size() <= 1 && !read_after_write_};
  }

 private:
  struct Variable {
    VectorValue value;
    bool is_array;
    bool assignable;
  };

  // What holds on one path through the branches.
  struct State {
    std::map<std::string, Variable> variables;
    bool has_written = false;
  };

  const opencl::Token& peek(std::size_t ahead = 0) const {
    static const opencl::Token end;
    return at_ + ahead < tokens_.size() ? tokens_[at_ + ahead] : end;
  }

  const opencl::Token& take() {
    if (at_ >= tokens_.size()) throw NotVectorizable();
    return tokens_[at_++];
  }

  bool accept(std::string_view text) {
    const bool found = peek().is(text);
    at_ += found;
    return found;
  }

  void expect(std::string_view text) {
    if (!accept(text)) throw NotVectorizable();
  }

  // Every result gets a constant of its own, so that the code grows only as fast as the body.
  VectorValue name(const VectorValue& value) {
    const std::string constant = "clwhy_" + std::to_string(constants_++);
    code_ +=
        "  const CLWHY_V(" + name_of(value.lane) + ") " + constant + " = " + value.code + ";\n";
    return {constant, value.lane, value.is_mask};
  }

  std::optional<Lane> accept_type() {
    if (accept("size_t")) return lane_named(target_.index_type);
    const bool is_unsigned = accept("unsigned");
    const std::optional<Lane> lane = lane_named((is_unsigned ? "u" : "") + peek().text);
    at_ += lane.has_value();
    return lane || !is_unsigned ? lane : Lane::u32;
  }

  void statement() {
    if (accept(";")) return;
    if (accept("{")) return block();
    if (accept("if")) return branch();
    accept("const");
    if (const std::optional<Lane> lane = accept_type()) {
      do declaration(*lane);
      while (accept(","));
    } else {
      assignment();
    }
    expect(";");
  }

  void block() {
    const auto outer = state_.variables;
    while (!accept("}")) statement();
    for (auto at = state_.variables.begin(); at != state_.variables.end();) {
      at = outer.count(at->first) ? std::next(at) : state_.variables.erase(at);
    }
  }

  void branch() {
    expect("(");
    const VectorValue condition = name(expression());
    expect(")");
    State taken = state_;
    statement();
    std::swap(taken, state_);
    if (accept("else")) statement();
    state_.has_written = state_.has_written || taken.has_written;
    for (auto& [identifier, variable] : state_.variables) {
      const auto other = taken.variables.find(identifier);
      if (other == taken.variables.end()) throw NotVectorizable();
      if (other->second.value.code == variable.value.code) continue;
      variable.value = name(convert(vector_choice(condition, other->second.value, variable.value),
                                    variable.value.lane));
    }
  }

  void declaration(Lane lane) {
    const opencl::Token& identifier = take();
    const VectorValue value = accept("=") ? name(convert(expression(), lane)) : splat("0", lane);
    const bool fresh = state_.variables.insert({identifier.text, {value, false, true}}).second;
    if (!identifier.is_identifier() || identifier.is("i") || !fresh) throw NotVectorizable();
  }

  Variable* accept_variable() {
    const auto found = state_.variables.find(peek().text);
    if (found == state_.variables.end()) return nullptr;
    ++at_;
    if (found->second.is_array) {
      for (const char* text : {"[", "i", "]"}) expect(text);
    }
    return &found->second;
  }

  void assignment() {
    const std::string identifier = peek().text;
    Variable* const variable = accept_variable();
    if (!variable || !variable->assignable) throw NotVectorizable();
    const std::string op = take().text;
    const bool steps = op == "++" || op == "--";
    const std::string arithmetic = op.substr(0, op.size() - 1);
    const int level = opencl::precedence({opencl::Token::Kind::punctuation, arithmetic});
    if (!steps && op != "=" && (op.back() != '=' || level == 0 || level == 7))
      throw NotVectorizable();
    VectorValue value = steps ? splat("1", Lane::i32) : expression();
    if (op != "=") value = vector_binary(arithmetic, variable->value, value);
    variable->value = name(convert(value, variable->value.lane));
    if (!variable->is_array) return;
    written_.insert(identifier);
    state_.has_written = true;
  }

  VectorValue expression() {
    VectorValue condition = binary(1);
    if (!accept("?")) return condition;
    const VectorValue chosen = expression();
    expect(":");
    return vector_choice(condition, chosen, expression());
  }

  VectorValue binary(int weakest) {
    VectorValue left = operand();
    while (opencl::precedence(peek()) >= weakest) {
      const opencl::Token& op = take();
      left = vector_binary(op.text, left, binary(opencl::precedence(op) + 1));
    }
    return left;
  }

  VectorValue operand() {
    const std::string identifier = peek().text;
    if (const Variable* variable = accept_variable()) {
      if (variable->is_array && state_.has_written && !written_.count(identifier))
        read_after_write_ = true;
      return variable->value;
    }
    const opencl::Token& token = take();
    if (token.kind == opencl::Token::Kind::number)
      return vector_literal(token.text, target_.double_literals);
    if (token.is("-") || token.is("+") || token.is("!") || token.is("~"))
      return vector_unary(token.text, operand());
    if (token.is("(")) return bracketed();
    if (token.is("i")) return index();
    if (!accept("(")) return vector_constant(token.text);
    std::vector<VectorValue> arguments;
    do arguments.push_back(expression());
    while (accept(","));
    expect(")");
    return name(vector_call(token.text, arguments));
  }

  VectorValue bracketed() {
    if (const std::optional<Lane> lane = accept_type()) {
      expect(")");
      return convert(operand(), *lane);
    }
    VectorValue inner = expression();
    expect(")");
    return inner;
  }

  VectorValue index() {
    const VectorValue lanes{"CLWHY_V(vload)(0, clwhy_lanes)", Lane::i32};
    return vector_binary("+", splat("i", lane_named(target_.index_type).value_or(Lane::u32)),
                         lanes);
  }

  const opencl::Tokens& tokens_;
  const VectorTarget& target_;
  std::size_t at_ = 0;
  std::string code_;
  std::size_t constants_ = 0;
  State state_;
  std::set<std::string> written_;
  bool read_after_write_ = false;
};

}  // namespace

std::optional<VectorBody> vectorize(const opencl::Tokens& body,
                                    const std::vector<opencl::Parameter>& parameters,
                                    const VectorTarget& target) {
  constexpr std::size_t longest = 4000;  // Bounds the parser's recursion.
  const bool certain =
      std::all_of(body.begin(), body.end(), [](const auto& token) { return token.certain; });
  if (!certain || body.size() > longest) return std::nullopt;
  try {
    return Vectorizer(body, parameters, target).run();
  } catch (const NotVectorizable&) {
    return std::nullopt;
  }
}

}  // namespace clwhy::detail
