#include "launch/outline.hpp"

#include <algorithm>
#include <optional>

namespace clwhy::detail {
namespace {

using TokenIterator = Tokens::const_iterator;

// Whether braces pair up within each directive, and within each branch of a condition.
bool has_evident_braces(const Tokens& tokens) {
  std::vector<int> floors{0};
  int depth = 0;
  int directive_depth = 0;
  for (const Token& token : tokens) {
    if (token.in_directive <= 1 && directive_depth != 0) return false;
    (token.in_directive ? directive_depth : depth) += token.is("{") - token.is("}");
    if (directive_depth < 0 || depth < floors.back()) return false;
    if (token.is_directive({"if", "ifdef", "ifndef"})) floors.push_back(depth);
    if (!token.is_directive({"else", "elif", "elifdef", "elifndef", "endif"})) continue;
    if (floors.size() == 1 || depth != floors.back()) return false;
    if (token.is("endif")) floors.pop_back();
  }
  return directive_depth == 0;
}

// Past the bracket that closes the one at `at`, or `end`.
TokenIterator past_brackets(TokenIterator at, TokenIterator end, const char* open,
                            const char* close) {
  for (int depth = 0; at != end;) {
    if (!at->in_directive) depth += at->is(open) - at->is(close);
    ++at;
    if (depth == 0) break;
  }
  return at;
}

// The definition in [first, last), whose body starts at `body`.
std::optional<KernelText> read_kernel(TokenIterator first, TokenIterator body, TokenIterator last,
                                      const Names& macros) {
  if (std::any_of(first, body, [](const Token& t) { return t.in_directive; })) return std::nullopt;
  Tokens head;
  for (auto at = first; at != body;) {
    if (at->is("__attribute__")) {
      at = past_brackets(at + 1, body, "(", ")");
    } else {
      head.push_back(*at++);
    }
  }
  if (head.size() < 5 || !head[0].is_any({"kernel", "__kernel"}) || !head[1].is("void") ||
      !head[3].is("(") || past_brackets(head.begin() + 3, head.end(), "(", ")") != head.end() ||
      macros.count(head[0].text) || macros.count(head[2].text))
    return std::nullopt;
  KernelText kernel{head[2].text, first->offset, last[-1].offset + 1};
  kernel.list = {head.begin() + 4, head.end() - 1};
  kernel.list_end = head.back().offset;
  kernel.body = body->offset;
  kernel.parameters = parse_parameters(kernel.list);
  for (Parameter& parameter : kernel.parameters) {
    const std::vector<std::string> words = words_of(parameter.declaration);
    if (words.empty() ||
        std::any_of(words.begin(), words.end(), [&](const auto& w) { return macros.count(w); }))
      parameter = {Parameter::Kind::unknown, parameter.name};
  }
  kernel.scales_by_block_len = scales_by_block_len({body, last});
  return kernel;
}

}  // namespace

bool scales_by_block_len(const Tokens& tokens) {
  Tokens bare;  // Without casts and brackets.
  std::copy_if(tokens.begin(), tokens.end(), std::back_inserter(bare), [](const Token& t) {
    return !t.is_any({"(", ")", "size_t", "unsigned"}) &&
           kind_of_type(t.text) == Parameter::Kind::unknown;
  });
  return std::adjacent_find(bare.begin(), bare.end(), [](const Token& a, const Token& b) {
           return (a.is("BLOCK_LEN") && b.is("*")) || (a.is_any({"*", "*="}) && b.is("BLOCK_LEN"));
         }) != bare.end();
}

std::vector<KernelText> outline_kernels(const Tokens& source, std::string_view options) {
  if (!has_evident_braces(source) || contains(options, "}")) return {};
  const Names macros = macro_names(source, options);
  std::vector<KernelText> kernels;
  auto first = source.begin();
  for (auto at = first; at != source.end();) {
    if (at->in_directive || !at->is("{")) {
      if (at->in_directive ? at == first : at->is(";")) first = at + 1;
      ++at;
      continue;
    }
    const auto last = past_brackets(at, source.end(), "{", "}");
    if (auto kernel = read_kernel(first, at, last, macros)) kernels.push_back(std::move(*kernel));
    first = at = last;
  }

  Tokens directives;
  std::copy_if(source.begin(), source.end(), std::back_inserter(directives),
               [](const Token& t) { return t.in_directive; });
  const bool macro_scales = scales_by_block_len(directives);
  const Tokens given = tokenize(options);
  for (KernelText& kernel : kernels) {
    kernel.scales_by_block_len = kernel.scales_by_block_len || macro_scales;
    // Pasting can make any name.
    const auto names_it = [&](const Token& t) { return t.is(kernel.name) || t.is("##"); };
    const auto elsewhere = [&](const Token& t) {
      return names_it(t) && (t.in_directive || t.offset < kernel.begin || t.offset >= kernel.end);
    };
    kernel.callable = std::any_of(source.begin(), source.end(), elsewhere) ||
                      std::any_of(given.begin(), given.end(), names_it);
  }
  return kernels;
}

}  // namespace clwhy::detail
