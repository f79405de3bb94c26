// What all who start a process need.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "os/child.hpp"
#include "os/windows/win32.hpp"

namespace clwhy::os {

std::wstring widened(std::string_view text);
std::string narrowed(std::wstring_view text);

struct Spawned {
  File process, main_thread;  // which is suspended
};

// `streams` are its stdin, stdout and stderr; null stands for ours. Throws std::system_error.
Spawned spawn(const std::string& file, const std::vector<std::string>& command,
              const EnvironmentChanges& changes, const std::string& folder = "",
              std::array<HANDLE, 3> streams = {}, DWORD flags = 0);

Ending ending_of(HANDLE process);  // which has ended

// A file that is gone with its last handle.
File temporary_file();
std::string path_of(HANDLE file);

}  // namespace clwhy::os
