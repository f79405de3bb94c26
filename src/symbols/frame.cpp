#include "symbols/frame.hpp"

#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <initializer_list>
#include <memory>

namespace clwhy::symbols {
namespace {

using Words = std::initializer_list<std::string_view>;

bool starts_with_any(std::string_view text, Words starts) {
  return std::any_of(starts.begin(), starts.end(), [&](auto it) { return text.starts_with(it); });
}

bool contains_any(std::string_view text, Words parts) {
  return std::any_of(parts.begin(), parts.end(),
                     [&](auto it) { return text.find(it) != std::string_view::npos; });
}

// Code between the user's line and OpenCL that does nothing but pass the call on.
bool is_wrapper(const Frame& frame) {
  if (frame.file.empty())
    return starts_with_any(frame.function,
                           {"cl::", "boost::compute::", "clwhy::", "std::", "__gnu_cxx::"});
  const std::string_view name = std::string_view(frame.file).substr(frame.file.rfind('/') + 1);
  if (name == "opencl.hpp" || name == "cl.hpp" || name == "cl2.hpp") return true;
  if (contains_any(frame.file, {"/src/launch/", "/src/opencl/"}))
    return frame.function.starts_with("clwhy::");
  return contains_any(frame.file,
                      {"/boost/compute/", "/include/clwhy/", "/usr/include/", "/usr/local/include/",
                       "/include/c++/", "/usr/lib/gcc/", "/.cargo/registry/", "/rustc/"});
}

bool starts_threads(const Frame& frame) {
  const std::string_view name = std::string_view(frame.module).substr(frame.module.rfind('/') + 1);
  return frame.function == "_start" || starts_with_any(name, {"libc.so", "libc-2", "libpthread",
                                                              "libstdc++", "ld-linux", "ld-2."});
}

// Lower is better.
int rank_of(const Frame& frame) {
  if (starts_threads(frame)) return 5;
  if (is_wrapper(frame)) return 4;
  const bool is_installed =
      starts_with_any(frame.module, {"/usr/lib/", "/usr/lib64/", "/lib/", "/lib64/", "/usr/bin/"});
  if (frame.line) return is_installed ? 1 : 0;
  return is_installed ? 3 : 2;
}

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
    depth += contains_any(name.substr(at, 1), {"(", "<", "{"});
    depth -= contains_any(name.substr(at, 1), {")", ">", "}"});
    if (name[at] == ' ' && depth == 0) begin = at + 1;
  }
  return name.substr(begin);
}

}  // namespace

size_t users_frame(std::span<const Frame> frames) {
  return std::min_element(frames.begin(), frames.end(),
                          [](const Frame& a, const Frame& b) { return rank_of(a) < rank_of(b); }) -
         frames.begin();
}

std::string function_name(const char* symbol) {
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

}  // namespace clwhy::symbols
