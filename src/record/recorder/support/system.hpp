// What the recorder asks of the operating system. Its folder has the answers. Nothing here is a
// cancellation point or keeps a descriptor open.
#pragma once

#include <cstddef>
#include <cstdint>

#include "record/recorder/support/vector.hpp"

namespace clwhy::recorder::system {

void* sparse_pages(size_t size);  // zeros, which take memory only where touched; or null
bool can_read(uintptr_t address);
uintptr_t heap_end();  // of the main heap

bool is_exit_orderly();  // asked from a destructor: the program itself chose to end

struct Usage {
  bool known;
  uint64_t faults, user_ns, system_ns, voluntary_switches, involuntary_switches;
};
Usage thread_usage();
Usage process_usage();
uint64_t thread_cpu_ns();
bool read_run_queue_delay(uint64_t& delay_ns);  // how long this thread has waited for a core

// A trace holds paths with forward slashes, and a drive as a folder: /C:/work/blur.h. The functions
// after this one give and take that form.
String trace_path_of(std::string_view path);
String working_directory();  // empty if it has none

// Anything but a regular file counts as absent: reading a pipe would take its data away.
enum class ReadResult : uint8_t { read, absent, too_large, failed };
ReadResult read_file(const char* path, size_t most_bytes, String& contents);

// Loads a library whose symbols the program does not see. Null if either is missing.
void* load_function(const char* library, const char* name);

}  // namespace clwhy::recorder::system
