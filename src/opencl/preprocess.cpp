// Enough of the C preprocessor to learn what a kernel refers to. No OpenCL call returns the
// preprocessed source, and a plain text search would be fooled by macros and disabled code.

#include <algorithm>
#include <map>
#include <set>

#include "opencl/condition.hpp"
#include "opencl/tokens.hpp"

namespace clwhy::opencl {
namespace {

struct Macro {
  bool takes_arguments = false;
  std::vector<std::string> parameters;
  Tokens body;
  bool certain = true;
};

// Whether the compiler sees a region of the source.
enum class Reach { no, maybe, yes };

struct Conditional {
  Reach branch;  // The current branch, with the enclosing ones.
  Reach taken;   // Any branch so far.
};

bool may_be_predefined(const std::string& name) {
  for (const char* prefix :
       {"_", "cl_", "cles_", "CL", "FP_", "FLT_", "DBL_", "M_", "POCL", "true"}) {
    if (name.rfind(prefix, 0) == 0) return true;
  }
  return false;
}

std::string options_as_directives(std::string_view build_options) {
  std::string text;
  for (std::string word : split_options(build_options)) {
    word.erase(std::remove(word.begin(), word.end(), '"'), word.end());
    if (word.rfind("-include", 0) == 0) text += "#include\n";
    if (word.rfind("-U", 0) == 0) text += "#undef " + word.substr(2) + "\n";
    if (word.rfind("-D", 0) != 0) continue;
    if (word.find('=') == std::string::npos) word += "=1";
    word[word.find('=')] = ' ';
    text += "#define " + word.substr(2) + "\n";
  }
  return text;
}

Macro parse_macro(const Tokens& line) {
  Macro macro;
  std::size_t at = 1;
  macro.takes_arguments = at < line.size() && line[at].is("(") && !line[at].follows_space;
  for (bool open = macro.takes_arguments; open && at < line.size(); ++at) {
    if (line[at].is_identifier()) macro.parameters.push_back(line[at].text);
    if (line[at].is("...") && !line[at - 1].is_identifier())
      macro.parameters.emplace_back("__VA_ARGS__");
    open = !line[at].is(")");
  }
  macro.body.assign(line.begin() + at, line.end());
  return macro;
}

// Reads "(a, b)" from `at` on, and leaves `at` on the closing parenthesis. The last of `count`
// arguments takes any surplus, as a variadic macro needs.
std::vector<Tokens> read_arguments(const Tokens& input, std::size_t& at, std::size_t count) {
  std::vector<Tokens> arguments(1);
  for (int depth = 1; ++at < input.size();) {
    depth += input[at].is("(") - input[at].is(")");
    if (depth == 0) break;
    if (depth == 1 && input[at].is(",") && arguments.size() < count) {
      arguments.emplace_back();
    } else {
      arguments.back().push_back(input[at]);
    }
  }
  arguments.resize(count);
  return arguments;
}

class Preprocessor {
 public:
  void read(const Tokens& tokens) {
    Tokens code;
    for (auto first = tokens.begin(); first != tokens.end();) {
      const auto last =
          std::find_if(first + 1, tokens.end(), [](const Token& t) { return t.starts_line; });
      if (first->is("#")) {
        emit(code);
        if (last - first > 1) directive(first[1].text, Tokens(first + 2, last));
      } else if (reach() != Reach::no) {
        code.insert(code.end(), first, last);
      }
      first = last;
    }
    emit(code);
  }

  Preprocessed result;

 private:
  Reach reach() const { return conditionals_.empty() ? Reach::yes : conditionals_.back().branch; }

  void emit(Tokens& code) {
    for (Token& token : expand(code)) {
      token.certain = token.certain && reach() == Reach::yes;
      result.tokens.push_back(std::move(token));
    }
    code.clear();
  }

  void directive(const std::string& name, const Tokens& line) {
    if (name == "if" || name == "ifdef" || name == "ifndef") {
      open_branch(Reach::no, name, line);
    } else if (name == "elif" || name == "else" || name == "endif") {
      if (conditionals_.empty()) return;
      const Reach taken = conditionals_.back().taken;
      conditionals_.pop_back();
      if (name != "endif") open_branch(taken, name, line);
    } else if (reach() == Reach::no) {
      return;
    } else if (name == "include") {
      result.complete = false;
    } else if ((name == "define" || name == "undef") && !line.empty()) {
      define(line, name == "define");
    }
  }

  void define(const Tokens& line, bool defined) {
    if (line[0].is("BLOCK_LEN")) result.defines_block_len = true;
    std::vector<Macro>& alternatives = macros_[line[0].text];
    if (reach() == Reach::yes) alternatives.clear();
    if (defined) alternatives.push_back(parse_macro(line));
    for (Macro& macro : alternatives) macro.certain = reach() == Reach::yes;
  }

  void open_branch(Reach taken, const std::string& name, const Tokens& line) {
    Reach holds = Reach::yes;
    if (name != "else") {
      Tokens test = line;
      if (name == "ifdef" || name == "ifndef")
        test.insert(test.begin(), {Token::Kind::identifier, "defined"});
      const std::optional<bool> truth = evaluate(test);
      holds = !truth ? Reach::maybe : *truth != (name == "ifndef") ? Reach::yes : Reach::no;
    }
    const Reach open = taken == Reach::yes  ? Reach::no
                       : taken == Reach::no ? Reach::yes
                                            : Reach::maybe;
    conditionals_.push_back({std::min({reach(), holds, open}), std::max(taken, holds)});
  }

