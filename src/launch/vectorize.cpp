#include "launch/vectorize.hpp"

#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <utility>

namespace clwhy::detail {
namespace {

// Kept among the variables, so that branches merge them like any other.
constexpr const char* has_left = "#left";
constexpr const char* returned_value = "#result";
constexpr const char* has_stored = "#stored ";  // And an array's name.

class Vectorizer {
 public:
  Vectorizer(const ElementCode& element, const VectorTarget& target)
      : tokens_(element.preamble), body_start_(tokens_.size()), at_(body_start_), target_(target) {
    const Tokens& body = element.body;
    tokens_.insert(tokens_.end(), body.begin(), body.end());
    declare(has_left, splat("0", Lane::i32));
    for (const Parameter& parameter : element.parameters) {
      const std::optional<Lane> lane = lane_named(parameter.type);
      const bool array = parameter.kind == Parameter::Kind::buffer;
      if (parameter.declaration.empty() || contains(parameter.declaration, "volatile") ||
          has_vector_form(parameter.name))
        throw NotVectorizable();
      if (!lane) continue;
      if (!array) {
        state_.variables.insert(
            {parameter.name, {splat(parameter.name, *lane), false, false, parameter.name}});
        continue;
      }
      arrays_[parameter.name] = *lane;
      if (!is_indexed(body, parameter.name)) continue;
      const char* const space = parameter.points_to_constant_memory() ? "__constant" : "__global";
      const VectorValue loaded = name(
          {"CLWHY_LOAD(" + name_of(*lane) + ", " + space + ", " + parameter.name + ")", *lane});
      state_.variables.insert({parameter.name, {loaded, true, !parameter.read_only, ""}});
      if (!parameter.read_only) declare(has_stored + parameter.name, splat("0", Lane::i32));
    }
    if (target.fold_type.empty()) return;
    const std::optional<Lane> folded = lane_named(target.fold_type);
    if (!folded) throw NotVectorizable();
    declare(returned_value, splat("clwhy_identity()", *folded));
  }

  VectorBody run() {
    while (at_ < tokens_.size()) statement();
    for (const std::string& array : written_) store(array);
    if (!target_.fold_type.empty()) fold();
    return {code_, built_ins_, written_.size() <= 1 && !read_after_write_, shared_};
  }

 private:
  struct Variable {
    VectorValue value;
    bool is_array;
    bool assignable;
    std::string uniform;  // Its scalar code, if it is the same for every element.
  };

  // What holds on one path through the branches.
  struct State {
    std::map<std::string, Variable> variables;
    bool has_written = false;
    bool may_have_left = false;
    bool guarded = false;  // Some elements may not get here.
    bool in_loop = false;
  };

  const Token& peek(std::size_t ahead = 0) const {
    static const Token end;
    return at_ + ahead < tokens_.size() ? tokens_[at_ + ahead] : end;
  }

