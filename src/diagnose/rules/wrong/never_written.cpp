// Follows which bytes of each buffer may have been written. Whatever is in doubt counts as written.
#include <algorithm>
#include <unordered_map>

#include "diagnose/rules/wrong/arguments.hpp"
#include "model/kernels.hpp"

namespace clwhy::diagnose::wrong {

static bool weigh_blank_read(Finding& finding, const Accounting& run);

const Rule never_written{
    .id = "never-written",
    .symptom = "A kernel reads an input that nothing wrote",
    .background =
        "A buffer or image that is made without a host pointer holds whatever its memory held "
        "before. That is often zeros, so the program may even seem to work. Here no upload, fill, "
        "copy, map or kernel wrote any byte of it before a kernel read it.",
    .fix = "Upload or fill it before the launch, or create it with CL_MEM_COPY_HOST_PTR.",
    .limits =
        "It finds only inputs that are wholly unwritten; `clwhy check` also finds single elements. "
        "Memory counts as written if it is SVM or USM, comes from another API, or may have been "
        "reached by a kernel without source.",
    .evidence =
        "`launch_site` is the launch, since the finding itself lies where the memory was created.",
    .example = "example-mistakes never-written",
    .remedy = Remedy::correct_call,
    .weigh = weigh_blank_read};

namespace {

struct Bytes {
  uint64_t begin = 0, end = UINT64_MAX;
  bool meets(const Bytes& other) const { return begin < other.end && other.begin < end; }
};

// A launch or a copy that read bytes which nothing had written by its enqueue.
struct BlankRead {
  CommandId command;
  ObjectId memory;
  Bytes bytes;                   // in the root
  int32_t argument = -1;         // of a launch
  std::optional<size_t> copied;  // the read of the copy that brought those bytes here
  bool refuted = false;          // a write that was enqueued later may have come first
  bool written_later = false;
};

bool may_store(const kernel::Parameter& parameter) {
  if (parameter.is_constant ||
      (parameter.kind == kernel::Parameter::Kind::image && !parameter.writable))
    return false;
  return parameter.writes.possible() || parameter.atomics.possible();
}

bool starts_blank(const Model& model, const Memory& memory) {
  constexpr uint64_t plain_flags = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY |
                                   CL_MEM_ALLOC_HOST_PTR | CL_MEM_HOST_NO_ACCESS |
                                   CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY;
  const CallId created = model.objects[memory.object].created;
  if (!created || memory.parent || memory.host || (memory.flags & ~plain_flags)) return false;
  const Call& call = model.calls[created];
  // What was done with it before a checkpoint is not known in full.
  if (memory.first_use.index() < model.past.commands) return false;
  // Calls from before a window are restored as taking no time.
  if (model.processes[model.threads[call.thread].process].mid_run && call.begin == call.end)
    return false;
  // Properties may import another API's memory, and the host can write SVM without any call.
  return call.api == Api::clCreateBuffer || call.api == Api::clCreateImage ||
         call.api == Api::clCreateImage2D || call.api == Api::clCreateImage3D;
}

class WriteTracker {
 public:
  explicit WriteTracker(Inquiry& inquiry)
      : inquiry_(inquiry),
        model_(inquiry.model),
        watched_(model_.objects.size()),
        has_parts_(model_.objects.size()) {
    for (const Memory& memory : model_.memories) {
      watched_[memory.object.index()] =
          memory.parent ? watched_[memory.parent.index()] : starts_blank(model_, memory);
      if (memory.parent) has_parts_[model_.root_of(memory.object).index()] = true;
    }
  }

  void see(CommandId id) {
    const Command& command = model_.commands[id];
    if (command.is_launch) {
      see_launch(id);
    } else if (command.transfer()) {
      see_transfer(id);
    } else if (command.kind == CommandKind::other) {
      if (model_.call_of(id).api == Api::clEnqueueCommandBufferKHR) lose_track(id);
      model_.for_each_memory(id, [&](ObjectId memory) { write(id, memory); });
    }
  }

  std::vector<BlankRead> reads;

 private:
  static constexpr size_t most_runs = 64, most_reads_of_a_buffer = 8, most_reads = 100'000;

  struct History {
    std::vector<Bytes> written;
    std::vector<size_t> reads;
    std::optional<size_t> copied;  // the read of a copy of blank bytes into it
  };

