#include "os/windows/spawn.hpp"

#include <algorithm>
#include <atomic>

#include "os/clock.hpp"
#include "os/paths.hpp"
#include "os/shell.hpp"
#include "os/signals.hpp"

namespace clwhy::os {
namespace {

// Each program splits its line by rules of its own, as cmd does. So a command that the user typed
// at the end of our line is passed on as it was typed.
std::string line_for(const std::vector<std::string>& command) {
  std::string words, line;
  for (const std::string& word : command) {
    words += word + '\0';
    line += (line.empty() ? "" : " ") + quoted_for_shell(word);
  }
  const std::string_view ours = whole_command_line();
  std::string split(words.size() + 3, '\0');
  for (size_t space = ours.size(); space && (space = ours.rfind(' ', space - 1)) != ours.npos;)
    if (const std::string_view tail = ours.substr(space + 1);
        std::ranges::equal(split_command_line(tail, split), words))
      return std::string(tail);
  return line;
}

std::wstring environment_with(const EnvironmentChanges& changes) {
  std::vector<std::wstring> entries;
  const std::unique_ptr<wchar_t, BOOL (*)(wchar_t*)> ours(GetEnvironmentStringsW(),
                                                          FreeEnvironmentStringsW);
  for (const wchar_t* entry = ours.get(); entry && *entry; entry += wcslen(entry) + 1)
    entries.emplace_back(entry);
  for (const auto& [name, value] : changes) {
    const std::wstring start = widened(name + "=");
    std::erase_if(entries, [&](const std::wstring& entry) {
      return _wcsnicmp(entry.c_str(), start.c_str(), start.size()) == 0;
    });
    if (value) entries.push_back(start + widened(*value));
  }
  std::wstring block;
  for (const std::wstring& entry : entries) block += entry + L'\0';
  return block + L'\0';
}

File inheritable_copy(HANDLE handle) {
  HANDLE copy = nullptr;
  DuplicateHandle(GetCurrentProcess(), handle, GetCurrentProcess(), &copy, 0, TRUE,
                  DUPLICATE_SAME_ACCESS);
  return owned(copy);
}

}  // namespace

std::wstring widened(std::string_view text) {
  std::wstring wide(text.size(), 0);
  const auto size = static_cast<int>(text.size());
  wide.resize(MultiByteToWideChar(CP_UTF8, 0, text.data(), size, wide.data(), size));
  return wide;
}

std::string narrowed(std::wstring_view text) {
  std::string narrow(3 * text.size() + 2, '\0');
  narrow.resize(to_utf8(text, narrow).size());
  return narrow;
}

Spawned spawn(const std::string& file, const std::vector<std::string>& command,
              const EnvironmentChanges& changes, const std::string& folder,
              std::array<HANDLE, 3> streams, DWORD flags) {
  STARTUPINFOW start{.cb = sizeof start, .dwFlags = STARTF_USESTDHANDLES};
  constexpr DWORD ours[] = {STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};
  HANDLE* const theirs[] = {&start.hStdInput, &start.hStdOutput, &start.hStdError};
  File copies[3];
  for (size_t i = 0; i < streams.size(); i++) {
    if (streams[i]) copies[i] = inheritable_copy(streams[i]);
    *theirs[i] = streams[i] ? handle_of(copies[i]) : GetStdHandle(ours[i]);
  }
  std::wstring line = widened(line_for(command)), environment = environment_with(changes);
  PROCESS_INFORMATION made{};
  if (!succeeded(CreateProcessW(Wide(file), line.data(), nullptr, nullptr, TRUE,
                                flags | CREATE_SUSPENDED | CREATE_UNICODE_ENVIRONMENT,
                                environment.data(),
                                is_folder(folder) ? Wide(folder).letters : nullptr, &start, &made)))
    fail("cannot run " + command.at(0));
  return {owned(made.hProcess), owned(made.hThread)};
}

Ending ending_of(HANDLE process) {
  DWORD status = 0;
  GetExitCodeProcess(process, &status);
  if (const WindowsEnding* known = find_windows_ending(status))
    return {Ending::How::signalled, known->signal, known->status};
  return {Ending::How::exited, static_cast<int>(status)};
}

File temporary_file() {
  static std::atomic<uint32_t> count;
  const std::string path = temporary_folder() + "\\clwhy-" + std::to_string(GetCurrentProcessId()) +
                           "-" + std::to_string(count++) + "-" + std::to_string(monotonic_ns());
  return open_file(path.c_str(), GENERIC_READ | GENERIC_WRITE, CREATE_NEW,
                   FILE_ATTRIBUTE_TEMPORARY | FILE_FLAG_DELETE_ON_CLOSE);
}

std::string path_of(HANDLE file) {
  std::wstring path(GetFinalPathNameByHandleW(file, nullptr, 0, 0) + 1, 0);
  path.resize(GetFinalPathNameByHandleW(file, path.data(), path.size(), 0));
  return narrowed(path);
}

}  // namespace clwhy::os
