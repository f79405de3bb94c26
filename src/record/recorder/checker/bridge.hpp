// Under `clwhy check`, the recorder loads the checker and lets it make each of the program's calls.
// The trace still shows what the program asked for. This is all that the two know of each other.
#pragma once

#include <cstddef>
#include <cstdint>

#include "record/recorder/entry/library.hpp"
#include "record/recorder/sites/unwind.hpp"
#include "trace/records.hpp"

namespace clwhy::recorder {

struct CheckedCall {
  Api api;
  uint64_t* arguments;  // may be changed before `forward`
  void* function;       // the driver's
  const Library* library;
  uint64_t (*forward)(CheckedCall& call);
  void* context;
};

struct CheckerAttachment {
  uint8_t key;
  const void* data;
  size_t size;
};

// Where a signal found one of the program's threads.
struct ProgramStack {
  Stack native;
  uint32_t script_site;  // or 0
};

// What the recorder does for the checker.
struct CheckerServices {
  void (*write)(trace::Kind kind, const uint64_t* words, size_t count,
                const CheckerAttachment* attachments, size_t attachment_count);
  // Outside a call of the program's, the checker's own calls must be made in here.
  void (*unrecorded)(void (*work)());
  bool (*is_in_callback)();
  // For a signal handler. False if the thread is in an OpenCL call.
  bool (*take_stack)(const void* instruction, ProgramStack& stack);
  // For any thread, later. False if the driver was at work on that stack.
  bool (*find_site)(const ProgramStack& stack, uint32_t& site);
};

struct Checker {
  // Returns what the call is to return.
  uint64_t (*make_call)(CheckedCall& call);
  // A file that the program's coming build may include.
  void (*add_header)(uint64_t program, const char* path, size_t path_size, const char* contents,
                     size_t size);
};

// The checker's one export.
using StartChecker = const Checker*(const CheckerServices* services, uint32_t checks);
inline constexpr char start_checker_name[] = "clwhy_start_checker";

}  // namespace clwhy::recorder
