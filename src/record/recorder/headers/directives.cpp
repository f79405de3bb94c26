#include "record/recorder/headers/directives.hpp"

namespace clwhy::recorder::headers {
namespace {

using std::string_view;

constexpr int most_expansions = 1024, most_replacements = 256, deepest_argument = 32;
constexpr size_t longest_expansion = 8192;

bool is_blank(char c) { return c == ' ' || c == '\t' || c == '\v' || c == '\f' || c == '\0'; }
bool is_in_word(char c) {
  return c == '_' || (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

string_view trimmed(string_view text) {
  while (!text.empty() && is_blank(text.back())) text.remove_suffix(1);
  return without_leading_space(text);
}

// With splices removed, and every line ending in '\n'.
String logical_lines(string_view source) {
  if (source.starts_with("\xEF\xBB\xBF")) source.remove_prefix(3);
  String lines(source);
  size_t size = 0;
  for (size_t i = 0; i < lines.size(); i++) {
    if (lines[i] == '\r' && lines[i + 1] == '\n') continue;
    if (lines[i] != '\r' && lines[i] != '\n') {
      lines[size++] = lines[i];
      continue;
    }
    size_t end = i - (i > 0 && source[i] == '\n' && source[i - 1] == '\r'), blanks = 0;
    for (; end > 0 && is_blank(source[end - 1]); end--) blanks++;
    if (end > 0 && source[end - 1] == '\\')
      size -= blanks + 1;
    else
      lines[size++] = '\n';
  }
  lines.truncate(size);
  return lines;
}

// Splits "(a, f(b, c))" off the front. False if there is no whole list.
bool take_list(string_view& text, Vector<string_view>& items) {
  string_view rest = without_leading_space(text);
  if (take(rest, 1) != "(") return false;
  const char* start = rest.data();
  for (int depth = 0; !rest.empty();) {
    const string_view token = take_token(rest);
    if (depth == 0 && (token == "," || token == ")")) {
      items.add(trimmed({start, token.data()}));
      start = rest.data();
      if (token == ",") continue;
      text = rest;
      return true;
    }
    depth += (token == "(") - (token == ")");
  }
  return false;
}

// Expands a text once for each way of picking a definition, or none, for the macros that it meets.
class Expander {
 public:
  explicit Expander(const Vector<String>& definitions) : definitions_(definitions) {}

  bool is_exact() const { return is_exact_; }

  String expand(string_view text, int depth = 0) {
    // A macro is not replaced within its own replacement, which ends where `tail` bytes are left.
    struct Active {
      const String* definition;
      size_t tail;
    };
    Vector<Active> active;
    String result, buffer;
    while (!text.empty()) {
      const string_view token = take_token(text);
      const String* definition = is_in_word(token[0]) ? definition_of(token) : nullptr;
      const bool is_active = std::any_of(active.begin(), active.end(), [&](const Active& it) {
        return it.definition == definition && it.tail <= text.size();
      });
      String replacement;
      if (!definition || is_active || !replace(*definition, text, replacement, depth)) {
        result += token;
        continue;
      }
      // Those whose replacement is used up have ended.
      while (active.size() && active.end()[-1].tail > text.size())
        active.truncate(active.size() - 1);
      active.add({definition, text.size()});
      buffer = std::move(replacement += text);
      text = buffer.view();
    }
    return result;
  }

  // Moves on to the next way. False after the last.
  bool pick_again() {
    replacements_ = 0;
    for (; picks_.size(); picks_.truncate(picks_.size() - 1))
      if (Pick& last = picks_.end()[-1]; last.definition != definitions_.end()) {
        last.definition = find(last.name.view(), last.definition + 1);
        return true;
      }
    return false;
  }

 private:
  struct Pick {
    String name;
    const String* definition;  // the end stands for none
  };

  const String* find(string_view name, const String* from) const {
    return std::find_if(from, static_cast<const String*>(definitions_.end()),
                        [name](const String& it) {
                          return it.view().starts_with(name) && !is_in_word(it[name.size()]);
                        });
  }

  const String* definition_of(string_view name) {
    for (const Pick& pick : picks_)
      if (pick.name.view() == name)
        return pick.definition == definitions_.end() ? nullptr : pick.definition;
    const String* first = find(name, definitions_.begin());
    if (first == definitions_.end()) {
      if (name.starts_with("__") || name.starts_with("CL_VERSION_")) is_exact_ = false;
      return nullptr;
    }
    picks_.add({String(name), first});
    return first;
  }

  // Takes the macro's arguments, if it has any, from `text`.
  bool replace(const String& definition, string_view& text, String& result, int depth) {
    if (++replacements_ > most_replacements || depth > deepest_argument ||
        text.size() > longest_expansion)
      return is_exact_ = false;
    string_view body = definition.view();
    take_token(body);
    Vector<string_view> parameters, arguments;
    if (body.starts_with('(') && !(take_list(body, parameters) && take_list(text, arguments)))
      return false;
    const auto argument_for = [&](string_view& name) {
      const string_view wanted = name == "__VA_ARGS__" ? "..." : name;
      const size_t at =
          std::find(parameters.begin(), parameters.end(), wanted) - parameters.begin();
      if (at == parameters.size() || wanted.empty()) return false;
      name = at >= arguments.size() ? string_view()
             : wanted == "..."      ? string_view(arguments[at].begin(), arguments.end()[-1].end())
                                    : arguments[at];
      return true;
    };
    bool is_pasted = false;
    for (body = trimmed(body); !body.empty() && result.size() <= longest_expansion;) {
      const bool is_quoted = body.starts_with('#');
      if (is_quoted) body = without_leading_space({body.data() + 1, body.size() - 1});
      string_view token = take_token(body);
      const bool pastes_next = without_leading_space(body).starts_with("##");
      if (is_quoted) result += "\"";
      if (argument_for(token) && !is_quoted && !is_pasted && !pastes_next)
        result += expand(token, depth + 1).view();
      else
        result += token;
      if (is_quoted) result += "\"";
      is_pasted = pastes_next;
      if (!pastes_next) continue;
      take(body, body.find("##") + 2);
      body = without_leading_space(body);
    }
    if (!body.empty() || result.failed()) is_exact_ = false;
    return true;
  }

  const Vector<String>& definitions_;
  Vector<Pick> picks_;
  int replacements_ = 0;
  bool is_exact_ = true;
};

}  // namespace

string_view without_leading_space(string_view text) {
  while (!text.empty() && is_blank(text[0])) text.remove_prefix(1);
  return text;
}

string_view take_token(string_view& text) {
  if (text.empty()) return text;
  size_t size = 1;
  if (is_in_word(text[0])) {
    while (size < text.size() && is_in_word(text[size])) size++;
  } else if (text[0] == '"' || text[0] == '\'') {
    while (size < text.size() && text[size] != text[0] && text[size] != '\n')
      size += text[size] == '\\' ? 2 : 1;
    size = size < text.size() && text[size] == text[0] ? size + 1 : 1;
  }
  return take(text, size);
}

String directives_of(string_view source) {
  String lines = logical_lines(source), directives;
  if (lines.failed()) return lines;
  bool starts_line = true, in_directive = false;
  for (string_view rest = lines.view(); !rest.empty();) {
    if (rest.starts_with("//")) {
      take(rest, rest.find('\n'));
    } else if (rest.starts_with("/*")) {
      take(rest, rest.find("*/", 2));
      take(rest, 2);
      if (in_directive) directives += " ";
    } else if (starts_line && (rest[0] == '#' || rest.starts_with("%:"))) {
      take(rest, rest[0] == '#' ? 1 : 2);
      in_directive = true;
      starts_line = false;
    } else {
      // No comment begins within <a//b.h>.
      const bool is_name =
          in_directive && rest[0] == '<' && trimmed(directives.view()).ends_with("include");
      const string_view token = is_name ? take(rest, rest.find_first_of(">\n")) : take_token(rest);
      if (in_directive) directives += token;
      if (token == "\n") in_directive = false;
      starts_line = token == "\n" || (starts_line && is_blank(token[0]));
    }
  }
  return directives;
}

void Macros::define(string_view definition) {
  String copy(without_leading_space(definition));
  failed_ |= copy.failed();
  definitions_.add(std::move(copy));
}

bool Macros::expansions(string_view operand, Vector<String>& results) const {
  Expander expander(definitions_);
  for (int count = 0; count < most_expansions; count++) {
    results.add(expander.expand(operand));
    if (!expander.pick_again()) return expander.is_exact() && !results.failed();
  }
  return false;
}

}  // namespace clwhy::recorder::headers
