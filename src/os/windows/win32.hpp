// What all calls of the Windows API need. Needs libc alone.
//
// Our texts are UTF-8. The recorder runs in programs with any code page, so it uses wide calls
// only.
#pragma once

#include <windows.h>

#include <cstdint>
#include <span>
#include <string_view>

#include "os/file.hpp"

namespace clwhy::os {

// A path or a short text, with a NUL after it. Empty if it does not fit.
struct Wide {
  explicit Wide(std::string_view text);
  operator const wchar_t*() const { return letters; }
  wchar_t letters[sizeof(Path)];
};

// A NUL follows it. Empty if it does not fit.
std::string_view to_utf8(std::wstring_view text, std::span<char> buffer);

// A File can own any handle, since only the low 32 bits of one count.
inline HANDLE handle_of(const File& file) { return LongToHandle(file.descriptor()); }
File owned(HANDLE handle);  // sets errno if there is none

// Lets others read, write, move and remove the file meanwhile.
File open_file(const char* path, DWORD access, DWORD disposition, DWORD flags = 0);

std::string_view whole_command_line();
// As much as fits, with a NUL after each word.
std::span<char> split_command_line(std::string_view line, std::span<char> buffer);

int errno_of(DWORD error);
bool succeeded(BOOL result);  // sets errno if not

// Null if this Windows lacks it.
template <class Function>
Function* system_function(const wchar_t* library, const char* name) {
  const FARPROC function = GetProcAddress(GetModuleHandleW(library), name);
  return reinterpret_cast<Function*>(reinterpret_cast<void*>(function));
}

inline DWORD milliseconds_in(uint64_t span_ns) {
  return static_cast<DWORD>((span_ns + 999'999) / 1'000'000);
}

}  // namespace clwhy::os
