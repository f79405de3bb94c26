// Everything that a trace says about a run, as tables. It states facts and judges nothing.
//
// A model may be of a part of the run. It then starts with a few earlier calls, which lead to the
// state in which the part begins, and may end with some later ones; see Run::covers().
// A trace may be damaged: any id not marked "never none" may be none.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "model/calls.hpp"
#include "model/checks.hpp"
#include "model/commands.hpp"
#include "model/objects.hpp"
#include "trace/checkpoint.hpp"

namespace clwhy::model {

struct Run {
  std::string path;                                        // of the trace
  std::vector<std::pair<std::string, std::string>> facts;  // see docs/trace-format.md
  Time end;                                                // the run starts at Time{}
  int64_t start_monotonic_ns = 0;
  trace::run_end::How how{};
  int code = 0;                // the exit status or the signal
  uint32_t system_status = 0;  // on Windows, the crash or key that the signal stands for
  uint64_t dropped_records = 0;
  std::vector<std::string> missing;  // why the trace is incomplete, a clause each
  bool has_gaps = false;             // records are missing before its end

  // The part that the model is about. What lies outside is there to make sense of it.
  Time from, until = Time::max();
  Time kept_from;          // `--keep-last` has dropped the calls before this
  bool is_cut = false;     // the run goes on after `end`
  bool is_window = false;  // its results are to be merged with those of the other windows

  bool covers(Time time) const { return time >= from && time < until; }
  bool covers_the_end() const { return !is_cut && end < until; }
  bool is_part() const { return from > Time() || !covers_the_end(); }
  Time last() const { return std::max(from, std::min(end, until)); }
  Duration wall() const { return last() - from; }
  bool complete() const { return missing.empty(); }
  std::string fact(std::string_view key) const;  // the first, or empty
  std::vector<std::string> all_facts(std::string_view key) const;
};

// What a part's model knows of the run before it.
struct Past {
  trace::Census census;
  size_t calls = 0, commands = 0;  // so many of the first rows come from the checkpoint
  std::unordered_map<ObjectId, uint64_t> object_numbers;
  std::unordered_map<CommandId, uint64_t> launch_numbers;
  std::vector<ObjectId> superseded;
  decltype(census.objects) rows_left_out{};  // of each type's table
};

struct Model {
  Run run;
  Past past;
  Table<Process> processes;
  Table<Thread> threads;
  Table<Site> sites;
  Table<Call> calls;  // in order of entry, across threads
  Table<Command> commands;
  Table<Object> objects;

  // By Object::detail; use the accessors below. Users see memories numbered from 1.
  std::vector<Platform> platforms;
  std::vector<Device> devices;
  std::vector<Context> contexts;
  std::vector<Queue> queues;
  std::vector<Memory> memories;
  std::vector<Program> programs;

  Table<Function> functions;
  Table<Function> earlier_functions;  // with their facts, while load() makes a second pass
  std::vector<std::string> kernel_names;
  // What the trace kept from earlier readings; see model/kernels.hpp.
  std::map<uint64_t, std::string> kernel_answers;
  std::map<uint64_t, std::vector<Program::File>>
      source_files;  // by the low half of a source's hash
  Table<Shape> shapes;
  Table<Arguments> argument_sets;
  Table<Argument> argument_values;
  std::string large_scalars;
  Table<TransferRow, Transfer> transfer_rows;  // see transfer()
  Table<Transfer, TransferForm> transfer_forms;
  Table<Stamps> stamps;
  Table<CommandId> wait_lists, waited;
  Table<Blob> blobs;

  Table<Wait> waits;               // by call
  std::vector<Evidence> evidence;  // by call
  std::vector<CallId> slow_calls;  // of `slow_call` or longer, by id
  std::vector<CallId> failed_calls, unreturned_calls;
  std::vector<Misuse> misuses;  // by call
  std::vector<Overwrite> overwrites;
  std::vector<Callback> callbacks;
  std::vector<Range> ranges;
  std::vector<OwnWork> own_work;
  std::vector<Content> contents;
  Checks checks;
  // Kept for calls that never returned, for the first few at each site that failed, misused a
  // handle or allocated nothing, and for as many others as LoadOptions asks.
  std::unordered_map<CallId, CallDetail> details;

  static constexpr Duration slow_call = std::chrono::microseconds(200);

