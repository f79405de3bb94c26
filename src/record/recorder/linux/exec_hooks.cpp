// Follows the program into the programs that it starts, whatever environment it gives them.
//
// What an environment lacks of the launcher's variables is added, with a marker. The
// recorder in the new program takes it out again, so the program sees what its parent gave it; some
// restart themselves until they do. These hooks may run after vfork, and so use only the stack.
#include <alloca.h>
#include <elf.h>
#include <paths.h>
#include <spawn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

#include "os/linux/c_library.hpp"
#include "os/thread.hpp"
#include "record/recorder/entry/linker.hpp"
#include "record/recorder/linux/hook.hpp"
#include "record/recorder/transport/membership.hpp"

namespace clwhy::recorder {
namespace {

using Words = char* const*;
using Exec = int(const char*, Words, Words);
using Spawn = int(pid_t*, const char*, const posix_spawn_file_actions_t*, const posix_spawnattr_t*,
                  Words, Words);

constexpr char added_marker[] = "CLWHY_ADDED=1";
constexpr char added_preload[] = "LD_PRELOAD=:";  // the dynamic linker skips an empty name
constexpr char added_asan_options[] = "ASAN_OPTIONS=verify_asan_link_order=0";

constinit const char* recorder_path = nullptr;  // null unless a launcher records us
constinit NextFunction<Exec> next_execve, next_execvpe;
constinit NextFunction<int(int, Words, Words)> next_fexecve;

bool is_followed() { return recorder_path && !membership.pool.header().closed; }

const char* value_in(const char* entry, const char* name) {
  const size_t size = strlen(name);
  return strncmp(entry, name, size) == 0 && entry[size] == '=' ? entry + size + 1 : nullptr;
}

// Of several entries with one name. Other dynamic linkers take the first, as getenv does.
bool linker_takes_last() { return os::c_library() == os::CLibrary::glibc; }

class GivenEnvironment {
 public:
  explicit GivenEnvironment(Words entries) : entries_(entries) {
    for (; entries && entries[count_]; count_++) {
      const char* entry = entries[count_];
      if (const char* value = value_in(entry, "LD_PRELOAD"))
        if (linker_takes_last() || !std::exchange(has_preloads_, true)) preloads_ = value;
      if (const char* value = value_in(entry, trace::pool_variable)) pool_ = value;
      if (value_in(entry, "ASAN_OPTIONS") && !asan_options_) asan_options_ = entry;
      has_key_ |= value_in(entry, drain::key_variable) != nullptr;
    }
  }

  // A `clwhy run` within ours starts its program with a pool of its own.
  bool is_ours() const { return !pool_ || strcmp(pool_, membership.pool.path()) == 0; }

  // For `completed`; 0 if nothing is lacking.
  size_t room_needed() const {
    if (!is_ours() || (pool_ && has_recorder() && (has_key_ || !*membership.pool.key()))) return 0;
    return (count_ + 6) * sizeof(char*) + strlen(recorder_path) + strlen(preloads_) +
           strlen(membership.pool.path()) + (asan_options_ ? strlen(asan_options_) : 0) + 256;
  }

  char** completed(void* room) const {
    char** const entries = static_cast<char**>(room);
    char** end = std::copy_n(entries_, count_, entries);
    char* text = reinterpret_cast<char*>(entries + count_ + 6);
    const auto joined = [&](std::initializer_list<const char*> parts) {
      char* entry = text;
      for (const char* part : parts) text = stpcpy(text, part);
      text++;
      return entry;
    };
    if (asan_options_ && !strstr(asan_options_, "verify_asan_link_order"))
      *std::find(entries, end, asan_options_) =
          joined({added_asan_options, ":", strchr(asan_options_, '=') + 1});
    if (!asan_options_) *end++ = joined({added_asan_options});
    if (!has_recorder()) {
      *end++ = joined({added_preload, recorder_path, ":", preloads_});
      if (!linker_takes_last()) std::rotate(entries, end - 1, end);
    }
    if (!pool_) *end++ = joined({trace::pool_variable, "=", membership.pool.path()});
    if (!has_key_ && *membership.pool.key())
      *end++ = joined({drain::key_variable, "=", membership.pool.key()});
    *end++ = joined({added_marker});
    *end = nullptr;
    return entries;
  }

