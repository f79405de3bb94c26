#include "opencl/tokens.hpp"

#include <algorithm>
#include <utility>

namespace clwhy::opencl {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
bool is_word(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c & 0x80);
}

std::string join_continued_lines(std::string_view source) {
  std::string joined;
  for (std::size_t at = 0; at < source.size(); ++at) {
    const std::size_t next = source[at] == '\\' ? source.find_first_not_of(" \t\r", at + 1) : at;
    if (next != at && next < source.size() && source[next] == '\n') {
      at = next;
    } else {
      joined += source[at];
    }
  }
  return joined;
}

std::size_t number_length(std::string_view text) {
  std::size_t end = 1;
  for (; end < text.size(); ++end) {
    const bool after_exponent =
        std::string_view("eEpP").find(text[end - 1]) != std::string_view::npos;
    const bool sign = after_exponent && (text[end] == '+' || text[end] == '-');
    if (!is_word(text[end]) && text[end] != '.' && !sign) break;
  }
  return end;
}

// An unclosed quote, as in the prose of a disabled block, ends with its line.
std::size_t quoted_length(std::string_view text) {
  std::size_t end = 1;
  while (end < text.size() && text[end] != text[0] && text[end] != '\n') {
    end += text[end] == '\\' ? 2 : 1;
  }
  return end < text.size() && text[end] == text[0] ? end + 1 : std::min(end, text.size());
}

std::pair<Token::Kind, std::size_t> classify_token(std::string_view text) {
  if (is_digit(text[0]) || (text[0] == '.' && text.size() > 1 && is_digit(text[1]))) {
    return {Token::Kind::number, number_length(text)};
  }
  if (is_word(text[0])) {
    return {Token::Kind::identifier,
            std::find_if_not(text.begin(), text.end(), is_word) - text.begin()};
  }
  if (text[0] == '"' || text[0] == '\'') return {Token::Kind::quoted, quoted_length(text)};
  for (const std::string_view symbol :
       {"<<=", ">>=", "...", "##", "&&", "||", "==", "!=", "<=", ">=", "<<", ">>",
        "++",  "--",  "->",  "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^="}) {
    if (text.substr(0, symbol.size()) == symbol) return {Token::Kind::punctuation, symbol.size()};
  }
  return {Token::Kind::punctuation, 1};
}

// The length of the blank or comment at the start of `text`.
std::size_t gap_length(std::string_view text) {
  if (text.substr(0, 2) == "//") return std::min(text.find('\n'), text.size());
  if (text.substr(0, 2) == "/*") return std::min(text.find("*/", 2), text.size() - 2) + 2;
  return is_blank(text[0]) ? 1 : 0;
}

}  // namespace

std::string_view without_bom(std::string_view source) {
  return source.substr(source.substr(0, 3) == "\xEF\xBB\xBF" ? 3 : 0);
}

Tokens tokenize(std::string_view source) {
  const std::string joined = join_continued_lines(without_bom(source));
  Tokens tokens;
  bool starts_line = true;
  bool follows_space = false;
  for (std::string_view rest = joined; !rest.empty();) {
    if (const std::size_t gap = gap_length(rest)) {
      starts_line = starts_line || rest[0] == '\n';
      follows_space = true;
      rest.remove_prefix(gap);
      continue;
    }
    const auto [kind, length] = classify_token(rest);
    tokens.push_back({kind, std::string(rest.substr(0, length)), starts_line, follows_space});
    starts_line = follows_space = false;
    rest.remove_prefix(length);
  }
  return tokens;
}

int precedence(const Token& token) {
  static constexpr std::pair<std::string_view, int> levels[] = {
      {"||", 1}, {"&&", 2}, {"|", 3}, {"^", 4},  {"&", 5},  {"==", 6},
      {"!=", 6}, {"<", 7},  {">", 7}, {"<=", 7}, {">=", 7}, {"<<", 8},
      {">>", 8}, {"+", 9},  {"-", 9}, {"*", 10}, {"/", 10}, {"%", 10}};
  for (const auto& [symbol, level] : levels) {
    if (token.is(symbol)) return level;
  }
  return 0;
}

std::vector<std::string> split_options(std::string_view build_options) {
  std::vector<std::string> words(1);
  bool quoted = false;
  for (const char c : build_options) {
    const std::string& word = words.back();
    if (c == '"') quoted = !quoted;
    if (quoted || !is_blank(c)) {
      words.back() += c;
    } else if (!word.empty() && word != "-D" && word != "-U") {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

}  // namespace clwhy::opencl
