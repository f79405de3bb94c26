// What records say. A record is a kind, a time, up to `max_words` 64-bit words and attachments
// (byte strings under one-byte keys). Each namespace below names one kind's words and keys.
//
// The format grows by appending: a reader skips kinds, words and keys that it does not know, and
// takes absent words as zero. Signed numbers are sign-extended. A `list` is little-endian 64-bit
// words, whatever the width on the recording machine. Text has no final NUL.
#pragma once

#include <cstddef>
#include <cstdint>

#include "trace/api.hpp"

namespace clwhy::trace {

inline constexpr size_t max_words = 20;

enum class Kind : uint16_t {
  // Written by the collector or a later step, on stream 0.
  fact = 1,
  run_end = 2,
  loss = 3,
  symbol = 4,
  kernel_facts = 7,
  source_file = 8,
  // Written by the recorder, on one stream per thread.
  prefix = 16,
  process = 17,
  process_end = 18,
  thread = 19,
  thread_end = 20,
  module = 21,
  site = 22,
  blob = 23,
  property = 24,
  call_return = 25,
  stamps = 26,
  command_status = 27,
  evidence = 28,
  callback_begin = 29,
  callback_end = 30,
  range_begin = 31,
  range_end = 32,
  own_work = 33,
  content = 34,
  build_directory = 35,
  header = 36,
  call_abandoned = 37,
  earlier_call = 38,
  // Written by the checker: see faults.hpp.
  checks_begin = 40,
  checked_launch = 41,
  fault = 42,
  checked_end = 43,
  first_call = 256,  // plus the Api id
};
constexpr Kind kind_of(Api api) {
  return static_cast<Kind>(static_cast<unsigned>(Kind::first_call) + static_cast<unsigned>(api));
}

// A fact about the run or its machine, such as `cpu` or `argument`. Keys may repeat. The first
// fact's time is the start of the run.
namespace fact {
enum Key : uint8_t { key, value };
}

// The last of the collector's records. A trace without one is incomplete.
namespace run_end {
// code: the exit status, or the signal by Linux's number. Windows has no signals: there it is the
// nearest one to `system_status`, the NTSTATUS of a crash or of Ctrl-C.
enum Word { how, code, system_status };
enum class How : uint8_t { unknown, exited, signalled, still_running };
}  // namespace run_end

// Records that are not in the trace.
namespace loss {
enum Word { count };
enum Key : uint8_t { reason };
}  // namespace loss

// One source-level frame of a site, innermost first. `depth` 0 starts the site's frames anew.
namespace symbol {
enum Word { process, site, depth, line, is_users };  // is_users: the frame to show, one a site
enum Key : uint8_t { file, function, module };
}  // namespace symbol

// The kernel helper's answer about a program, in CBOR, under a hash of all that it was given.
namespace kernel_facts {
enum Word { question };
enum Key : uint8_t { answer };
}  // namespace kernel_facts

// `lines` lines of a source, starting at `from`, are those of a file, starting at `first_line`.
namespace source_file {
enum Word { hash_low /* of the source's blob */, from, lines, first_line };
enum Key : uint8_t { path };
}  // namespace source_file

// A `prefix` record's payload is the front of the next record's, which was too long for a chunk.

// Starts each program image: the first stream of a new process, also after fork and exec.
namespace process {
enum Word {
  pid,
  parent_pid,
  pointer_bytes,
  timing,
  mid_run,
  call_cost_ps,
  timing_cost_ps,
  unloading
};
enum Key : uint8_t { executable, command_line /* NUL-separated */, loader /* path */ };
enum class Timing : uint8_t { automatic, all, off };
// mid_run: recording began after the program had made OpenCL calls.
// unloading: the process exits, and Windows now ends its other threads and unloads its libraries.
// call_cost_ps, timing_cost_ps: the recorder's measure of what it adds to a call, and further to
// a command that it times. A repeated record updates the nonzero words and the keys it has.
}  // namespace process

namespace thread {
enum Word { tid };
enum Key : uint8_t { name };
}  // namespace thread

// Module and site ids count from 1 in each process, and are defined before their first use.
namespace module {
enum Word { id };
enum Key : uint8_t { path, build_id };
}  // namespace module

namespace site {
enum Word { id, script_line };
// frames: a list of (module id, return address less the module's load bias), innermost first.
enum Key : uint8_t { frames, script_file, script_function };
}  // namespace site

// Part of a byte string named by a 128-bit hash, which comes before its first use. Readers ignore
// repeats.
namespace blob {
enum Word { hash_low, hash_high, size, offset };
enum Key : uint8_t { bytes };
}  // namespace blob

// An answer that the recorder got from the driver by a query of its own, after the return of the
// call that made or first showed the object: any CL_PLATFORM_*, CL_DEVICE_*, CL_CONTEXT_*,
// CL_QUEUE_*, CL_MEM_*, CL_IMAGE_*, CL_PROGRAM_* or CL_KERNEL_* value, as the program would see it.
// `qualifier` is the device's handle for build and work-group queries, and the argument's index
// for CL_KERNEL_ARG_*. A kernel's answers hold for every kernel of that name and program.
// CL_DEVICE_OPENCL_C_FEATURES is a text of names. CL_PROGRAM_BINARIES follows the program's own
// query, and lists (hash low, hash high, size) for each binary.
namespace property {
enum Word { type /* a handle Type */, handle, name, qualifier, number };
enum Key : uint8_t { text, list };
}  // namespace property

// A call's entry, published before the call is forwarded: its site, then each argument as the
// program gave it. The attachment under a parameter's index holds what it pointed at:
//   arrays, props      a list (props without the final zero); `bytes` and `str` as they are
//   format             a list: order, data type
//   desc               a list: type, width, height, depth, array size, row pitch, slice pitch,
//                      mip levels, samples, mem handle
//   blob               a list of (hash low, hash high, size) for each blob: one for all the strings
//                      of a source, one for each binary or header name; its bytes may be absent
// It is absent where the pointer was null or unreadable. clSetKernelArg's value, when of 8 bytes
// or fewer, is instead the word `small_value`, and its pointer is stored as 0 or 1.
namespace call {
enum Word { site, first_argument, small_value = first_argument + 4 };
}

// Ends the thread's innermost open call. `value` is the returned handle or pointer, or a query's
// answer of 8 bytes or fewer; `event` is the one that the program was given. Attachments hold the
// other outputs as lists, under their parameters' indexes, except answers to queries.
// `ticket` is nonzero, and unique in the process, if stamps may follow for this command.
namespace call_return {
enum Word { status, value, event, ticket, flags };
enum Flag : uint8_t {
  event_added = 1
};  // the recorder asked for an event that the program did not
}  // namespace call_return

// A command's raw profiling values, each after `queued` as the wrapping difference from the one
// before. `status` is its execution status; `error` is nonzero if a profiling query failed.
namespace stamps {
enum Word { ticket, status, error, queued, to_submit, to_start, to_end };
}

// The execution status of an unfinished command, looked up because a call is stuck.
namespace command_status {
enum Word { ticket, status };
}

// Follows a slow call's return. Counters are increases over the last `span_ns`, which reaches back
// to a baseline at or shortly before the call's entry, except for the totals.
namespace evidence {
enum Word {
  known,
  span_ns,
  cpu_ns,
  run_queue_ns,
  voluntary_switches,
  involuntary_switches,
  thread_faults,
  process_faults,
  process_faults_total,
  libraries_loaded,
  libraries_loaded_total,
  own_status,
  process_user_ns,
  process_system_ns,
};
// own_status: the execution status of the call's command when the call had just returned.
enum Known : uint8_t { usage = 1, run_queue = 2, libraries = 4, status = 8 };
}  // namespace evidence

// The driver calls a function of the program's, which `api` registered for `handle`.
namespace callback_begin {
enum Word { api, handle, status };
}

// A phase that the program named. `range_end` closes the thread's innermost one.
namespace range_begin {
enum Key : uint8_t { name };
}

// Work of the recorder's own that just held the thread up for noticeably long, outside any call.
namespace own_work {
enum Word { duration_ns };
enum Key : uint8_t { what };
}  // namespace own_work

// Identifies bytes that crossed the API in the thread's open or latest call, or, if `ticket` is
// nonzero, in that earlier command. `stored`: a blob has them. Rectangles and images count as
// tightly packed. `crc`, for what a capture reads back, is their CRC-32 with bit 32 set.
namespace content {
enum Word { hash_low, hash_high, size, stored, direction, ticket, crc };
enum class Direction : uint8_t { to_device, to_host };
}  // namespace content

// Comes before the entry of a call that builds or compiles `program` from source: the working
// directory. A `header` record follows for each file that the build may include.
namespace build_directory {
enum Word { program };
enum Key : uint8_t { path };
}  // namespace build_directory

// `path` is absolute, without "." or "..". The blob has the contents of a file that is `stored`.
// For `unresolved`, the path is the operand of an #include whose macros could not all be expanded.
namespace header {
enum Word { program, state, hash_low, hash_high, size };
enum Key : uint8_t { path };
enum class State : uint8_t { stored, over_limit, unreadable, unresolved };
}  // namespace header

// `call_abandoned` ends the thread's innermost open call, which control has left by a jump, an
// exception or the thread's cancellation. Windows also unwinds the stack of a crash;
// `system_status` is then its code.
namespace call_abandoned {
enum Word { system_status };
}

// A successful call from before the end of --delay whose effect lasts: the latest setting of a
// kernel argument, or a mapping that is still open. The first words and the attachments are those
// of a call's entry; the attachments of its return follow.
namespace earlier_call {
enum Word { api = max_words - 2, value };
}

}  // namespace clwhy::trace
