// Code with macros goes to the driver as a string constant: each run of lines between directives
// becomes the argument of a macro that spells it out, and a kernel copies the string to the host.

#include "launch/expansion.hpp"

#include <algorithm>
#include <sstream>

namespace clwhy::detail {
namespace {

constexpr std::size_t longest_expansion = 60000;  // OpenCL promises 64 KiB of constants.

bool is_harmless_pragma(const Tokens& tokens, std::size_t at) {
  const auto is = [&](std::size_t ahead, const char* word) {
    return at + ahead < tokens.size() && tokens[at + ahead].is(word);
  };
  return is(1, "unroll") || (is(1, "OPENCL") && is(2, "EXTENSION"));
}

std::optional<Tokens> without_pragmas(const Tokens& tokens) {
  Tokens kept;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    if (!tokens[at].is_directive({"pragma"})) {
      kept.push_back(tokens[at]);
      continue;
    }
    if (!is_harmless_pragma(tokens, at)) return std::nullopt;
    kept.pop_back();
    while (at + 1 < tokens.size() && tokens[at + 1].in_directive > 1) ++at;
  }
  return kept;
}

// Spaces between all tokens keep an expansion from running two of them together.
std::optional<std::string> string_pieces(const Tokens& tokens) {
  std::string text;
  int depth = 0;
  for (std::size_t at = 0; at < tokens.size(); ++at) {
    const Token& token = tokens[at];
    const bool code = token.in_directive == 0;
    const bool opens = code && (at == 0 || tokens[at - 1].in_directive != 0);
    const bool closes = code && (at + 1 == tokens.size() || tokens[at + 1].in_directive != 0);
    if (code) depth += token.is("(") - token.is(")");
    if (depth < 0 || (closes && depth != 0) || (opens && token.is("("))) return std::nullopt;
    const bool joined = token.in_directive == 4 && token.is("(") && !token.follows_space;
    text += opens ? "\nCLWHY_EXPANDED(( " : token.in_directive == 1 ? "\n" : joined ? "" : " ";
    text += token.text + (closes ? " )) \"\\n\"" : "");
  }
  return text;
}

std::optional<Tokens> ask_driver(ContextState& context, const Tokens& tokens,
                                 const std::string& options, const std::string& all_options) {
  const std::optional<std::string> pieces = string_pieces(tokens);
  if (!pieces) return std::nullopt;
  // The driver's own macros for built-ins must keep their names.
  Names built_in;
  for (const Tokens& list : {tokens, tokenize(all_options)}) {
    for (const Token& token : list) {
      if (has_vector_form(token.text)) built_in.insert(token.text);
    }
  }
  std::string source;
  for (const std::string& name : macro_names({}, all_options)) built_in.erase(name);
  for (const std::string& name : built_in)
    source +=
        "#ifdef " + name + "\n#undef " + name + "\n#define " + name + " " + name + "\n#endif\n";
  source +=
      "#define CLWHY_TEXT(code) #code\n#define CLWHY_EXPANDED(code) CLWHY_TEXT(code)\n"
      "__constant char clwhy_text[] = \"\"" +
      *pieces + "\n;\n" + undefine(macro_names(tokens, all_options)) +
      "__kernel void clwhy_run(__global char* out) {\n"
      "  if (sizeof clwhy_text > " +
      std::to_string(longest_expansion) +
      ") return;\n"
      "  for (size_t n = 0; n < sizeof clwhy_text; ++n) out[n] = clwhy_text[n];\n}\n";
  const Recipe recipe{source, options};
  std::istringstream lines(remembered(context, recipe, [&] {
    const std::string bytes =
        run_on_bytes(context, recipe, std::string(longest_expansion, '\0'), 1);
    return bytes.substr(0, bytes.find('\0'));
  }));
  std::string code;
  for (std::string line; std::getline(lines, line);) code += line.substr(1, line.size() - 2) + " ";
  return tokenize(code);
}

}  // namespace

std::optional<ElementCode> expand_element(ContextState& context, const std::string& preamble,
                                          const std::string& parameters, const std::string& body,
                                          const std::string& options) {
  const std::string text =
      preamble + "\n\nclwhy_parameters " + parameters + " clwhy_body\n" + body + "\n\n;";
  const std::string all_options = options + " " + driver_settings();
  if (reads_outside(text, all_options) || !is_plain_text(text + "\n" + all_options))
    return std::nullopt;
  std::optional<Tokens> tokens = without_pragmas(tokenize(text));
  const auto is_directive = [](const Token& token) { return token.in_directive != 0; };
  try {
    if (tokens && (std::any_of(tokens->begin(), tokens->end(), is_directive) ||
                   !macro_names({}, all_options).empty()))
      tokens = ask_driver(context, *tokens, options, all_options);
  } catch (const Error&) {
    return std::nullopt;
  }
  if (!tokens) return std::nullopt;

  const auto find = [&](const char* word) {
    return std::find_if(tokens->begin(), tokens->end(), [&](const Token& t) { return t.is(word); });
  };
  const auto list = find("clwhy_parameters");
  const auto start = find("clwhy_body");
  if (start == tokens->end() || list > start || find("_Pragma") != tokens->end())
    return std::nullopt;
  const TypeAliases aliases = find_type_aliases({tokens->begin(), list});
  Parameters declared = parse_parameters({list + 1, start});
  resolve_aliases(declared, aliases);
  for (Token& token : *tokens) {
    if (const auto alias = aliases.find(token.text); alias != aliases.end())
      token.text = alias->second;
  }
  return ElementCode{{tokens->begin(), list}, std::move(declared), {start + 1, tokens->end()}};
}

}  // namespace clwhy::detail
