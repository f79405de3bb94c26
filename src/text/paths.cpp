#include "text/paths.hpp"

#include <algorithm>
#include <cctype>

namespace clwhy::text {
namespace {

bool is_drive(std::string_view part) {
  return part.size() == 2 && part[1] == ':' && std::isalpha(static_cast<unsigned char>(part[0]));
}

bool has_drive(std::string_view path) {
  if (path.starts_with('/')) path.remove_prefix(1);
  return is_drive(path.substr(0, path.find_first_of("/\\")));
}

}  // namespace

bool is_windows_path(std::string_view path) { return has_drive(path) || path.starts_with("\\\\"); }

std::string uniform_path(std::string_view path, std::string_view folder) {
  const bool is_windows = is_windows_path(path) || is_windows_path(folder);
  const std::string_view separators = is_windows ? "/\\" : "/";
  std::string whole(path);
  if (folder.empty() || is_windows_path(path) || path.find_first_of(separators) == 0) {
    if (!is_windows_path(path) && has_drive(folder)) whole.insert(0, uniform_path(folder), 0, 3);
  } else {
    whole.insert(0, std::string(folder) + "/");
  }
  if (whole.starts_with(R"(\\?\UNC\)")) whole.erase(1, 6);

  const bool is_absolute = is_windows || whole.starts_with('/');
  std::vector<std::string> parts;
  std::string last;
  for (size_t at = 0; at <= whole.size(); at += last.size() + 1) {
    last = whole.substr(at, whole.find_first_of(separators, at) - at);
    // Also further in, since libraries for Unix take C:\x for relative, and append it to a folder.
    if (is_windows && is_drive(last))
      parts = {{static_cast<char>(std::toupper(last[0])), ':'}};
    else if (last == ".." && !parts.empty() && parts.back() != ".." && !is_drive(parts.back()))
      parts.pop_back();
    else if (!last.empty() && last != "." && (last != ".." || !is_absolute))
      parts.push_back(last);
  }
  std::string result = is_absolute ? "/" : "";
  for (const std::string& part : parts) result += part + "/";
  if (!parts.empty() && last.size() == parts.back().size() &&
      (last == parts.back() || is_drive(last)))
    result.pop_back();
  return result.empty() && !whole.empty() ? "." : result;
}

std::string native_path(std::string_view path, std::string_view folder) {
  std::string result = uniform_path(path, folder);
  if (!is_windows_path(path) && !is_windows_path(folder)) return result;
  std::replace(result.begin(), result.end(), '/', '\\');
  return is_drive(result.substr(1, 2)) ? result.substr(1) : "\\" + result;
}

std::string without_drive(std::string_view path) {
  return uniform_path(path).substr(has_drive(path) ? 3 : 0);
}

std::vector<std::string> local_paths(std::string_view path) {
  if (!is_windows_path(path)) return {std::string(path)};
  return {native_path(path), without_drive(path)};
}

std::string with_include_names(std::string code, std::string (*respell)(std::string_view)) {
  constexpr size_t absent = std::string::npos;
  for (size_t at = 0; (at = code.find("include", at + 1)) != absent;) {
    const size_t before = code.find_last_not_of(" \t", at - 1);
    const size_t open = code.find_first_not_of(" \t", at + 7);
    if (before == absent || code[before] != '#' || open == absent ||
        (code[open] != '"' && code[open] != '<'))
      continue;
    const std::string name =
        code.substr(open + 1, code.find_first_of("\">\n", open + 1) - open - 1);
    code.replace(open + 1, name.size(), respell(name));
  }
  return code;
}

}  // namespace clwhy::text