  bool is_watched(ObjectId memory) const {
    return memory && watched_[memory.index()] && watched_[model_.root_of(memory).index()];
  }

  // All of an image counts as one, since its layout is the driver's.
  Bytes bytes_of(ObjectId id, std::optional<Bytes> part = {}) const {
    const Memory* memory = &model_.memory(id);
    for (; memory->form == Memory::Form::image; memory = &model_.memory(memory->parent)) {
      part.reset();
      if (!memory->parent) return {};
    }
    const Bytes own = part.value_or(Bytes{0, memory->size});
    return {memory->offset + own.begin, memory->offset + own.end};
  }
  Bytes bytes_of(const Endpoint& side, const Transfer& transfer) const {
    const Region region = Region::of(side, transfer.extent);
    return bytes_of(side.memory, Bytes{region.begin, region.end()});
  }

  // Spares the search for a path.
  bool follows_in_queue(CommandId earlier, CommandId later) const {
    const ObjectId queue = model_.commands[earlier].queue;
    return queue && queue == model_.commands[later].queue && !model_.queue(queue).out_of_order;
  }

  // Any memory that exists by now may have been written.
  void lose_track(CommandId id) { known_from_ = model_.commands[id].call; }

  void write(CommandId id, ObjectId memory, std::optional<Bytes> part = {}) {
    if (!is_watched(memory)) return;
    const ObjectId root = model_.root_of(memory);
    if (!has_parts_[root.index()] && !histories_.contains(root)) {
      watched_[root.index()] = false;
      return;
    }
    const Bytes bytes = part ? *part : bytes_of(memory);
    History& history = histories_[root];
    std::erase_if(history.reads, [&](size_t index) {
      BlankRead& read = reads[index];
      if (read.command == id || !read.bytes.meets(bytes)) return false;
      Order& order = inquiry_.order();
      read.written_later = true;
      read.refuted = !follows_in_queue(read.command, id) && !order.before(read.command, id);
      return read.refuted || order.synchronized(read.command) <= model_.commands[id].call;
    });
    std::vector<Bytes>& runs = history.written;
    auto run = std::ranges::find_if(
        runs, [&](const Bytes& one) { return one.begin <= bytes.end && bytes.begin <= one.end; });
    if (run == runs.end()) run = runs.insert(run, bytes);
    *run = {std::min(run->begin, bytes.begin), std::max(run->end, bytes.end)};
    if (runs.size() > most_runs || !has_parts_[root.index()]) runs = {Bytes()};
    if (history.reads.empty() && runs[0].begin == 0 && runs[0].end >= model_.memory(root).size) {
      watched_[root.index()] = false;
      histories_.erase(root);
    }
  }

  // Notes the read and gives its index, if the bytes are blank.
  std::optional<size_t> read(CommandId id, ObjectId memory, Bytes bytes, int32_t argument = -1) {
    const ObjectId root = model_.root_of(memory);
    if (reads.size() == most_reads || (known_from_ && model_.objects[root].created < known_from_))
      return {};
    History& history = histories_[root];
    if (history.reads.size() == most_reads_of_a_buffer ||
        std::ranges::any_of(history.written, [&](const Bytes& run) { return run.meets(bytes); }))
      return {};
    const bool was_copied =
        history.copied && destination_of(reads[*history.copied].command).meets(bytes);
    history.reads.push_back(reads.size());
    reads.push_back({id, memory, bytes, argument, was_copied ? history.copied : std::nullopt});
    return history.reads.back();
  }

  Bytes destination_of(CommandId copy) const {
    const Transfer transfer = model_.transfer(model_.commands[copy].transfer());
    return bytes_of(transfer.dst, transfer);
  }

  void see_transfer(CommandId id) {
    const Command& command = model_.commands[id];
    const Transfer& form = model_.transfer_forms[model_.transfer_rows[command.transfer()].form];
    const Action action = model_.call_of(id).action();
    if (action == Action::unmap || (action == Action::map && form.map_flags == CL_MAP_READ)) return;
    const ObjectId target = action == Action::map ? form.src.memory : form.dst.memory;
    if (action != Action::map) write(id, form.dst.pinned_by);
    if (!is_watched(target)) return;
    // The call's own finding explains what follows from a write that failed.
    if (command.kind == CommandKind::rejected) return write(id, model_.root_of(target));
    const Transfer transfer = model_.transfer(command.transfer());
    if (action == Action::copy && is_watched(form.src.memory))
      if (const auto blank = read(id, form.src.memory, bytes_of(transfer.src, transfer))) {
        History& history = histories_[model_.root_of(target)];
        if (!history.copied && history.reads.empty()) {
          history.copied = blank;
          return;
        }
      }
    write(id, target, bytes_of(action == Action::map ? transfer.src : transfer.dst, transfer));
  }

