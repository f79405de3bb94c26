#include "model/load.hpp"

#include <algorithm>

#include "model/build/builder.hpp"
#include "model/kernels.hpp"
#include "model/limits.hpp"
#include "model/parts/window.hpp"
#include "text/units.hpp"
#include "trace/writer.hpp"

namespace clwhy::model {
namespace {

// QUEUED is stamped inside the enqueue call, and END before the wait that saw it returns.
ClockBound bound_of(const Model& model, const Command& command) {
  const Stamps& stamps = model.stamps[command.stamps];
  const Call& call = model.calls[command.call];
  const bool has_queued = stamps.queued && stamps.queued <= stamps.start;
  Time seen = command.completed_by ? model.calls[command.completed_by].end : model.run.end;
  const Evidence* evidence =
      call.duration() >= Model::slow_call ? model.evidence_of(command.call) : nullptr;
  if (evidence && evidence->own_status == 0) seen = call.end;
  const uint64_t stamp = has_queued ? stamps.queued : stamps.start;
  const Time by_end = seen - Duration(std::min(stamps.end - stamp, uint64_t{1} << 56));
  const Time latest = has_queued ? call.end : seen;
  return {stamp, call.begin, by_end >= call.begin ? std::min(latest, by_end) : latest};
}

void fit_clocks(Model& model) {
  std::vector<DeviceClock::Fitter> fitters(model.devices.size());
  for (const CommandId id : model.commands.ids())
    if (const Device* device = model.run_time(id) ? model.device_of(id) : nullptr)
      fitters[device - model.devices.data()].add(bound_of(model, model.commands[id]));
  for (size_t i = 0; i < fitters.size(); i++) model.devices[i].clock = fitters[i].finish();
}

// A command counts as a first use from its call's entry, before the driver may reject it.
void forget_rejected_first_uses(Model& model) {
  const auto forget = [&](CommandId& first) {
    if (first && model.commands[first].kind == CommandKind::rejected) first = {};
  };
  for (const ShapeId id : model.shapes.ids()) forget(model.shapes[id].first);
  for (Memory& memory : model.memories) forget(memory.first_use);
}

// Only a signature tells a null or a stale buffer from a number, and signatures come last.
bool was_misread(const Function& function) {
  using Form = Argument::Form;
  for (size_t i = 0; i < function.given.size(); i++) {
    const kernel::Parameter& parameter = function.parameter(i);
    const auto taken_for = [&](Form form) {
      return function.given[i] >> static_cast<int>(form) & 1;
    };
    if (parameter.kind == kernel::Parameter::Kind::unknown) continue;
    if (taken_for(parameter.kind == kernel::Parameter::Kind::local ? Form::null : Form::local) ||
        taken_for(parameter.takes_memory() ? Form::scalar : Form::memory))
      return true;
  }
  return false;
}

// After the end of a part: passes on what tells how its calls and commands ended, and nothing new.
class Endings final : public trace::Sink {
 public:
  static constexpr uint64_t most_records = 1 << 14;
  explicit Endings(build::Builder& builder) : builder_(builder) {}

  void on_record(const trace::Record& record) override {
    using trace::Kind;
    const bool ends_a_call =
        record.kind == Kind::call_return || record.kind == Kind::call_abandoned;
    Later& later = later_calls_[record.stream];
    if (record.kind >= Kind::first_call) {
      later = {later.open + 1, true};
    } else if (ends_a_call && later.open) {
      later.open--;
    } else if (ends_a_call || record.kind == Kind::stamps ||
               (!later.any && (record.kind == Kind::evidence || record.kind == Kind::content))) {
      builder_.on_record(record);
    }
  }

