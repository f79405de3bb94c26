#include "os/process.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "os/windows/win32.hpp"
// clang-format off
#include <winternl.h>
// clang-format on

namespace clwhy::os {
namespace {

uint64_t start_time_of(HANDLE process) {
  FILETIME start{}, unused;
  GetProcessTimes(process, &start, &unused, &unused, &unused);
  return uint64_t{start.dwHighDateTime} << 32 | start.dwLowDateTime;
}

File running_process(uint32_t id) {
  File process = owned(OpenProcess(SYNCHRONIZE | PROCESS_QUERY_LIMITED_INFORMATION, FALSE, id));
  return process && WaitForSingleObject(handle_of(process), 0) == WAIT_TIMEOUT ? std::move(process)
                                                                               : File();
}

}  // namespace

uint32_t process_id() { return GetCurrentProcessId(); }

uint32_t parent_process_id() {
  PROCESS_BASIC_INFORMATION about{};
  NtQueryInformationProcess(GetCurrentProcess(), ProcessBasicInformation, &about, sizeof about,
                            nullptr);
  return static_cast<uint32_t>(about.InheritedFromUniqueProcessId);
}

bool is_administrator() { return false; }  // even an elevated process keeps to its user's files

bool process_exists(uint32_t id) { return bool(running_process(id)); }

bool later_process_runs(uint32_t id) {
  const File process = running_process(id);
  return process && start_time_of(handle_of(process)) >= start_time_of(GetCurrentProcess());
}

std::string_view own_executable_name(Path& buffer) {
  wchar_t name[sizeof buffer];
  return to_utf8({name, GetModuleFileNameW(nullptr, name, std::size(name))}, buffer);
}

const char* own_executable() {
  static constinit Path path = {};
  return *path ? path : own_executable_name(path).data();
}

// By the rules of Microsoft's C library. Shell32 has them too, but would load the desktop with it.
std::span<char> split_command_line(std::string_view line, std::span<char> buffer) {
  size_t size = 0;
  const auto put = [&](char letter, size_t count = 1) {
    for (; count && size + 1 < buffer.size(); count--) buffer[size++] = letter;
  };
  const auto is_space = [&] { return line.starts_with(' ') || line.starts_with('\t'); };
  for (;; put('\0')) {
    while (is_space()) line.remove_prefix(1);
    if (line.empty()) break;
    for (bool is_quoted = false; !line.empty() && (is_quoted || !is_space());) {
      const size_t slashes = std::min(line.find_first_not_of('\\'), line.size());
      line.remove_prefix(slashes);
      const bool is_at_quote = line.starts_with('"');
      put('\\', is_at_quote ? slashes / 2 : slashes);
      if (slashes && !is_at_quote) continue;
      const bool is_doubled =
          is_quoted && slashes % 2 == 0 && is_at_quote && line.size() > 1 && line[1] == '"';
      if (is_at_quote && slashes % 2 == 0 && !is_doubled)
        is_quoted = !is_quoted;
      else
        put(line.front());
      line.remove_prefix(is_doubled ? 2 : 1);
    }
  }
  if (size && buffer[size - 1]) buffer[size++] = '\0';
  return buffer.first(size);
}

std::string_view whole_command_line() {
  static constinit char line[3 * 32'768] = {};
  return *line ? line : to_utf8(GetCommandLineW(), line);
}

std::span<char> own_command_line(std::span<char> buffer) {
  return split_command_line(whole_command_line(), buffer);
}

char** environment() { return _environ; }

// An empty value removes it too.
void set_variable(const char* name, const char* value, bool replace) {
  if (replace || !getenv(name)) _putenv_s(name, value ? value : "");
}

// The C library's copy is in the program's code page, and may be old. Ours is never freed, so keep
// this out of loops.
const char* variable(const char* name) {
  const Wide wide_name(name);
  const DWORD room = GetEnvironmentVariableW(wide_name, nullptr, 0);
  constexpr size_t most_bytes_per_letter = 3;
  auto* wide =
      static_cast<wchar_t*>(room ? calloc(room, sizeof(wchar_t) + most_bytes_per_letter) : nullptr);
  if (!wide) return nullptr;
  GetEnvironmentVariableW(wide_name, wide, room);
  return to_utf8(wide, {reinterpret_cast<char*>(wide + room), room * most_bytes_per_letter}).data();
}

const char* trusted_variable(const char* name) { return variable(name); }

bool change_folder(const char* path) { return succeeded(SetCurrentDirectoryW(Wide(path))); }

void write_error_output(std::string_view text) {
  DWORD written = 0;
  WriteFile(GetStdHandle(STD_ERROR_HANDLE), text.data(), text.size(), &written, nullptr);
}

}  // namespace clwhy::os