  // Each needs an object of that type.
  const Platform& platform(ObjectId id) const { return platforms[objects[id].detail]; }
  const Device& device(ObjectId id) const { return devices[objects[id].detail]; }
  const Context& context(ObjectId id) const { return contexts[objects[id].detail]; }
  const Queue& queue(ObjectId id) const { return queues[objects[id].detail]; }
  const Memory& memory(ObjectId id) const { return memories[objects[id].detail]; }
  const Program& program(ObjectId id) const { return programs[objects[id].detail]; }
  FunctionId function_of_kernel(ObjectId id) const { return FunctionId(objects[id].detail); }
  CommandId command_of_event(ObjectId id) const { return CommandId(objects[id].detail); }

  // A call belongs to the part in which it returns, and a command to that of its call.
  bool covers(CallId id) const { return run.covers(calls[id].end); }
  bool covers(CommandId id) const { return covers(commands[id].call); }
  // From 1 among those of its type in the whole run, for a type that has a table.
  uint64_t number_of(ObjectId id) const;

  const CallDetail* detail(CallId call) const;
  const Evidence* evidence_of(CallId call) const;
  const Wait* wait_of(CallId call) const;
  // The first call that began at or after `time`; its index is calls.size() if there is none.
  CallId first_call_from(Time time) const;

  const Call& call_of(CommandId id) const { return calls[commands[id].call]; }
  const Device* device_of(CommandId id) const;
  const Function* function_of(CommandId id) const;  // null unless it is a launch
  Transfer transfer(TransferId id) const {
    const TransferRow& row = transfer_rows[id];
    Transfer whole = transfer_forms[row.form];
    whole.src.offset += row.src_low;
    whole.dst.offset += row.dst_low;
    return whole;
  }
  // A temporary: copy it, and bind no reference to it or to its parts.
  std::optional<Transfer> transfer_of(CommandId id) const {
    const TransferId row = commands[id].transfer();
    return row ? std::optional(transfer(row)) : std::nullopt;
  }
  std::span<const Argument> arguments_of(CommandId id) const {
    const ArgumentsId set = commands[id].arguments;
    return set ? argument_values[argument_sets[set].values] : std::span<const Argument>();
  }
  std::string_view scalar_bytes(const Argument& argument) const;
  // Without the entries that were no live events.
  std::span<const CommandId> wait_list(CommandId id) const {
    const uint32_t begin = commands[id].waits_begin;
    const size_t end =
        id.next().index() < commands.size() ? commands[id.next()].waits_begin : wait_lists.size();
    return wait_lists[Slice{begin, static_cast<uint32_t>(end - begin)}];
  }
  template <class Visit>
  void for_each_prerequisite(CommandId id, Visit visit) const {
    if (commands[id].previous) visit(commands[id].previous);
    for (const CommandId prerequisite : wait_list(id)) visit(prerequisite);
  }
  // Visits each memory object that the command names, perhaps more than once.
  template <class Visit>
  void for_each_memory(CommandId id, Visit visit) const {
    for (const Argument& argument : arguments_of(id))
      if (argument.object && argument.form != Argument::Form::sampler) visit(argument.object);
    if (!commands[id].transfer()) return;
    const Transfer& form = transfer_forms[transfer_rows[commands[id].transfer()].form];
    for (const ObjectId side : {form.src.memory, form.dst.memory})
      if (side) visit(side);
  }

  // END - START as the driver gave them; empty if it was not timed or the stamps are unusable.
  std::optional<Duration> run_time(CommandId id) const {
    const StampsId timed = commands[id].stamps;
    if (!timed || !stamps[timed].usable()) return std::nullopt;
    return Duration(stamps[timed].end - stamps[timed].start);
  }
  std::optional<Times> times(CommandId id) const;

  // The buffer or allocation that holds `memory`, which may be itself.
  ObjectId root_of(ObjectId memory) const;
  // Empty for a program that was made from anything but source. A link joins its inputs'.
  std::string source_of(ObjectId program) const;
  // Those of its latest build that did not fail.
  std::string options_of(ObjectId program) const;
  std::string build_log(ObjectId program, ObjectId device) const;
  // A CL_KERNEL_* work-group value, such as CL_KERNEL_PRIVATE_MEM_SIZE; null if unknown.
  const Properties::Value* work_group_value(FunctionId function, ObjectId device,
                                            uint32_t name) const;
  opencl::Limits limits(FunctionId function, ObjectId device) const;
};

}  // namespace clwhy::model
