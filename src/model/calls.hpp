// The host's side of a run: processes, threads and their calls.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/ids.hpp"
#include "trace/api.hpp"
#include "trace/record.hpp"

namespace clwhy::model {

using trace::Action;
using trace::Api;

struct Content;

struct Process {
  uint64_t pid = 0, parent_pid = 0;
  unsigned pointer_bytes = 8;
  trace::process::Timing timing{};
  bool mid_run = false;  // objects and commands from before the recording are unknown
  std::string executable, loader;
  std::vector<std::string> command_line;
  double call_cost_ns = 0, timing_cost_ns = 0;  // the recorder's estimates of its own cost
  Time began;
  std::optional<Time> ended;      // only for an orderly exit
  std::optional<Time> unloading;  // on Windows: from then on, only its libraries' destructors run
  std::vector<Content> provisional_contents;  // see trace/provisional.hpp
};

struct Thread {
  ProcessId process;
  uint64_t tid = 0;
  uint32_t number = 0;  // from 1, in order of first call
  std::string name;
  Time began;
  std::optional<Time> ended;
};

struct Frame {
  std::string file, function, module;  // any may be empty
  uint32_t line = 0;
};

// A call stack. Different stacks may lead to one line of the user's.
struct Site {
  struct Address {
    std::string module, build_id;
    uint64_t offset = 0;
  };
  Frame shown;                // the user's own line, as far as it is known
  std::vector<Frame> frames;  // innermost first; empty before the symbol step
  std::vector<Address> addresses;
  SiteId place;  // the first site with the same `shown`: fold findings by this

  const Address* shown_address() const;  // the innermost in the shown frame's module
};

struct Call {
  Time begin, end;  // a call that never returned ends with the run
  ThreadId thread;
  SiteId site;                    // never none
  uint32_t subject = UINT32_MAX;  // see object() and command()
  int16_t status = 0;
  Api api : 13;
  bool returned : 1;
  bool in_callback : 1;  // made by a callback of the program's; may nest in another call
  bool has_command : 1;

  Duration duration() const { return end - begin; }
  Action action() const { return trace::action_of(api); }
  std::string_view name() const { return trace::name_of(api); }
  // What an enqueue enqueued.
  CommandId command() const { return has_command ? CommandId(subject) : CommandId(); }
  // For other calls: the object created, or else that of the first handle parameter.
  ObjectId object() const { return has_command ? ObjectId() : ObjectId(subject); }
};
static_assert(sizeof(Call) == 32, "ten million calls must fit in memory");

// A call's raw arguments and results; trace/records.hpp says what attachments hold.
struct CallDetail {
  Api api{};
  std::array<uint64_t, trace::max_parameters> arguments{};
  std::array<ObjectId, trace::max_parameters> objects;  // for handle parameters
  uint64_t small_value = 0;                             // clSetKernelArg's, up to 8 bytes
  uint64_t value = 0, event = 0;                        // what the call returned
  std::string inputs, outputs;                          // payloads
  // The objects of each array of handles, input or output, by parameter; none for a bad entry.
  std::vector<std::pair<int, std::vector<ObjectId>>> object_lists;
  ObjectId event_object;

  // By the parameter's name in trace/api_list.hpp; zero or empty if there is no such parameter.
  uint64_t argument(std::string_view name) const;
  ObjectId object(std::string_view name) const;
  std::optional<std::string_view> input(std::string_view name) const;
  trace::List list(std::string_view name) const { return trace::List(input(name).value_or("")); }
  std::span<const ObjectId> object_list(std::string_view name) const;
};

// What the thread and process did over `span`, which ends with a slow call and begins at or
// shortly before its entry. Empty where the system would not say.
struct Evidence {
  CallId call;
  Duration span{};
  std::optional<Duration> cpu, run_queue, process_user, process_system;
  std::optional<uint64_t> voluntary_switches, involuntary_switches, thread_faults, process_faults,
      process_faults_total, libraries_loaded, libraries_loaded_total;
  std::optional<int> own_status;  // of the call's command, at return: 0 is complete
};

// A call that the API defines to wait: clFinish, clWaitForEvents or a blocking command. It waited
// for these commands, and so for all their prerequisites.
struct Wait {
  CallId call;
  Slice commands;  // in Model::waited
};

struct Callback {
  ThreadId thread;
  Api registered_with{};
  ObjectId object;
  CommandId command;  // of an event's callback
  int status = 0;
  Time begin, end;
  CallId first_call;  // the calls that it made have this id or later ones
};

// A handle that was not what the call needs, whatever the driver made of it.
struct Misuse {
  enum class Problem : uint8_t {
    null,
    unknown,
    released,
    wrong_type,
    other_context,
    count_without_list,
    list_without_count,
    unreadable_list,
  };
  CallId call;
  Problem problem{};
  int8_t parameter = 0;
  int32_t entry = -1;  // in an array; for a launch's released argument, that argument's index
  uint64_t handle = 0;
  ObjectId object;  // if the handle is, or was, one
  CallId released;  // the last release before the call; a query may revive the object later
};

// A launch whose thread set an argument, which another thread then set again.
struct Overwrite {
  CallId launch, own, other;
  uint32_t index = 0;
  bool changed = false;
};

// A phase that the program named.
struct Range {
  ThreadId thread;
  std::string name;
  Time begin, end;
  unsigned depth = 0;
};

// Noticeable work of the recorder's, between calls.
struct OwnWork {
  ThreadId thread;
  Time begin, end;
  std::string what;
};

struct Hash {
  uint64_t low = 0, high = 0;
  auto operator<=>(const Hash&) const = default;
};

struct Blob {
  Hash hash;
  uint64_t size = 0;
  std::string bytes;  // shorter than `size` if it was not stored, or not loaded
  bool is_code = false;
  bool whole() const { return bytes.size() == size; }
};

// Bytes that crossed the API.
struct Content {
  CallId call;
  BlobId blob;  // equal ids mean equal bytes
  trace::content::Direction direction{};
  std::optional<uint32_t> crc;  // of what a capture read back
  uint64_t address = 0;         // of a provisional one
};

}  // namespace clwhy::model
