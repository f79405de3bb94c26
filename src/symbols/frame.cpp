#include "symbols/frame.hpp"

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "text/paths.hpp"
#include "text/words.hpp"
#include "trace/api.hpp"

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

// The lists below are in lower case, with forward slashes and no drive.
std::string comparable(const std::string& path) {
  return text::is_windows_path(path) ? text::lower_case(text::without_drive(path)) : path;
}

// Code between the user's line and OpenCL that does nothing but pass the call on.
bool is_wrapper(std::string_view file, std::string_view function) {
  // A program that opens OpenCL at run time often defines each entry point itself, to forward it.
  if (trace::Api api{}; trace::find_api(function, api)) return true;
  if (file.empty())
    return starts_with_any(function,
                           {"cl::", "boost::compute::", "clwhy::", "std::", "__gnu_cxx::"});
  const std::string_view name = text::base_name(file);
  if (name == "opencl.hpp" || name == "cl.hpp" || name == "cl2.hpp") return true;
  if (contains_any(file, {"/src/launch/", "/src/opencl/"})) return function.starts_with("clwhy::");
  return contains_any(
      file, {"/boost/compute/", "/include/clwhy/", "/usr/include/", "/usr/local/include/",
             "/include/c++/", "/usr/lib/gcc/", "/libstdc++-v3/", "/.cargo/registry/", "/rustc/",
             "/vc/tools/msvc/", "/windows kits/", "-w64-mingw32/include/", "/mingw-w64/include/",
             "/mingw64/include/", "/ucrt64/include/", "/clang64/include/"});
}

// Windows programs have the C runtime's start-up code within them, often with lines.
bool starts_threads(std::string_view module, std::string_view file, std::string_view function) {
  return function == "_start" || function.ends_with("CRTStartup") ||
         function == "pthread_create_wrapper" || function == "execute_native_thread_routine" ||
         contains_any(file,
                      {"/vctools/crt/", "/minkernel/crts/", "/mingw-w64-crt/", "/winpthreads/"}) ||
         starts_with_any(text::base_name(module),
                         {"libc.so", "libc-2", "libpthread", "libstdc++", "ld-linux", "ld-2.",
                          "ld-musl", "ntdll.dll", "kernel32.dll", "kernelbase.dll", "ucrtbase",
                          "msvcrt.dll", "msvcp1", "vcruntime1", "libwinpthread"});
}

// Lower is better.
int rank_of(const Frame& frame) {
  const std::string module = comparable(frame.module), file = comparable(frame.file);
  if (starts_threads(module, file, frame.function)) return 5;
  if (is_wrapper(file, frame.function)) return 4;
  const bool is_installed =
      starts_with_any(module, {"/usr/lib/", "/usr/lib64/", "/lib/", "/lib64/", "/usr/bin/",
                               "/windows/", "/system/", "/vendor/", "/apex/"}) ||
      contains_any(module, {"/mingw64/bin/", "/ucrt64/bin/", "/clang64/bin/"});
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