  // For `without_recorder`.
  size_t room_for_copy() const { return (count_ + 1) * sizeof(char*); }

  char** without_recorder(void* room) const {
    char** const entries = static_cast<char**>(room);
    *std::remove_copy_if(entries_, entries_ + count_, entries, [](const char* entry) {
      return value_in(entry, "LD_PRELOAD") && strstr(entry, recorder_path);
    }) = nullptr;
    return entries;
  }

 private:
  bool has_recorder() const { return strstr(preloads_, recorder_path); }

  Words entries_;
  size_t count_ = 0;
  const char *preloads_ = "", *pool_ = nullptr, *asan_options_ = nullptr;
  bool has_key_ = false, has_preloads_ = false;
};

void hide_added_variables() {
  char** end = environ;
  while (end && *end) end++;
  if (std::none_of(environ, end, [](char* entry) { return strcmp(entry, added_marker) == 0; }))
    return;
  std::fill(std::remove_if(environ, end,
                           [](std::string_view entry) {
                             return entry == added_marker || entry == added_asan_options ||
                                    entry.starts_with(added_preload) ||
                                    value_in(entry.data(), trace::pool_variable) ||
                                    value_in(entry.data(), drain::key_variable);
                           }),
            end, nullptr);
}

// Android's linker does not start a program whose preload it cannot load: one for another word
// size, or one in /data for a program of the vendor's.
bool would_refuse_recorder(const char* file) {
  if (os::c_library() != os::CLibrary::bionic) return false;
  const std::string_view path = file;
  char front[EI_NIDENT];
  return path.starts_with("/vendor/") || path.starts_with("/odm/") ||
         (os::read_front(file, front).starts_with(ELFMAG) && front[EI_CLASS] != ELFCLASS64);
}

// Why a program that starts now would go unrecorded; null if it would not.
const char* obstacle_to_following(const char* file) {
  if (would_refuse_recorder(file)) return "Android would not load the recorder into it";
  // NVIDIA's driver starts this helper by itself, and it uses no OpenCL.
  if (os::gains_privileges(file) && !std::string_view(file).ends_with("/nvidia-modprobe"))
    return "it runs with other rights, as a setuid program does";
  if (!os::may(os::Access::read, recorder_path)) return "it may not read the recorder's library";
  if (!os::may(os::Access::write, membership.pool.path()) && !membership.pool.reopen())
    return "it cannot reach the trace buffer";
  return nullptr;
}

// Makes the trace incomplete if the program cannot be followed. `name` is null if it is unknown.
// False if the recorder has to stay out of its environment.
[[gnu::noinline]] bool check_following(const char* name, bool searches_path) {
  const os::ThreadStateGuard guard;
  os::Path found;
  const char* file = name ? name : "a program";
  if (searches_path && !strchr(file, '/') && os::find_on_path(file, found)) file = found;
  const char* obstacle =
      !name || os::may(os::Access::run, file) ? obstacle_to_following(file) : nullptr;
  if (obstacle) membership.pool.note_unrecordable(file, obstacle);
  return !obstacle || !would_refuse_recorder(file);
}

template <class Start>
int start_followed(const char* name, bool searches_path, Words environment, Start start) {
  if (!is_followed()) return start(environment);
  const GivenEnvironment given(environment);
  if (given.is_ours() && !check_following(name, searches_path))
    return start(given.without_recorder(alloca(given.room_for_copy())));
  membership.pool.note_exec(getpid());
  const size_t room = given.room_needed();
  return start(room ? given.completed(alloca(room)) : environment);
}

int exec_followed(bool searches_path, const char* name, Words words, Words environment) {
  Exec* exec = searches_path ? next_execvpe("execvpe") : next_execve("execve");
  return start_followed(name, searches_path, environment,
                        [&](Words entries) { return exec(name, words, entries); });
}

int exec_listed(bool searches_path, bool has_environment, const char* name, const char* first,
                va_list rest) {
  va_list counting;
  va_copy(counting, rest);
  size_t count = 1;
  for (const char* word = first; word; word = va_arg(counting, char*)) count++;
  va_end(counting);
  char** words = static_cast<char**>(alloca(count * sizeof(char*)));
  words[0] = const_cast<char*>(first);
  for (size_t i = 1; i < count; i++) words[i] = va_arg(rest, char*);
  return exec_followed(searches_path, name, words, has_environment ? va_arg(rest, Words) : environ);
}

int spawn_followed(Spawn* spawn, bool searches_path, pid_t* child, const char* name,
                   const posix_spawn_file_actions_t* actions, const posix_spawnattr_t* attributes,
                   Words words, Words environment) {
  pid_t unasked = 0;
  if (!child) child = &unasked;
  const int error = start_followed(name, searches_path, environment, [&](Words entries) {
    return spawn(child, name, actions, attributes, words, entries);
  });
  if (!error && is_followed()) membership.pool.note_exec(*child);
  return error;
}

// system and popen take `environ`, past all hooks. Another thread may be reading it at any time, so
// what is added there stays.
void complete_own_environment() {
  if (!is_followed()) return;
  const GivenEnvironment given(environ);
  check_following(_PATH_BSHELL, false);
  if (const size_t size = given.room_needed())
    if (void* room = malloc(size)) environ = given.completed(room);
}

[[gnu::constructor]] void prepare_to_follow() {
  const os::ThreadStateGuard guard;
  find_launcher();
  if (!membership.has_launcher) return;
  hide_added_variables();
  if (!membership.pool) return;
  recorder_path = module_path_of(&recorder_path);
  next_execve("execve");
  next_execvpe("execvpe");
  next_fexecve("fexecve");
}

}  // namespace

CLWHY_HOOK(int, execve, const char* file, Words words, Words environment) {
  return exec_followed(false, file, words, environment);
}
CLWHY_HOOK(int, execvpe, const char* name, Words words, Words environment) {
  return exec_followed(true, name, words, environment);
}
CLWHY_HOOK(int, execv, const char* file, Words words) {
  return exec_followed(false, file, words, environ);
}
CLWHY_HOOK(int, execvp, const char* name, Words words) {
  return exec_followed(true, name, words, environ);
}

CLWHY_HOOK(int, fexecve, int file, Words words, Words environment) {
  return start_followed(nullptr, false, environment, [&](Words entries) {
    return next_fexecve("fexecve")(file, words, entries);
  });
}

#define CLWHY_EXEC_LISTED(function, searches_path, has_environment)                    \
  CLWHY_HOOK(int, function, const char* name, const char* first, ...) {                \
    va_list rest;                                                                      \
    va_start(rest, first);                                                             \
    const int result = exec_listed(searches_path, has_environment, name, first, rest); \
    va_end(rest);                                                                      \
    return result;                                                                     \
  }
CLWHY_EXEC_LISTED(execl, false, false)
CLWHY_EXEC_LISTED(execle, false, true)
CLWHY_EXEC_LISTED(execlp, true, false)

#define CLWHY_SPAWN(function, searches_path)                                                       \
  CLWHY_HOOK(int, function, pid_t* child, const char* name,                                        \
             const posix_spawn_file_actions_t* actions, const posix_spawnattr_t* attributes,       \
             Words words, Words environment) {                                                     \
    static NextFunction<Spawn> next;                                                               \
    return spawn_followed(next(#function), searches_path, child, name, actions, attributes, words, \
                          environment);                                                            \
  }
CLWHY_SPAWN(posix_spawn, false)
CLWHY_SPAWN(posix_spawnp, true)

CLWHY_HOOK(int, system, const char* command) {
  static NextFunction<int(const char*)> next;
  complete_own_environment();
  return next("system")(command);
}

CLWHY_HOOK(FILE*, popen, const char* command, const char* mode) {
  static NextFunction<FILE*(const char*, const char*)> next;
  complete_own_environment();
  return next("popen")(command, mode);
}

}  // namespace clwhy::recorder