  const Token& take() {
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

  std::string new_name() {
    constexpr std::size_t most = 4000;  // Functions that call functions could grow without end.
    if (names_ == most) throw NotVectorizable();
    return "clwhy_" + std::to_string(names_++);
  }

  // Every result gets a variable of its own, so that the code grows only as fast as the body.
  VectorValue name(const VectorValue& value) {
    const std::string variable = new_name();
    code_ += "  CLWHY_V(" + name_of(value.lane) + ") " + variable + " = " + value.code + ";\n";
    return {variable, value.lane, value.is_mask};
  }

  VectorValue choose(const VectorValue& condition, const VectorValue& chosen,
                     const VectorValue& other) {
    return vector_choice(name(as_mask(condition)), chosen, other);
  }

  // An element that the body skips is not stored: another queue may be writing to it.
  void store(const std::string& array) {
    if (shared_.count(array)) throw NotVectorizable();
    const VectorValue& value = state_.variables.at(array).value;
    const VectorValue& stored = state_.variables.at(has_stored + array).value;
    const std::string operands = name_of(value.lane) + ", " + array + ", " + value.code;
    if (stored.code == splat("1", Lane::i32).code) {
      code_ += "  CLWHY_STORE(" + operands + ");\n";
      return;
    }
    const VectorValue mask = name(as_mask(stored));
    code_ += "  CLWHY_STORE_WHERE(" + operands + ", " + mask.code + ");\n";
  }

  void fold() {
    const std::optional<std::size_t> combine = find_function("clwhy_combine");
    if (!combine) throw NotVectorizable();
    const VectorValue values = state_.variables.at(returned_value).value;
    const VectorValue total = inline_call(*combine, {{"clwhy_total", values.lane}, values});
    code_ += "  return " + total.code + ";\n";
  }

  void declare(const std::string& identifier, const VectorValue& value, std::string uniform = {}) {
    const bool assignable = uniform.empty();
    const Variable variable{value, false, assignable, std::move(uniform)};
    if (!state_.variables.insert({identifier, variable}).second) throw NotVectorizable();
  }

  const std::string& take_new_identifier() {
    const Token& token = take();
    const bool hides = calls_ == 0 && (token.is("i") || arrays_.count(token.text));
    if (!token.is_identifier() || lane_named(token.text) || hides) throw NotVectorizable();
    return token.text;
  }

  Lane expect_type() {
    while (accept("const") || accept("static") || accept("inline")) {
    }
    const std::optional<Lane> lane = accept_type();
    if (!lane) throw NotVectorizable();
    return *lane;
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
    if (accept("for")) return loop();
    accept("const");
    if (accept("return")) {
      leave();
    } else if (const std::optional<Lane> lane = accept_type()) {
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
    const bool guarded = std::exchange(state_.guarded, true);
    State taken = state_;
    statement();
    std::swap(taken, state_);
    if (accept("else")) statement();
    state_.guarded = guarded;
    state_.has_written = state_.has_written || taken.has_written;
    state_.may_have_left = state_.may_have_left || taken.may_have_left;
    for (auto& [identifier, variable] : state_.variables) {
      const auto other = taken.variables.find(identifier);
      if (other == taken.variables.end()) throw NotVectorizable();
      if (other->second.value.code == variable.value.code) continue;
      variable.value = name(
          convert(choose(condition, other->second.value, variable.value), variable.value.lane));
    }
  }

  // Elements that have returned keep what they had.
  void assign_unless_left(Variable& variable, const VectorValue& value) {
    const Lane lane = variable.value.lane;
    VectorValue next = convert(value, lane);
    if (state_.may_have_left)
      next = convert(choose(state_.variables.at(has_left).value, variable.value, next), lane);
    variable.value = name(next);
  }

  void leave() {
    // The other elements would keep the loop going, however early most of them leave it.
    const bool has_value = state_.variables.count(returned_value) != 0;
    if (state_.in_loop || peek().is(";") == has_value) throw NotVectorizable();
    if (has_value) {
      const VectorValue value = expression();
      assign_unless_left(state_.variables.at(returned_value), value);
    }
    state_.variables.at(has_left).value = splat("1", Lane::i32);
    state_.may_have_left = true;
  }

  // Scalar code, up to the `;`, `)` or `]` that ends it, from numbers and uniform variables alone.
  std::string uniform_code(std::string_view end) {
    std::string code;
    for (int depth = 0; depth > 0 || !accept(end);) {
      const Token& token = take();
      const auto found = state_.variables.find(token.text);
      if (found != state_.variables.end() && !found->second.uniform.empty()) {
        code += found->second.uniform + " ";
        continue;
      }
      const bool bracket = token.is("(") || token.is(")");
      if (token.kind != Token::Kind::number && !bracket && precedence(token) == 0)
        throw NotVectorizable();
      depth += token.is("(") - token.is(")");
      code += token.text + " ";
    }
    return code;
  }

  std::string loop_step(const std::string& counter) {
    const bool postfix = accept(counter);
    std::string op = take().text;
    if (postfix && (op == "+=" || op == "-=")) return op + uniform_code(")");
    if (op != "++" && op != "--") throw NotVectorizable();
    if (!postfix) expect(counter);
    expect(")");
    return op;
  }

  void loop() {
    // A condition may be all that keeps its bounds sensible.
    if (state_.guarded || state_.may_have_left) throw NotVectorizable();
    std::map<std::string, std::string> carried;
    for (auto& [identifier, variable] : state_.variables) {
      if (variable.assignable) carried[identifier] = (variable.value = name(variable.value)).code;
    }
    expect("(");
    const Lane lane = expect_type();
    const std::string counter = take_new_identifier();
    const std::string scalar = new_name();
    expect("=");
    code_ += "  for (" + name_of(lane) + " " + scalar + " = " + uniform_code(";") + "; ";
    declare(counter, splat(scalar, lane), scalar);
    code_ += uniform_code(";") + "; ";
    code_ += scalar + loop_step(counter) + ") {\n";
    const bool in_loop = std::exchange(state_.in_loop, true);
    statement();
    state_.in_loop = in_loop;
    state_.variables.erase(counter);
    for (const auto& [identifier, variable] : carried) {
      std::string& current = state_.variables.at(identifier).value.code;
      if (current != variable) code_ += "  " + variable + " = " + current + ";\n";
      current = variable;
    }
    code_ += "  }\n";
    read_after_write_ = read_after_write_ || state_.has_written;
  }

  void declaration(Lane lane) {
    const std::string& identifier = take_new_identifier();
    declare(identifier, accept("=") ? name(convert(expression(), lane)) : splat("0", lane));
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
    const int level = precedence({Token::Kind::punctuation, arithmetic});
    if (!steps && op != "=" && (op.back() != '=' || level == 0 || level == 7))
      throw NotVectorizable();
    VectorValue value = steps ? splat("1", Lane::i32) : expression();
    if (op != "=") value = vector_binary(arithmetic, variable->value, value);
    if (!variable->is_array) {
      variable->value = name(convert(value, variable->value.lane));
      return;
    }
    assign_unless_left(*variable, value);
    Variable& stored = state_.variables.at(has_stored + identifier);
    const VectorValue always = splat("1", Lane::i32);
    if (!state_.may_have_left) stored.value = always;
    if (stored.value.code != always.code) assign_unless_left(stored, always);
    written_.insert(identifier);
    state_.has_written = true;
  }

  VectorValue expression() {
    VectorValue condition = binary(1);
    if (!accept("?")) return condition;
    const bool guarded = std::exchange(state_.guarded, true);
    const VectorValue chosen = expression();
    expect(":");
    const VectorValue other = expression();
    state_.guarded = guarded;
    return choose(condition, chosen, other);
  }

  VectorValue binary(int weakest) {
    VectorValue left = operand();
    while (precedence(peek()) >= weakest) {
      const Token& op = take();
      const bool guarded =
          std::exchange(state_.guarded, state_.guarded || op.is("&&") || op.is("||"));
      left = vector_binary(op.text, left, binary(precedence(op) + 1));
      if (left.is_mask) left = name(left);
      state_.guarded = guarded;
    }
    return left;
  }

  // `*alpha`, `alpha[0]` or `table[k]`: one load serves all lanes.
  std::optional<VectorValue> accept_shared() {
    const bool starred = peek().is("*");
    const auto array = arrays_.find(peek(starred ? 1 : 0).text);
    if (calls_ > 0 || array == arrays_.end() || is_element_at(tokens_, at_, array->first))
      return std::nullopt;
    if (!starred && !peek(1).is("[")) throw NotVectorizable();
    at_ += 2;
    const std::string index = starred ? "0 " : uniform_code("]");
    std::size_t& reach = shared_[array->first];
    const std::size_t digits = index.find_first_not_of("0123456789");
    if (digits > 0 && digits < 9 && digits + 1 == index.size()) {
      reach = std::max<std::size_t>(reach, std::strtoul(index.c_str(), nullptr, 0) + 1);
    } else if (state_.guarded || state_.may_have_left) {
      throw NotVectorizable();  // The condition may be what keeps the index within the array.
    }
    return name(splat(array->first + "[" + index + "]", array->second));
  }

  VectorValue operand() {
    if (std::optional<VectorValue> shared = accept_shared()) return std::move(*shared);
    const std::string identifier = peek().text;
    if (const Variable* variable = accept_variable()) {
      if (variable->is_array && state_.has_written && !written_.count(identifier))
        read_after_write_ = true;
      return variable->value;
    }
    const Token& token = take();
    if (token.kind == Token::Kind::number)
      return vector_literal(token.text, target_.double_literals);
    if (token.is("-") || token.is("+") || token.is("!") || token.is("~"))
      return vector_unary(token.text, operand());
    if (token.is("(")) return bracketed();
    if (token.is("i") && calls_ == 0) return index();
    if (!accept("(")) return vector_constant(token.text, target_.double_literals);
    std::vector<VectorValue> arguments;
    do arguments.push_back(expression());
    while (accept(","));
    expect(")");
    if (const std::optional<std::size_t> definition = find_function(token.text)) {
      if (has_vector_form(token.text)) throw NotVectorizable();  // It overloads a built-in.
      return inline_call(*definition, arguments);
    }
    const auto [call, value] = vector_call(token.text, arguments, target_.cpu);
    VectorValue result = name(value);
    if (!starts_with(token.text, "as_")) built_ins_.emplace(result.code, call);
    return result;
  }

  // Where the preamble's definition of a function starts.
  std::optional<std::size_t> find_function(const std::string& function) const {
    std::optional<std::size_t> found;
    std::size_t start = 0;
    bool named = false;
    int depth = 0;
    for (std::size_t at = 0; at < body_start_; ++at) {
      const Token& token = tokens_[at];
      named = named || (depth == 0 && token.is(function) && tokens_[at + 1].is("("));
      if (named && token.is("{")) {
        if (found) throw NotVectorizable();  // It is overloaded.
        found = start;
      }
      named = named && !token.is("{") && !token.is(";");
      depth += token.is("{") - token.is("}");
      if (depth == 0 && (token.is("}") || token.is(";"))) start = at + 1;
    }
    return found;
  }

  VectorValue inline_call(std::size_t definition, const std::vector<VectorValue>& arguments) {
    constexpr int deepest = 8;
    if (++calls_ > deepest) throw NotVectorizable();
    const std::size_t resume = std::exchange(at_, definition);
    State caller;
    std::swap(caller, state_);
    state_.guarded = caller.guarded || caller.may_have_left;
    declare(has_left, splat("0", Lane::i32));
    declare(returned_value, splat("0", expect_type()));
    take();
    expect("(");
    for (const VectorValue& argument : arguments) {
      const VectorValue value = name(convert(argument, expect_type()));
      declare(take_new_identifier(), value);
      expect(&argument == &arguments.back() ? ")" : ",");
    }
    statement();
    VectorValue result = state_.variables.at(returned_value).value;
    std::swap(caller, state_);
    at_ = resume;
    --calls_;
    return result;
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
    const VectorValue lanes{"((CLWHY_V(int))(CLWHY_V(CLWHY_LANES_)))", Lane::i32};
    return vector_binary("+", splat("i", lane_named(target_.index_type).value_or(Lane::u32)),
                         lanes);
  }

  Tokens tokens_;
  std::size_t body_start_;
  std::size_t at_;
  const VectorTarget& target_;
  std::string code_;
  std::size_t names_ = 0;
  int calls_ = 0;
  State state_;
  std::map<std::string, VectorCall> built_ins_;
  std::map<std::string, Lane> arrays_;
  std::map<std::string, std::size_t> shared_;
  std::set<std::string> written_;
  bool read_after_write_ = false;
};

}  // namespace

bool is_element_at(const Tokens& body, std::size_t at, const std::string& name) {
  const bool member = at > 0 && body[at - 1].is_any({".", "->"});
  return !member && at + 3 < body.size() && body[at].is(name) && body[at + 1].is("[") &&
         body[at + 2].is("i") && body[at + 3].is("]");
}

bool is_indexed(const Tokens& body, const std::string& name) {
  for (std::size_t at = 0; at < body.size(); ++at) {
    if (is_element_at(body, at, name)) return true;
  }
  return false;
}

std::optional<VectorBody> vectorize(const ElementCode& element, const VectorTarget& target) {
  constexpr std::size_t longest = 4000;  // Bounds the parser's recursion.
  if (element.preamble.size() > longest || element.body.size() > longest) return std::nullopt;
  try {
    return Vectorizer(element, target).run();
  } catch (const NotVectorizable&) {
    return std::nullopt;
  }
}

}  // namespace clwhy::detail
