#include "symbols/frame.hpp"

#include <algorithm>
#include <initializer_list>
#include <string_view>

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

}  // namespace

size_t users_frame(std::span<const Frame> frames) {
  return std::min_element(frames.begin(), frames.end(),
                          [](const Frame& a, const Frame& b) { return rank_of(a) < rank_of(b); }) -
         frames.begin();
}

}  // namespace clwhy::symbols
