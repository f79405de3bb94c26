// The devices' side of a run: commands, what they touch and when they ran.
#pragma once

#include <array>
#include <cstdint>

#include "model/ids.hpp"
#include "opencl/work_size.hpp"

namespace clwhy::model {

enum class CommandKind : uint8_t {
  launch,
  read,
  write,
  copy,
  fill,
  map,
  unmap,
  migrate,
  marker,
  barrier,
  other,       // native kernels, command buffers, GL objects and the like
  user_event,  // on no queue; `call` made it and `completed_by` set it
  foreign,     // stands for an event from before the recording, or from GL; on no queue
  rejected,    // the call failed. It keeps its details, and no command depends on it
};
constexpr bool has_transfer(CommandKind kind) {
  return kind >= CommandKind::read && kind <= CommandKind::unmap;
}

// A command's direct prerequisites are `previous` and Model::wait_list(), all with smaller ids.
struct Command {
  CallId call;
  ObjectId queue;
  CommandId previous;   // the one before on an in-order queue; the latest barrier on any other
  CallId flushed_by;    // the first call known to flush it: clFlush, a wait or the queue's release
  CallId completed_by;  // the first call whose return showed it complete: a wait, or a status query
  StampsId stamps;      // none if it was not timed
  ArgumentsId arguments;         // a launch's; also the memory objects of `migrate` and `other`
  uint32_t detail = UINT32_MAX;  // see shape() and transfer()
  uint32_t waits_begin = 0;
  CommandKind kind{};
  int8_t status =
      unknown_status;  // the last one seen: 0 complete, 1 running, 2 submitted, 3 queued
  bool blocking : 1 = false;
  bool has_event : 1 = false;    // the program asked for one
  bool event_added : 1 = false;  // the recorder did
  bool awaits_all : 1 =
      false;  // a marker or barrier without a list; out of order, wait_list() spells it out
  bool is_launch : 1 = false;  // also if rejected
  // In a part of a run; see trace::Remark.
  bool is_detached : 1 = false;
  bool is_retired : 1 = false;
  bool has_late_stamps : 1 = false;  // no earlier window has seen them
  uint8_t stamps_read = 0;           // bits 0 to 3: the program read QUEUED, SUBMIT, START, END

  static constexpr int8_t unknown_status = INT8_MAX;
  ShapeId shape() const { return is_launch ? ShapeId(detail) : ShapeId(); }
  TransferId transfer() const { return is_launch ? TransferId() : TransferId(detail); }
};
static_assert(sizeof(Command) == 40, "millions of commands must fit in memory");

// Launches of one function, on one device, with the same global and local size and offset.
struct Shape {
  FunctionId function;  // never none
  ObjectId device;
  opencl::WorkSize size;
  CommandId first;  // none if every launch was rejected
};

struct Argument {
  enum class Form : uint8_t { unset, scalar, memory, null, local, sampler, pointer };
  // scalar: its bytes if 8 or fewer, else see Model::scalar_bytes(); pointer: the address
  uint64_t value = 0;
  ObjectId object;         // memory, sampler, or the allocation that a pointer lies in
  uint32_t size : 24 = 0;  // of a scalar or of local memory
  Form form : 8 = Form::unset;
  bool operator==(const Argument&) const = default;
};

// What a kernel's arguments were at an enqueue. Launches share a row while nothing changes.
struct Arguments {
  ObjectId kernel;
  Slice values;  // in Model::argument_values; trailing unset ones may be missing
};

// One side of a transfer, in bytes; an image counts as tightly packed. Row r of slice s starts at
// offset + s * slice_pitch + r * row_pitch.
struct Endpoint {
  ObjectId memory;     // none for host memory, where `offset` is the address
  ObjectId pinned_by;  // host memory inside this object's mapping, or its host allocation
  uint64_t offset = 0, row_pitch = 0, slice_pitch = 0;
  bool present() const { return memory || offset; }
  bool operator==(const Endpoint&) const = default;
};

// A fill has no source. A map goes from the object to the pointer that it returned, and its unmap
// goes back, whatever `map_flags` allow.
struct Transfer {
  Endpoint src, dst;
  std::array<uint64_t, 3> extent{0, 1, 1};  // bytes in a row, rows, slices
  uint64_t map_flags = 0;
  uint64_t pattern_bytes = 0;  // of a fill that is given a pattern
  uint64_t bytes() const { return extent[0] * extent[1] * extent[2]; }
  bool operator==(const Transfer&) const = default;
};

// Transfers that differ only in their offsets share a form, which lacks the offsets' low halves.
struct TransferRow {
  Id<struct TransferForm> form;
  uint32_t src_low = 0, dst_low = 0;
  bool operator==(const TransferRow&) const = default;
};

// As the driver gave them.
struct Stamps {
  uint64_t queued = 0, submit = 0, start = 0, end = 0;
  // Zero or reversed stamps never become durations, nor do the 0, 1, 2, 3 of a driver with no
  // clock.
  bool usable() const { return start > 3 && end >= start && end - start < longest; }
  bool has_stages() const {
    return queued && queued <= submit && submit <= start && start - queued < longest;
  }
  static constexpr uint64_t longest = uint64_t{1} << 52;  // 52 days
};

// On the host's clock, in order. Where the driver's QUEUED or SUBMIT is zero or out of order, it is
// moved into place and `stages_known` is false. end - start is exactly the driver's.
struct Times {
  Time queued, submit, start, end;
  bool stages_known = true;
  Duration run() const { return end - start; }
};

}  // namespace clwhy::model