  void see_launch(CommandId id) {
    const Command& command = model_.commands[id];
    const Shape& shape = model_.shapes[command.shape()];
    const Function& function = model_.functions[shape.function];
    if (function.facts.features[kernel::Kernel::stored_pointers].when > kernel::Use::When::unknown)
      lose_track(id);
    const auto arguments = model_.arguments_of(id);
    const bool runs = command.kind == CommandKind::launch && !inquiry_.claimed(command.call) &&
                      std::ranges::min(shape.size.global) > 0;
    // It may write through one argument what it reads through another.
    const auto has_writing_twin = [&](size_t index) {
      for (size_t i = 0; i < arguments.size(); i++)
        if (i != index && is_watched(arguments[i].object) && may_store(function.parameter(i)) &&
            model_.root_of(arguments[i].object) == model_.root_of(arguments[index].object) &&
            bytes_of(arguments[i].object).meets(bytes_of(arguments[index].object)))
          return true;
      return false;
    };
    for (size_t i = 0; i < arguments.size(); i++) {
      const ObjectId memory = arguments[i].object;
      if (!is_watched(memory)) continue;
      const kernel::Parameter& parameter = function.parameter(i);
      if (runs && parameter.reads_first.shown() && !has_writing_twin(i))
        read(id, memory, bytes_of(memory), static_cast<int32_t>(i));
      if (may_store(parameter)) write(id, memory);
    }
  }

