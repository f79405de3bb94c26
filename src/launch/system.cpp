#include "launch/system.hpp"

#include <cstdlib>

#ifdef _WIN32
#include <windows.h>
#else
extern "C" char** environ;
#endif

namespace clwhy::detail {
namespace {

std::vector<std::string> entries_of(char** list) {
  std::vector<std::string> entries;
  for (; list && *list; ++list) entries.emplace_back(*list);
  return entries;
}

}  // namespace

#ifdef _WIN32

std::vector<std::string> environment_entries() { return entries_of(_environ); }

std::filesystem::path path_from_environment(const std::string& variable) {
  const wchar_t* value = _wgetenv(std::wstring(variable.begin(), variable.end()).c_str());
  return value ? value : L"";
}

std::filesystem::path to_path(const std::string& name) {
  const int size = static_cast<int>(name.size());
  std::wstring wide(name.size(), L'\0');
  int length =
      MultiByteToWideChar(CP_UTF8, MB_ERR_INVALID_CHARS, name.data(), size, wide.data(), size);
  if (length == 0) length = MultiByteToWideChar(CP_ACP, 0, name.data(), size, wide.data(), size);
  return wide.substr(0, static_cast<std::size_t>(length));
}

#else

std::vector<std::string> environment_entries() { return entries_of(environ); }

std::filesystem::path path_from_environment(const std::string& variable) {
  const char* value = std::getenv(variable.c_str());
  return value ? value : "";
}

std::filesystem::path to_path(const std::string& name) { return name; }

#endif

}  // namespace clwhy::detail
