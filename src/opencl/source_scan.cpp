#include "opencl/source_scan.hpp"

#include <algorithm>
#include <initializer_list>
#include <set>

#include "opencl/tokens.hpp"

namespace clwhy::opencl {
namespace {

using TokenIterator = Tokens::const_iterator;

struct TokenRange {
  TokenIterator first;
  TokenIterator last;
  TokenIterator begin() const { return first; }
  TokenIterator end() const { return last; }
};

// A function, from its parameters to its closing brace, or a constant's initializer.
struct Definition {
  TokenRange tokens;
  bool is_function;
};

struct Outline {
  std::multimap<std::string, Definition> definitions;
  std::multimap<std::string, TokenRange> kernel_parameters;
  bool balanced = true;
};

bool is_one_of(const Token& token, std::initializer_list<std::string_view> words) {
  return std::find(words.begin(), words.end(), token.text) != words.end();
}

// The bracket that closes the one at `open`, or `end`.
TokenIterator closing_bracket(TokenIterator open, TokenIterator end) {
  for (int depth = 0; open != end; ++open) {
    if (open->kind != Token::Kind::punctuation) continue;
    depth += is_one_of(*open, {"(", "{", "["}) - is_one_of(*open, {")", "}", "]"});
    if (depth == 0) break;
  }
  return open;
}

// The first of `stops` outside brackets, or `end`.
TokenIterator find_outside_brackets(TokenIterator at, TokenIterator end,
                                    std::initializer_list<std::string_view> stops) {
  for (; at != end && !is_one_of(*at, stops); ++at) {
    if (is_one_of(*at, {"(", "{", "["}) && (at = closing_bracket(at, end)) == end) break;
  }
  return at;
}

Tokens without_attributes(TokenRange range) {
  Tokens kept;
  for (auto at = range.first; at != range.last; ++at) {
    if (!is_one_of(*at,
                   {"__attribute__", "__attribute", "_Pragma", "__kernel_exec", "kernel_exec"})) {
      kept.push_back(*at);
      continue;
    }
    if (at->text.find("kernel") != std::string::npos) kept.push_back({at->kind, "kernel"});
    if (at + 1 == range.last || !at[1].is("(")) continue;
    if ((at = closing_bracket(at + 1, range.last)) == range.last) break;
  }
  return kept;
}

void outline_function(Outline& outline, TokenRange head, TokenIterator last) {
  const auto open = std::find_if(head.first, head.last, [](const Token& t) { return t.is("("); });
  if (open == head.first || open == head.last) return;
  const std::string& name = open[-1].text;
  outline.definitions.insert({name, {{open, last}, true}});
  if (std::any_of(head.first, open, [](const Token& t) {
        return is_one_of(t, {"kernel", "__kernel"});
      })) {
    outline.kernel_parameters.insert({name, {open + 1, head.last - 1}});
  }
  // Two heads for one body, from the sides of an undecided #if.
  if (closing_bracket(open, head.last) != head.last - 1) outline.balanced = false;
}

void outline_constants(Outline& outline, TokenRange declaration) {
  for (auto at = declaration.first; at != declaration.last; ++at) {
    if (!at->is("=") || at == declaration.first) continue;
    const auto last = find_outside_brackets(at, declaration.last, {",", "}"});
    outline.definitions.insert({at[-1].text, {{at, last}, false}});
    at = last - 1;
  }
}

Outline outline_source(const Tokens& tokens) {
  Outline outline;
  auto first = tokens.begin();
  for (auto at = first;
       (at = find_outside_brackets(at, tokens.end(), {";", "{"})) != tokens.end();) {
    const auto last = at->is("{") ? closing_bracket(at, tokens.end()) : at;
    if (last == tokens.end()) break;
    if (at->is(";")) {
      outline_constants(outline, {first, last});
      first = last + 1;
    } else if (at != first && at[-1].is(")")) {
      outline_function(outline, {first, at}, last);
      first = last + 1;
    }
    at = last + 1;
  }
  outline.balanced = outline.balanced && first == tokens.end();
  return outline;
}

// Every identifier in the function `name` and in what it refers to.
std::set<std::string> reachable_names(const Outline& outline, const std::string& name,
                                      bool certain_only) {
  std::set<std::string> names;
  std::set<const Definition*> visited;
  std::vector<const Definition*> pending;
  const auto visit = [&](const std::string& target, bool called) {
    const auto [first, last] = outline.definitions.equal_range(target);
    if (certain_only && first != last && std::next(first) != last) return;
    for (auto at = first; at != last; ++at) {
      if (certain_only && at->second.is_function != called) continue;
      if (visited.insert(&at->second).second) pending.push_back(&at->second);
    }
  };
  visit(name, true);
  while (!pending.empty()) {
    const TokenRange range = pending.back()->tokens;
    pending.pop_back();
    for (auto at = range.first; at != range.last; ++at) {
      if (!at->is_identifier() || (certain_only && !at->certain)) continue;
      names.insert(at->text);
      visit(at->text, at + 1 != range.last && at[1].is("("));
    }
  }
  return names;
}

KernelTraits traits_from_names(const std::set<std::string>& names) {
  const auto any = [&](std::initializer_list<std::string_view> prefixes) {
    return std::any_of(prefixes.begin(), prefixes.end(), [&](std::string_view prefix) {
      const auto found = names.lower_bound(std::string(prefix));
      return found != names.end() && found->compare(0, prefix.size(), prefix) == 0;
    });
  };
  KernelTraits traits;
  // Inline assembly and compiler built-ins can read any of it.
  if (names.count("asm") || any({"__asm", "__builtin_amdgcn", "__nvvm"})) return traits;
  traits.uses_global_size = any({"get_global_size", "get_global_offset", "get_global_linear_id"});
  traits.uses_group_ids = any({"get_group_id", "get_num_groups"});
  traits.uses_local_ids = any({"get_local_", "get_enqueued_"});
  traits.uses_printf = names.count("printf");
  traits.uses_barriers = names.count("barrier") || names.count("local") || names.count("__local") ||
                         any({"work_group_", "sub_group_", "intel_sub_group_", "async_work_group_",
                              "get_sub_group_", "get_num_sub_groups", "get_max_sub_group_size"});
  return traits;
}

std::string type_name(const std::vector<std::string>& words) {
  std::string name;
  bool is_unsigned = false;
  for (const std::string& word : words) {
    is_unsigned = is_unsigned || word == "unsigned";
    const bool implied = word == "int" && (name == "short" || name == "long");
    if (word != "unsigned" && word != "signed" && !implied)
      name += (name.empty() ? "" : " ") + word;
  }
  if (name.empty() && !words.empty()) name = "int";
  return is_unsigned ? "u" + name : name;
}

Parameter parse_parameter(TokenRange range) {
  Parameter parameter;
  std::vector<std::string> words;
  bool pointer = false;
  bool local = false;
  for (const Token& token : range) {
    if (token.is("[")) pointer = true;
    if (token.is("[")) break;
    if (token.is("*")) {
      pointer = true;
    } else if (is_one_of(token, {"local", "__local"})) {
      local = true;
    } else if (is_one_of(token, {"const", "constant", "__constant", "read_only", "__read_only"})) {
      parameter.read_only = parameter.read_only || !pointer;
    } else if (token.is_identifier() &&
               !is_one_of(token, {"global", "__global", "private", "__private", "volatile",
                                  "restrict", "__restrict", "__restrict__", "write_only",
                                  "__write_only", "read_write", "__read_write"})) {
      words.push_back(token.text);
    }
  }
  if (words.size() < 2) return {};
  parameter.name = words.back();
  words.pop_back();
  if (std::any_of(range.first, range.last, [](const Token& t) { return !t.certain; }))
    return parameter;
  parameter.type = type_name(words);
  parameter.kind = pointer ? (local ? Parameter::Kind::local : Parameter::Kind::buffer)
                           : kind_of_type(parameter.type);
  if (parameter.kind == Parameter::Kind::image) {
    parameter.read_only = std::none_of(range.first, range.last, [](const Token& t) {
      return is_one_of(t, {"write_only", "__write_only", "read_write", "__read_write"});
    });
  }
  return parameter;
}

std::vector<Parameter> parse_parameter_list(TokenRange list) {
  std::vector<Parameter> parameters;
  if (list.last - list.first < 2) return parameters;
  for (auto at = list.first;; ++at) {
    const auto last = find_outside_brackets(at, list.last, {","});
    parameters.push_back(parse_parameter({at, last}));
    if ((at = last) == list.last) return parameters;
    if (!at->certain) return {};
  }
}

// Whether the token at `use` starts a subscript whose element is neither assigned nor pointed at.
bool is_load(TokenIterator use, TokenIterator end) {
  auto before = use - 1, after = use + 1;
  if (after == end || !after->is("[")) return false;
  while (before->is("(")) --before;
  for (; after != end && is_one_of(*after, {"[", ")", "."}); ++after) {
    if (!after->is(")")) after = after->is(".") ? after + 1 : closing_bracket(after, end);
    if (after == end) return false;
  }
  if (after == end || is_one_of(*before, {"&", "++", "--"})) return false;
  return is_one_of(*after, {";", ",", "]", "}", "?", ":"}) || precedence(*after) > 0;
}

// Whether `typedef const float NAME;` or the like defines the type.
bool is_const_type(const Tokens& tokens, const std::string& type) {
  for (auto at = tokens.begin(); at != tokens.end(); ++at) {
    if (!at->is("typedef")) continue;
    const auto last = find_outside_brackets(at, tokens.end(), {";", "{", "*"});
    if (last[-1].is(type) && std::any_of(at, last, [](const Token& t) { return t.is("const"); }))
      return true;
  }
  return false;
}

// `body` follows the parameter list.
bool is_only_loaded(const std::string& name, TokenRange body) {
  bool used = false;
  for (auto at = body.first; at != body.last; ++at) {
    if (!at->is(name)) continue;
    if (!is_load(at, body.last)) return false;
    used = true;
  }
  return used;
}

}  // namespace

Parameter::Kind kind_of_type(std::string_view type) {
  if (type == "sampler_t") return Parameter::Kind::sampler;
  for (const std::string_view image : {"image1d_", "image2d_", "image3d_"}) {
    if (type.substr(0, image.size()) == image) return Parameter::Kind::image;
  }
  type = type.substr(0, type.find_last_not_of("0123456789") + 1);
  for (const std::string_view number : {"char", "uchar", "short", "ushort", "int", "uint", "long",
                                        "ulong", "half", "float", "double"}) {
    if (type == number) return Parameter::Kind::value;
  }
  return Parameter::Kind::unknown;
}

std::vector<Parameter> parse_parameters(std::string_view list) {
  const Tokens tokens = tokenize(list);
  return parse_parameter_list({tokens.begin(), tokens.end()});
}

ScannedKernel SourceScan::kernel(const std::string& name) const {
  const auto found = kernels.find(name);
  return found == kernels.end() ? ScannedKernel{} : found->second;
}

SourceScan scan_source(std::string_view source, std::string_view build_options) {
  const Preprocessed text = preprocess(source, build_options);
  const Tokens tokens = without_attributes({text.tokens.begin(), text.tokens.end()});
  const Outline outline = outline_source(tokens);
  SourceScan scan;
  scan.self_contained = text.complete;
  scan.defines_block_len = text.defines_block_len;
  for (const auto& [name, parameters] : outline.kernel_parameters) {
    ScannedKernel& kernel = scan.kernels[name];
    if (text.complete && outline.balanced) {
      kernel.traits = traits_from_names(reachable_names(outline, name, false));
    }
    kernel.traits.uses_block_len = outline.balanced && !text.defines_block_len &&
                                   reachable_names(outline, name, true).count("BLOCK_LEN");
    if (outline.kernel_parameters.count(name) == 1 && outline.balanced) {
      kernel.parameters = parse_parameter_list(parameters);
      const TokenRange body{parameters.last, closing_bracket(parameters.last + 1, tokens.end())};
      for (Parameter& parameter : kernel.parameters) {
        parameter.only_loaded = text.complete && is_only_loaded(parameter.name, body);
        if (parameter.kind == Parameter::Kind::buffer && !parameter.read_only &&
            kind_of_type(parameter.type) == Parameter::Kind::unknown)
          parameter.read_only = is_const_type(tokens, parameter.type);
      }
    }
  }
  return scan;
}

}  // namespace clwhy::opencl
