#include "model/parts/window.hpp"

#include <algorithm>

#include "model/build/builder.hpp"
#include "model/parts/live_state.hpp"
#include "os/paths.hpp"

namespace clwhy::model {
namespace {

using Extract = Window::Extract;

class Extractor final : public trace::Sink {
 public:
  Extractor(const Model& model, const Origins& origins, std::span<const Selection> selections)
      : extracts(selections.size()), model_(model), origins_(origins), selections_(selections) {}

  void on_record(const trace::Record& record) override {
    if (next_ == origins_.records.size()) return;
    const Origin origin = origins_.records[next_++];
    for (size_t i = 0; i < selections_.size(); i++) {
      if (selections_[i].plainly_omits(origin)) continue;
      const std::optional<trace::Remark> remark = selections_[i].remark_on(record, origin);
      if (!remark) continue;
      trace::Record kept = record;
      if (record.kind >= trace::Kind::first_call && origin.kind == Origin::Kind::call) {
        extracts[i].entries.emplace(CallId(origin.row), record.number);
        // An entry that was published late has the time of one before it, which may not be kept.
        if (const Time begin = model_.calls[CallId(origin.row)].begin; begin > Time())
          kept.time_ns = model_.run.start_monotonic_ns + begin.time_since_epoch().count();
      }
      extracts[i].excerpt.add(kept, *remark);
    }
  }

  std::vector<Extract> extracts;

 private:
  const Model& model_;
  const Origins& origins_;
  std::span<const Selection> selections_;
  size_t next_ = 0;
};

std::vector<Extract> extract_until(const Loader& loader, const trace::Checkpoint& start,
                                   uint64_t end, const Model& model, const Origins& origins,
                                   std::span<const Selection> selections) {
  Extractor extractor(model, origins, selections);
  start.past.for_each(
      [&](const trace::Record& record, trace::Remark) { extractor.on_record(record); });
  trace::Reader(loader.frames, start.position, loader.options.notes).read(extractor, {end});
  return std::move(extractor.extracts);
}

// A checkpoint in the making: its rows are chosen at once, and its records are fetched later.
class Cut {
 public:
  Cut(const trace::Checkpoint& start, const trace::Reader& reader, const build::Builder& builder,
      const Model& model, const Origins& origins)
      : state(model, origins, builder.unfinished()),
        checkpoint{.position = reader.position(),
                   .calls = start.calls + model.calls.size() - model.past.calls} {}

  trace::Checkpoint finish(const Loader& loader, const trace::Checkpoint& start, const Model& model,
                           const Origins& origins) {
    checkpoint.census = std::move(state.census);
    checkpoint.past = std::move(extract_until(loader, start, checkpoint.position.record, model,
                                              origins, {&state.selection, 1})[0]
                                    .excerpt);
    return std::move(checkpoint);
  }