  Token definedness(const std::string& name) const {
    const auto found = macros_.find(name);
    const bool defined = found != macros_.end() && !found->second.empty();
    Token token{Token::Kind::number, defined ? "1" : "0"};
    token.certain =
        defined ? found->second[0].certain : result.complete && !may_be_predefined(name);
    return token;
  }

  std::optional<bool> evaluate(const Tokens& line) {
    Tokens test;
    for (std::size_t at = 0; at < line.size(); ++at) {
      const bool bracketed = at + 2 < line.size() && line[at + 1].is("(");
      if (line[at].is("defined") && at + 1 < line.size()) {
        test.push_back(definedness(line[at + 1 + bracketed].text));
        at += bracketed ? 3 : 1;
      } else {
        test.push_back(line[at]);
      }
    }
    in_condition_ = true;
    test = expand(test);
    in_condition_ = false;
    for (Token& token : test) {
      if (!token.certain && token.kind != Token::Kind::number) return std::nullopt;
      if (token.is_identifier() && definedness(token.text).is("0")) token = definedness(token.text);
    }
    return evaluate_condition(test);
  }

  const std::vector<Macro>* expandable(const Token& token) const {
    if (!token.is_identifier() || (token.is("BLOCK_LEN") && !in_condition_)) return nullptr;
    const auto found = macros_.find(token.text);
    const bool usable =
        found != macros_.end() && !found->second.empty() && !expanding_.count(token.text);
    return usable ? &found->second : nullptr;
  }

  Tokens expand(const Tokens& input) {
    constexpr int deepest = 100;
    constexpr std::size_t most_tokens = 1'000'000;
    Tokens output;
    expanded_ += input.size() + 1;
    if (depth_ >= deepest || expanded_ > most_tokens) {
      result.complete = false;
      return output;
    }
    ++depth_;
    for (std::size_t at = 0; at < input.size(); ++at) {
      output.push_back(input[at]);
      // An expansion may end in the name of a macro whose arguments follow it.
      while (!output.empty() && expand_last(output, input, at)) {
        if (at + 1 >= input.size() || !input[at + 1].is("(") || ++expanded_ > most_tokens) break;
      }
    }
    --depth_;
    return output;
  }

  // Replaces the last token of `output` by every definition that it may have.
  bool expand_last(Tokens& output, const Tokens& input, std::size_t& at) {
    const std::vector<Macro>* alternatives = expandable(output.back());
    if (!alternatives) return false;
    const bool called = at + 1 < input.size() && input[at + 1].is("(");
    if (alternatives->front().takes_arguments && !called) return false;
    const Token name = output.back();
    output.pop_back();
    const std::size_t start = at;
    for (const Macro& macro : *alternatives) {
      std::vector<Tokens> arguments(macro.parameters.size());
      if (macro.takes_arguments && called) {
        at = start + 1;
        arguments = read_arguments(input, at, macro.parameters.size());
      }
      const Tokens replaced = substitute(macro, arguments);
      expanding_.insert(name.text);
      for (Token& token : expand(replaced)) {
        token.certain = token.certain && name.certain && macro.certain;
        output.push_back(std::move(token));
      }
      expanding_.erase(name.text);
    }
    // Where the macro may be undefined, its name may mean a built-in function.
    if (!alternatives->front().certain && name.text.rfind("get_", 0) == 0) result.complete = false;
    return true;
  }

  Tokens substitute(const Macro& macro, const std::vector<Tokens>& arguments) {
    const Tokens& body = macro.body;
    Tokens output;
    bool left_is_empty = true;
    for (std::size_t at = 0; at < body.size(); ++at) {
      if (body[at].is("##") || body[at].is("#")) continue;
      const bool pasted = at > 0 && body[at - 1].is("##");
      const bool raw = pasted || (at + 1 < body.size() && body[at + 1].is("##"));
      const auto parameter =
          std::find(macro.parameters.begin(), macro.parameters.end(), body[at].text);
      Tokens piece{body[at]};
      if (at > 0 && body[at - 1].is("#")) {
        piece = {{Token::Kind::quoted, "\"\""}};
      } else if (parameter != macro.parameters.end()) {
        const Tokens& argument = arguments[parameter - macro.parameters.begin()];
        piece = raw ? argument : expand(argument);
      }
      const bool joins = pasted && !left_is_empty && !piece.empty() && !output.back().is(",");
      if (joins) paste(output.back(), piece.front());
      output.insert(output.end(), piece.begin() + joins, piece.end());
      left_is_empty = piece.empty() && (!pasted || left_is_empty);
      expanded_ += piece.size();
    }
    return output;
  }

  void paste(Token& left, const Token& right) {
    left.text += right.text;
    expanded_ += left.text.size();
    // Of several possible spellings only one is formed here, so a name may go unseen.
    if (!left.certain || !right.certain) result.complete = false;
  }

  std::map<std::string, std::vector<Macro>> macros_;
  std::vector<Conditional> conditionals_;
  std::set<std::string> expanding_;
  bool in_condition_ = false;
  int depth_ = 0;
  std::size_t expanded_ = 0;
};

}  // namespace

Preprocessed preprocess(std::string_view source, std::string_view build_options) {
  Preprocessor preprocessor;
  preprocessor.read(tokenize(options_as_directives(build_options)));
  preprocessor.result.defines_block_len = false;
  preprocessor.read(tokenize(source));
  return std::move(preprocessor.result);
}

}  // namespace clwhy::opencl
