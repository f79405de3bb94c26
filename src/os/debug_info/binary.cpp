#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>

#include "os/debug_info/formats.hpp"
#include "os/paths.hpp"

namespace clwhy::os {
namespace {

// Where the bracket opens that closes at `close`.
size_t opening_of(std::string_view text, size_t close) {
  for (size_t depth = 0, at = close + 1; at--;) {
    depth += (text[at] == ')') - (text[at] == '(');
    if (!depth) return at;
  }
  return text.size();
}

std::string_view without_return_type(std::string_view name) {
  size_t begin = 0;
  int depth = 0;
  for (size_t at = 0; at < name.size() && !name.substr(at).starts_with("operator"); at++) {
    depth += name[at] == '(' || name[at] == '<' || name[at] == '{';
    depth -= name[at] == ')' || name[at] == '>' || name[at] == '}';
    if (name[at] == ' ' && depth == 0) begin = at + 1;
  }
  return name.substr(begin);
}

// MSVC's ?run@Filter@app@@QEAAXH@Z. Empty for templates, operators and abbreviated scopes.
std::string undecorated(std::string_view symbol) {
  const size_t end = symbol.find("@@");
  std::string name;
  for (size_t at = 1; end != std::string_view::npos && at < end;) {
    const std::string_view part = symbol.substr(at, symbol.find('@', at) - at);
    if (part.empty() || part[0] == '?' || (part[0] >= '0' && part[0] <= '9')) return "";
    name = std::string(part) + (name.empty() ? "" : "::") + name;
    at += part.size() + 1;
  }
  return name;
}

}  // namespace

std::unique_ptr<Binary> Binary::open(const std::string& path) {
  const std::string front = read_file(path, 32).value_or("");
  if (front.starts_with("\177ELF")) return open_elf(path);
  if (front.starts_with("MZ")) return open_pe(path);
  return front.starts_with("Microsoft C/C++ MSF 7.00") ? open_pdb(path) : nullptr;
}

std::string function_name(const char* symbol) {
  if (symbol[0] == '?') return undecorated(symbol);
  std::string plain(symbol);
  plain.resize(std::min(plain.size(), plain.find_first_of(".@", 1)));  // .isra.0, @GLIBC_2.34
  const std::unique_ptr<char, void (*)(void*)> demangled(
      plain.starts_with("_Z") ? abi::__cxa_demangle(plain.c_str(), nullptr, nullptr, nullptr)
                              : nullptr,
      free);
  if (!demangled) return plain;
  std::string_view text = demangled.get();
  if (const size_t close = text.rfind(')');
      close != std::string_view::npos && text.find("::", close) == std::string_view::npos)
    text = text.substr(0, opening_of(text, close));
  std::string name(text.ends_with('>') ? without_return_type(text) : text);
  for (const std::string_view noise : {"(anonymous namespace)::", "[abi:cxx11]"})
    for (size_t at; (at = name.find(noise)) != std::string::npos;) name.erase(at, noise.size());
  return name;
}

}  // namespace clwhy::os