  LiveState state;
  trace::Checkpoint checkpoint;
};

uint64_t length_of_window(const trace::Checkpoint& start, Pace pace) {
  return pace.stretches ? std::max(pace.records, 4 * start.past.records) : pace.records;
}

// Where the trace has a checkpoint within reach, the window ends there.
std::optional<trace::Checkpoint> next_stored(const trace::Frames& frames, uint64_t after,
                                             uint64_t up_to) {
  const auto& all = frames.checkpoints();
  for (auto at = std::ranges::upper_bound(all, after, {}, &trace::Frames::Stored::record);
       at != all.end() && at->record <= up_to; ++at)
    if (auto found = frames.load(*at)) return found;
  return std::nullopt;
}

// False at the end of the trace or of the part.
bool read_to_cut(const Loader& loader, trace::Reader& reader, build::Builder& builder,
                 const Model& model, Pace pace, uint64_t cut) {
  const uint64_t first_place = reader.place();
  do {
    if (!reader.read(builder, {std::min(cut, reader.records() + pace.margin)})) return false;
    if (model.run.end >= loader.options.until) return false;
  } while (reader.records() < cut && model.run.end - model.run.from < pace.time &&
           reader.place() - first_place < pace.bytes);
  return true;
}

}  // namespace

Pace Pace::usual() {
  Pace pace;
  const uint64_t asked = strtoull(os::environment_value("CLWHY_WINDOW").c_str(), nullptr, 10);
  constexpr uint64_t most = 1 << 27;  // an Origin has 29 bits
  if (asked) pace = {std::min(asked, most), std::min(asked, pace.margin), false};
  return pace;
}

Window::Window(Loader& loader, const trace::Checkpoint& start, Pace pace, const OnNext& on_next)
    : loader_(loader), start_(start) {
  const LoadOptions& options = loader.options;
  uint64_t cut = start.position.record + length_of_window(start, pace);
  std::optional<trace::Checkpoint> stored = next_stored(loader.frames, start.position.record, cut);
  std::optional<std::pair<Time, uint64_t>> given;  // `from_ns` and `seen` of a stored one
  if (stored) {
    cut = stored->position.record;
    given.emplace(Time(Duration(stored->from_ns)), stored->seen);
    pace.time = Duration::max();
    pace.bytes = UINT64_MAX;
  }
  bool is_repeat = false;
  const auto feed = [&](Model& made, build::Builder& builder) {
    Run& run = made.run;
    builder.restore(start);
    run.is_window = true;
    run.from = std::max(Time(Duration(start.from_ns)), options.from);
    trace::Reader reader(loader.frames, start.position, options.notes);
    const bool has_cut = read_to_cut(loader, reader, builder, made, pace, cut);
    std::optional<Cut> next;
    if (has_cut && !given && !is_repeat) next.emplace(start, reader, builder, made, origins_);
    if (has_cut) reader.read(builder, {reader.records() + pace.margin});
    // The next window covers the run from here on, so a later call must not end by now.
    const Time until =
        given ? given->first : std::max(run.end + Duration(1), Time(Duration(start.from_ns)));
    if (given && has_cut) reader.read(builder, {given->second});
    run.is_cut = reader.read(builder, {reader.records() + (given && has_cut ? 0 : pace.margin)});
    // What is added after the run takes no time, and belongs to the last window.
    while (run.is_cut && has_cut && run.end < until)
      run.is_cut = reader.read(builder, {reader.records() + pace.margin});
    is_last = until >= options.until || (!given && (!has_cut || !run.is_cut));
    run.until = is_last ? options.until : until;
    end_record_ = reader.records();
    if (!is_last && !std::exchange(is_repeat, true)) {
      if (next) {
        next->checkpoint.from_ns = until.time_since_epoch().count();
        next->checkpoint.seen = end_record_;
        on_next(next->finish(loader, start, made, origins_), false);
      } else {
        on_next(std::move(*stored), true);
      }
    }
    return read = reader.result();
  };
  model = loader.build(feed, &origins_);
  for (const CommandId id : model.commands.ids()) {
    if (model.call_of(id).begin >= options.from) break;
    model.commands[id].has_late_stamps = false;
  }
}

std::vector<Extract> Window::extract(std::span<const Selection> selections) const {
  if (selections.empty()) return {};
  size_t needed = origins_.records.size();
  const auto is_omitted = [&](const Selection& it) {
    return it.plainly_omits(origins_.records[needed - 1]);
  };
  while (needed > start_.past.records && std::ranges::all_of(selections, is_omitted)) needed--;
  return extract_until(loader_, start_,
                       std::min(end_record_, start_.position.record + needed - start_.past.records),
                       model, origins_, selections);
}

trace::Checkpoint checkpoint_at(Loader& loader, Time time) {
  return checkpoint_at(loader, time,
                       loader.frames.checkpoint_before(time.time_since_epoch().count()));
}

trace::Checkpoint checkpoint_at(Loader& loader, Time time, trace::Checkpoint start) {
  for (bool is_there = false; !is_there;) {
    Model model;
    Origins origins;
    build::Builder builder(model, {}, &origins);
    builder.restore(start);
    trace::Reader reader(loader.frames, start.position);
    const uint64_t cut = reader.records() + length_of_window(start, Pace());
    if (!read_until(reader, builder, model, time, cut)) return start;
    is_there = reader.records() < cut;
    start = Cut(start, reader, builder, model, origins).finish(loader, start, model, origins);
    loader.show_progress(reader.place());
  }
  start.seen = UINT64_MAX;
  return start;
}

}  // namespace clwhy::model
