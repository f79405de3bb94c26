// This process, and a little about others. Needs libc alone.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "os/file.hpp"

namespace clwhy::os {

uint32_t process_id();
uint32_t parent_process_id();
bool is_administrator();

bool process_exists(uint32_t id);
// Whether it has not ended, and began no earlier than this process or the one it was forked from.
bool later_process_runs(uint32_t id);

// After pthread_exit in main, /proc/self no longer says what the process runs.
bool has_main_thread_ended();
const char* own_executable();  // a path that opens it, whatever became of its name
std::string_view own_executable_name(Path& buffer);  // its real path
// As much as fits, with a NUL after each word.
std::span<char> own_command_line(std::span<char> buffer);

char** environment();  // NAME=VALUE entries, and then null; itself null once cleared
void set_variable(const char* name, const char* value, bool replace = true);  // null removes it
const char* variable(const char* name);  // getenv, as UTF-8 in any program
// The same, but null in a program that runs with more rights than its user.
const char* trusted_variable(const char* name);

bool change_folder(const char* path);
void write_error_output(std::string_view text);  // past stdio, whose buffers are the program's

}  // namespace clwhy::os
