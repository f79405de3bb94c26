#include "launch/tokens.hpp"

#include <algorithm>
#include <iterator>
#include <sstream>
#include <utility>

namespace clwhy::detail {
namespace {

bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_blank(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
bool is_word(char c) {
  return is_digit(c) || c == '_' || c == '$' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
         (c & 0x80);
}

// The source with continued lines joined and every line ended by \n.
struct JoinedLines {
  explicit JoinedLines(std::string_view source) {
    for (std::size_t at = 0; at < source.size(); ++at) {
      const std::size_t next =
          source[at] == '\\' ? source.find_first_not_of(" \t\v\f", at + 1) : at;
      if (next != at && next < source.size() && (source[next] == '\n' || source[next] == '\r')) {
        const std::string_view ending = source.substr(next, 2);
        at = next + (ending == "\r\n" || ending == "\n\r");
      } else {
        text += source[at] == '\r' ? '\n' : source[at];
        offsets.push_back(at);
      }
    }
  }

  std::string text;
  std::vector<std::size_t> offsets;
};

std::size_t number_length(std::string_view text) {
  std::size_t end = 1;
  for (; end < text.size(); ++end) {
    const bool sign =
        (text[end] == '+' || text[end] == '-') && contains("eEpP", {&text[end - 1], 1});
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
       {"<<=", ">>=", "...", "##", "&&", "||", "==", "!=", "<=", ">=", "<<", ">>", "++", "--",
        "->",  "+=",  "-=",  "*=", "/=", "%=", "&=", "|=", "^=", "<%", "%>", "%:", "<:", ":>"}) {
    if (starts_with(text, symbol)) return {Token::Kind::punctuation, symbol.size()};
  }
  return {Token::Kind::punctuation, 1};
}

// The length of the blank or comment at the start of `text`.
std::size_t gap_length(std::string_view text) {
  if (starts_with(text, "//")) return std::min(text.find('\n'), text.size());
  if (starts_with(text, "/*")) return std::min(text.find("*/", 2), text.size() - 2) + 2;
  return is_blank(text[0]) ? 1 : 0;
}

}  // namespace

bool Token::is_any(std::initializer_list<std::string_view> others) const {
  return std::find(others.begin(), others.end(), text) != others.end();
}

std::string_view without_bom(std::string_view source) {
  return source.substr(starts_with(source, "\xEF\xBB\xBF") ? 3 : 0);
}

Tokens tokenize(std::string_view source) {
  const JoinedLines joined(source);
  Tokens tokens;
  bool starts_line = true;
  bool follows_space = false;
  std::size_t in_directive = 0;
  for (std::string_view rest = joined.text; !rest.empty();) {
    if (const std::size_t gap = gap_length(rest)) {
      starts_line = starts_line || rest[0] == '\n';
      follows_space = true;
      rest.remove_prefix(gap);
      continue;
    }
    const auto [kind, length] = classify_token(rest);
    in_directive = starts_line ? rest[0] == '#' : in_directive + (in_directive != 0);
    tokens.push_back({kind, std::string(rest.substr(0, length)),
                      joined.offsets[joined.text.size() - rest.size()], follows_space,
                      in_directive});
    starts_line = follows_space = false;
    rest.remove_prefix(length);
  }
  return tokens;
}

bool is_plain_text(std::string_view source) {
  for (const char last : std::string_view("=/'()!<>-")) {
    if (contains(source, std::string(2, '?') + last)) return false;
  }
  const Tokens tokens = tokenize(source);
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    const bool raw_string =
        at > 0 && token.text[0] == '"' && !token.follows_space && tokens[at - 1].text.back() == 'R';
    if (raw_string || contains(token.text, "push_macro") ||
        token.is_any({"<%", "%>", "%:", "<:", ":>", "__LINE__", "__COUNTER__"}))
      return false;
  }
  return true;
}

bool reads_outside(std::string_view source, std::string_view options) {
  for (const std::string& option : split_options(options)) {
    for (const char* start : {"-i", "--i", "@", "-X", "-Wp,", "-fmodule"}) {
      if (starts_with(option, start)) return true;
    }
  }
  // Comments and strings count too, so that no reading of them can be mistaken.
  const std::string text = JoinedLines(source).text + "\n" + std::string(options);
  for (const char* word : {"include", "import", "embed"}) {
    for (std::size_t at = text.find(word, 1); at != std::string::npos;
         at = text.find(word, at + 1)) {
      const std::size_t end = text.find_last_not_of(" \t\v\f", at - 1) + 1;
      for (const std::string_view before : {"#", "%:", "?\?=", "*/", "__has_"}) {
        if (end >= before.size() && text.compare(end - before.size(), before.size(), before) == 0)
          return true;
      }
    }
  }
  return contains(text, "?\?/") || contains(text, "__TIME") || contains(text, "__DATE__");
}

Names macro_names(const Tokens& source, std::string_view options) {
  Names names;
  for (std::size_t at = 1; at < source.size(); ++at) {
    if (source[at - 1].is_directive({"define", "undef"})) names.insert(source[at].text);
  }
  for (const std::string& option : split_options(options)) {
    if (!starts_with(option, "-D") && !starts_with(option, "-U")) continue;
    const auto first = std::find_if(option.begin() + 2, option.end(), is_word);
    names.emplace(first, std::find_if_not(first, option.end(), is_word));
  }
  return names;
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

std::vector<std::string> split_options(std::string_view options) {
  std::vector<std::string> words(1);
  bool quoted = false;
  for (const char c : options) {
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

std::vector<std::string> words_of(const std::string& list) {
  std::istringstream stream(list);
  return {std::istream_iterator<std::string>(stream), {}};
}

}  // namespace clwhy::detail
