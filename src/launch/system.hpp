// All that the library does differently on Windows.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace clwhy::detail {

/// Every variable of the environment, as "NAME=VALUE".
std::vector<std::string> environment_entries();

/// The path in a variable; empty if it is not set.
std::filesystem::path path_from_environment(const std::string& variable);

/// On Windows the name may be in UTF-8, or else in the system's code page, as `argv` is.
std::filesystem::path to_path(const std::string& name);

/// The name as a driver takes it, in UTF-8.
inline std::string to_utf8(const std::filesystem::path& path) {
  const auto name = path.u8string();  // Its type changes in C++20.
  return {name.begin(), name.end()};
}

}  // namespace clwhy::detail