 private:
  struct Later {
    size_t open = 0;
    bool any = false;
  };
  build::Builder& builder_;
  std::unordered_map<uint32_t, Later> later_calls_;
};

[[noreturn]] void refuse_length(const Loader& loader) {
  throw TooLong(loader.frames.path() + " has more than " +
                text::count(loader.options.most_calls, "call") +
                ", which is the most that can be run again; --from and --to choose a part");
}

// From the checkpoints alone, so that it is refused at once.
void check_length(const Loader& loader) {
  std::optional<uint64_t> before;
  if (loader.options.from == Time() && !loader.frames.beginning()) before = 0;
  for (const trace::Frames::Stored& stored : loader.frames.checkpoints()) {
    const Time time{Duration(stored.from_ns)};
    if (!before && time >= loader.options.from) before = stored.calls;
    if (before && time < loader.options.until && stored.calls > *before &&
        stored.calls - *before > loader.options.most_calls)
      refuse_length(loader);
  }
}

}  // namespace

bool read_until(trace::Reader& reader, build::Builder& builder, const Model& model, Time time,
                uint64_t record) {
  if (time == Time::max()) return reader.read(builder, {record});
  if (!builder.has_started() && !reader.read(builder, {reader.records() + 1})) return false;
  // The fact of a --delay moves the start of the run.
  for (;;) {
    const int64_t start = model.run.start_monotonic_ns;
    const int64_t since = std::min(time.time_since_epoch(), most_in_all).count();
    if (!reader.read(builder, {record, std::min(start, INT64_MAX - since) + since})) return false;
    if (start == model.run.start_monotonic_ns) return true;
  }
}

Loader::Loader(const std::string& path, LoadOptions given)
    : frames(path), options(std::move(given)) {}

Time Loader::kept_from() const {
  return Time(Duration(frames.beginning() ? frames.beginning()->checkpoint.from_ns : 0));
}

void Loader::show_progress(uint64_t place) const {
  if (options.progress)
    options.progress(static_cast<double>(place) / static_cast<double>(frames.size()));
}

// They lie at the end of the file, which a model that is cut has not reached.
void Loader::add_final_notes(build::Builder& builder) {
  using trace::Kind;
  {
    const std::lock_guard lock(mutex_);
    if (!final_notes_) final_notes_ = frames.final_notes();
  }
  for (const auto* chunks : {&*final_notes_, &options.notes})
    for (const std::string& chunk : *chunks)
      trace::read_notes(chunk, [&](const trace::Record& note) {
        if (note.kind == Kind::symbol || note.kind == Kind::kernel_facts ||
            note.kind == Kind::source_file)
          builder.on_record(note);
      });
}

void Loader::add_own_files(Model& model) {
  const std::lock_guard lock(mutex_);
  model.source_files.insert(source_files_.begin(), source_files_.end());
  std::vector<uint64_t> unsought;
  for (const Program& program : model.programs)
    if (!program.code.empty() && program.code[0] &&
        !model.source_files.contains(model.blobs[program.code[0]].hash.low))
      unsought.push_back(model.blobs[program.code[0]].hash.low);
  if (unsought.empty()) return;
  for (std::string& chunk : add_source_files(model)) new_notes_.insert(std::move(chunk));
  for (const uint64_t hash : unsought) source_files_[hash] = model.source_files[hash];
}

Model Loader::read(const Feed& feed, Origins* origins, Table<Function> earlier_functions) {
  Model model{.earlier_functions = std::move(earlier_functions)};
  model.run.path = frames.path();
  model.run.kept_from = kept_from();
  if (origins) *origins = {};
  build::Builder builder(model, options, origins);
  const trace::ReadResult result = feed(model, builder);
  if (model.run.is_cut) add_final_notes(builder);
  builder.finish(result);
  if (options.on_read) options.on_read(model);
  build::assign_places(model);
  enforce_limits(model);
  model.earlier_functions = {};
  return model;
}

Model Loader::build(const Feed& feed, Origins* origins) {
  Model model = read(feed, origins, {});
  std::vector<std::string> notes = add_kernel_facts(model);
  if (std::any_of(model.functions.begin(), model.functions.end(), was_misread)) {
    Table<Function> functions = std::exchange(model, {}).functions;
    model = read(feed, origins, std::move(functions));
    notes = add_kernel_facts(model);
  }
  if (options.annotate) {
    add_own_files(model);
    const std::lock_guard lock(mutex_);
    new_notes_.insert(notes.begin(), notes.end());
  }
  forget_rejected_first_uses(model);
  fit_clocks(model);
  return model;
}

void Loader::save_notes() {
  try {
    trace::append_notes(frames.path(), std::vector(new_notes_.begin(), new_notes_.end()));
    new_notes_.clear();
  } catch (const std::system_error&) {  // the trace is whole without them
  }
}

Model Loader::load_part() {
  constexpr uint64_t step = 1 << 16;
  check_length(*this);
  const Time from = std::max(options.from, kept_from());
  const trace::Checkpoint start = from > Time() ? checkpoint_at(*this, from) : trace::Checkpoint();
  return build([&](Model& model, build::Builder& builder) {
    builder.restore(start);
    model.run.from = from;
    model.run.until = options.until;
    trace::Reader reader(frames, start.position, options.notes);
    for (uint64_t stop = reader.records(); stop == reader.records();) {
      model.run.is_cut = read_until(reader, builder, model, options.until, stop += step);
      if (model.calls.size() - model.past.calls > options.most_calls) refuse_length(*this);
      show_progress(reader.place());
      if (!model.run.is_cut) break;
    }
    if (model.run.is_cut) {
      Endings endings(builder);
      reader.read(endings, {reader.records() + Endings::most_records});
      model.run.end = std::max(model.run.end, options.until);
    }
    return reader.result();
  });
}

Model Loader::load_from(const trace::Checkpoint& start) {
  return build([&](Model& model, build::Builder& builder) {
    builder.restore(start);
    model.run.from = options.from;
    model.run.is_cut = true;
    trace::Reader reader(frames, start.position);
    reader.read(builder);
    return reader.result();
  });
}

Model Loader::load(const trace::Checkpoint& records, const Run& bounds,
                   const trace::ReadResult& read,
                   const std::function<void(uint64_t, CallId)>& placed) {
  return build([&](Model& model, build::Builder& builder) {
    builder.restore(records, placed);
    model.run.from = bounds.from;
    model.run.until = bounds.until;
    model.run.end = std::max(model.run.end, bounds.end);
    model.run.is_cut = bounds.is_cut;
    return read;
  });
}

Model load(const std::string& path, const LoadOptions& options) {
  Loader loader(path, options);
  Model model = loader.load_part();
  loader.save_notes();
  return model;
}

}  // namespace clwhy::model
