#include "os/process.hpp"

#include <sys/auxv.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace clwhy::os {
namespace {

// In the kernel's ticks since boot; 0 for a process that has ended.
unsigned long long start_time_of(uint32_t id) {
  char text[512];
  snprintf(text, sizeof text, "/proc/%u/stat", id);
  read_front(text, text);
  const char* field = strrchr(text, ')');
  const bool is_zombie = field && field[2] == 'Z';
  for (int number = 2; field && number < 22; number++) {
    field = strchr(field + 1, ' ');
    // A process whose main thread has ended looks like a zombie with several threads.
    if (field && number == 19 && is_zombie && atoi(field) <= 1) return 0;
  }
  return field ? strtoull(field, nullptr, 10) + 1 : 0;
}

}  // namespace

uint32_t process_id() { return getpid(); }
uint32_t parent_process_id() { return getppid(); }
bool is_administrator() { return geteuid() == 0; }

bool process_exists(uint32_t id) { return kill(static_cast<pid_t>(id), 0) == 0 || errno != ESRCH; }

bool later_process_runs(uint32_t id) {
  static constinit unsigned long long own_start = 0;
  if (!own_start) own_start = start_time_of(getpid());
  return own_start ? start_time_of(id) >= own_start : process_exists(id);
}

bool has_main_thread_ended() {
  char first;
  return readlink("/proc/self/exe", &first, 1) < 0 && errno == ENOENT;
}

const char* own_executable() {
  return has_main_thread_ended() ? "/proc/thread-self/exe" : "/proc/self/exe";
}

std::string_view own_executable_name(Path& buffer) {
  const ssize_t size = readlink(own_executable(), buffer, sizeof buffer);
  return {buffer, size > 0 ? static_cast<size_t>(size) : 0};
}

std::span<char> own_command_line(std::span<char> buffer) {
  const std::string_view words = read_front("/proc/self/cmdline", buffer);
  return buffer.first(words.size() + (!words.empty() && words.back()));
}

char** environment() { return environ; }

void set_variable(const char* name, const char* value, bool replace) {
  value ? setenv(name, value, replace) : unsetenv(name);
}

const char* variable(const char* name) { return getenv(name); }
const char* trusted_variable(const char* name) {
  return getauxval(AT_SECURE) ? nullptr : getenv(name);
}

bool change_folder(const char* path) { return chdir(path) == 0; }

void write_error_output(std::string_view text) {
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, text.data(), text.size());
}

}  // namespace clwhy::os