  Inquiry& inquiry_;
  const Model& model_;
  std::vector<bool> watched_, has_parts_;            // by object
  std::unordered_map<ObjectId, History> histories_;  // by root
  CallId known_from_;
};

// The last command that may bring a result to the host or to the screen.
CommandId last_output(const Model& model) {
  for (size_t i = model.commands.size(); i-- > 0;) {
    const CommandId id(i);
    const CommandKind kind = model.commands[id].kind;
    bool shows =
        kind == CommandKind::read || kind == CommandKind::map || kind == CommandKind::other;
    if (const Function* function = model.function_of(id))
      shows = function->facts.features[kernel::Kernel::prints].shown();
    model.for_each_memory(id, [&](ObjectId object) {
      const Memory& memory = model.memory(model.root_of(object));
      shows |= memory.form >= Memory::Form::svm || (memory.flags & CL_MEM_USE_HOST_PTR);
    });
    if (shows) return id;
  }
  return {};
}

// As in `c = a + beta * c` with a beta of 0.
bool may_ignore_old_value(const Model& model, const Function& function, CommandId launch) {
  const auto arguments = model.arguments_of(launch);
  for (size_t i = 0; i < arguments.size(); i++)
    if (arguments[i].form == Argument::Form::scalar &&
        function.parameter(i).type.kind == kernel::Type::Kind::floating &&
        model.scalar_bytes(arguments[i]).find_first_not_of('\0') == std::string_view::npos)
      return true;
  return false;
}

// Then `uninitialized-read` says what happened, where the source alone says what may.
bool was_checked(const Model& model, CommandId launch) {
  return (model.checks.asked & trace::checks::uninitialized) &&
         std::ranges::any_of(model.checks.commands, [&](const CheckedCommand& checked) {
           return checked.command == launch && checked.has_result && checked.gaps.empty();
         });
}

// Marks a window's finding, whose results may yet be read in a later one.
constexpr std::string_view awaits_output = "awaits_output";

void excuse_unseen_values(Finding& finding) {
  finding.explanation += " The program reads no result back, so the values may not matter.";
  finding.minor = finding.confidence != Confidence::certain;
  finding.severity = finding.minor ? Severity::note : Severity::warning;
}

void describe_never_written(const Model& model, Finding& finding, const BlankRead& read,
                            const BlankRead& origin, bool is_seen) {
  const Function& function = *model.function_of(read.command);
  const kernel::Parameter& parameter = function.parameter(read.argument);
  const bool updates = may_store(parameter);
  const std::string name = name_object(model, origin.memory);
  finding.severity = Severity::error;
  finding.confidence = updates ? Confidence::likely : Confidence::certain;
  finding.headline = fmt::format("`{}` reads {}, which nothing {}", function.name, name,
                                 origin.written_later ? "has written yet" : "wrote");
  finding.explanation = fmt::format(
      "It was created at {} without host data, and no upload, fill, copy, map or kernel had put "
      "any in it when {} got {} as {}.",
      locate(model, finding.call), command_at(model, read.command),
      read.copied ? fmt::format("a copy of it, {},", name_object(model, read.memory)) : "it",
      name_parameter(function, read.argument));
  finding.remedy =
      updates ? "give it its starting values first, for example with clEnqueueFillBuffer."
      : origin.written_later
          ? "enqueue the command that writes it before this launch."
          : "upload its data before the launch, or create it with CL_MEM_COPY_HOST_PTR.";
  if (!parameter.reads_first.where.empty())
    finding.kernel_site = kernel_site(model, function, parameter.reads_first.where[0]);
  finding.evidence = {{"buffer", name},
                      {"argument", int64_t{read.argument}},
                      {"launch_site", describe_site(model, model.commands[read.command].call)}};
  const auto doubt = [&](std::string_view why) {
    finding.severity = Severity::warning;
    finding.confidence = Confidence::possible;
    finding.explanation += why;
  };
  if (parameter.reads_first.when != kernel::Use::When::every_path)
    doubt(" The read is under a condition; `clwhy check` tells whether any work-item gets there.");
  else if (!parameter.reads.shown())
    doubt(" The kernel uses only atomics on it, and an exchange or a store needs no old value.");
  else if (updates && may_ignore_old_value(model, function, read.command))
    doubt(" A factor of 0 may hide the old values, unless one is a NaN or infinite.");
  if (is_seen) return;
  if (!model.run.is_cut) return excuse_unseen_values(finding);
  if (model.run.is_window) finding.evidence.emplace_back(awaits_output, true);
}

// A buffer that is read only under a condition is often a stand-in that the kernel is told to skip,
// or one that a first round fills.
bool is_worth_a_guess(const Model& model, const BlankRead& read, const BlankRead& origin,
                      const kernel::Parameter& parameter) {
  constexpr uint64_t largest_stand_in = 64;
  return !may_store(parameter) && !origin.written_later &&
         model.memory(read.memory).size > largest_stand_in;
}

}  // namespace

bool weigh_blank_read(Finding& finding, const Accounting& run) {
  const auto is_mark = [](const auto& entry) { return entry.first == awaits_output; };
  if (std::erase_if(finding.evidence, is_mark) && !run.fetches_data) excuse_unseen_values(finding);
  return true;
}

void find_unwritten_inputs(Inquiry& inquiry) {
  const Model& model = inquiry.model;
  if (has_gaps(model)) return;
  WriteTracker tracker(inquiry);
  for (const CommandId id : model.commands.ids()) tracker.see(id);
  if (tracker.reads.empty()) return;

  const CommandId output = last_output(model);
  std::vector<bool> is_told(model.objects.size());
  for (const BlankRead& read : tracker.reads) {
    if (read.argument < 0) continue;
    const BlankRead* origin = &read;
    while (!origin->refuted && origin->copied) origin = &tracker.reads[*origin->copied];
    if (origin->refuted || is_told[origin->memory.index()]) continue;
    const Function& function = *model.function_of(read.command);
    const kernel::Parameter& parameter = function.parameter(read.argument);
    const bool always = parameter.reads_first.when == kernel::Use::When::every_path;
    if (!always && !is_worth_a_guess(model, read, *origin, parameter)) continue;
    if ((!always || may_store(parameter)) && was_checked(model, read.command)) continue;
    is_told[origin->memory.index()] = true;
    const bool is_seen = output && output >= read.command;
    inquiry.groups.add(
        never_written, {model.objects[origin->memory].created, read.command},
        [&model, read, first = *origin, is_seen](Finding& finding, const Occurrence&) {
          describe_never_written(model, finding, read, first, is_seen);
        },
        key_of_parameter(function, read.argument));
  }
}

}  // namespace clwhy::diagnose::wrong
