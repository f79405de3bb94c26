// What lets a reader start in the middle of a trace. A checkpoint holds the earlier records that
// still matter there, such as those that made the live objects, so it reads like a short run that
// leads to the same state.
#pragma once

#include <array>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "trace/record.hpp"

namespace clwhy::trace {

// What a record cannot tell any more, once those around it are gone.
struct Remark {
  enum Flag : uint8_t {
    detached = 1,    // a command: what ordered it before later ones may be missing
    retired = 2,     // a command: it counts as complete
    superseded = 4,  // its object's handle has since been given to another
    as_given = 8,    // a call: its wait list was wrong, and is not to be mended
  };
  uint64_t label = 0;  // the number by which users know its thread, object or launch
  uint8_t flags = 0;
};

// Some records of a run, in order.
struct Excerpt {
  using Visit = std::function<void(const Record&, Remark)>;

  void add(const Record& record, Remark remark);
  void for_each(const Visit& visit) const;
  static Excerpt joined(std::span<const Excerpt* const> parts);  // each record once

  std::string bytes;
  uint64_t records = 0;
};
void fields(auto& io, Excerpt& it) { io(it.bytes, it.records); }

// A place between two records.
struct Position {
  uint64_t record = 0;  // how many come before it
  uint64_t offset = 0;  // of a frame before it, in the file as first written; 0 for the start
  std::string streams;  // the state of the merger at that frame
};

// Objects of one type from one call site that a checkpoint no longer holds.
struct Forgotten {
  uint64_t released = 0, alive = 0, alive_bytes = 0;
  uint64_t recalled = 0;  // of those alive, how many the program has named again
};
struct ForgottenKey {
  uint32_t process = 0, site = 0;  // each by the order of their records, from 0; site 0 is unknown
  Type type{};
  auto operator<=>(const ForgottenKey&) const = default;
};

// How many of each thing the run had made.
struct Census {
  std::array<uint64_t, static_cast<size_t>(Type::cmdbuf) + 1> objects{};  // by type
  uint32_t threads = 0;
  std::vector<std::pair<std::string, uint64_t>> launches;  // of each kernel name, in order of use
  std::map<ForgottenKey, Forgotten> forgotten;
  uint32_t made_unseen = 0;  // a bit for each type that an extension may make without a record
  bool has_gaps = false;
  bool has_lost_order = false;  // there was no room for all unfinished commands
};

// A window of the analysis starts at a checkpoint. It only gets its bearings until `from_ns`.
struct Checkpoint {
  Position position;
  int64_t from_ns = 0;  // since the start of the run
  uint64_t calls = 0;   // before the position
  uint64_t seen = 0;    // the records that the windows before it have read
  Census census;
  Excerpt past;
};

// Stands for the batches that `--keep-last` has dropped.
struct Beginning {
  Checkpoint checkpoint;  // the frames that follow in the file are those from its offset on
  std::string totals;     // see diagnose/long/tally.hpp
};

// Starts the body of a checkpoint's frame, before the compressed rest.
struct CheckpointHead {
  uint64_t record = 0;
  int64_t from_ns = 0;
  uint64_t calls = 0;
};

std::string frame_of(const Checkpoint& checkpoint);  // empty if it is too large for one
std::string frame_of(const Beginning& beginning);
// From a frame's decoded body; empty if that is malformed.
std::optional<Checkpoint> checkpoint_from(std::string_view body);
std::optional<Beginning> beginning_from(std::string_view body);

}  // namespace clwhy::trace
