// The part of Builder that serves checkpoints: it notes where records go, and takes one in.
#include "model/build/builder.hpp"

namespace clwhy::model::build {
namespace {

// Takes out of a call's wait list the events that a checkpoint has left out. Their commands were
// complete, or count as that.
std::string without_lost_events(const Model& model, const Handles& handles, const Layout& layout,
                                const trace::Record& entry, uint64_t* arguments) {
  const int8_t waits = layout.roles[static_cast<size_t>(Role::waits)];
  std::string payload;
  for (int key = 0; key < layout.signature->count; key++) {
    const auto given = entry.payload.find(key);
    if (!given) continue;
    std::string bytes(key == waits ? "" : *given);
    for (size_t i = 0; key == waits && i < trace::List(*given).size(); i++)
      if (const ObjectId event = handles.find(trace::List(*given)[i]);
          event && model.objects[event].type == Type::event && !model.objects[event].released)
        bytes += given->substr(i * 8, 8);
    if (key == waits) arguments[layout.signature->parameters[waits].counted_by] = bytes.size() / 8;
    if (key == waits && bytes.empty()) arguments[waits] = 0;
    uint8_t head[trace::max_attachment_head];
    payload.append(head, trace::put_attachment_head(head, key, bytes.size())).append(bytes);
  }
  return payload;
}

}  // namespace

Origin Builder::origin_of(ThreadState& thread, const trace::Record& record) {
  using trace::Kind;
  using To = Origin::Kind;
  Interpreter& interpreter = thread.process->interpreter;
  const auto innermost = [](To kind, const std::vector<size_t>& rows) {
    return rows.empty() ? Origin() : Origin::of(kind, CallId(rows.back()));
  };
  switch (record.kind) {
    case Kind::process:
    case Kind::process_end:
    case Kind::module:
    case Kind::checks_begin:
    case Kind::site: return {To::run};
    case Kind::thread:
    case Kind::thread_end: return Origin::of(To::thread, thread.id);
    case Kind::evidence: return Origin::of(To::call, thread.latest);
    case Kind::call_abandoned:
      return thread.depth ? Origin::of(To::call, thread.calls[thread.depth - 1].id) : Origin();
    case Kind::command_status: {
      const CommandId id = interpreter.command_of_ticket(record[trace::command_status::ticket]);
      return id ? Origin::of(To::call, model_.commands[id].call) : Origin();
    }
    case Kind::build_directory:
    case Kind::header: thread.before_build.push_back(origins_->records.size()); return {To::run};
    case Kind::blob:
      return Origin::of(
          To::blob, catalog_.blob({record[trace::blob::hash_low], record[trace::blob::hash_high]},
                                  record[trace::blob::size]));
    case Kind::property: {
      const auto type = static_cast<Type>(record[trace::property::type]);
      if (!trace::is_handle(type) || type == Type::event) return {};
      const ObjectId id = interpreter.handles().adopt(record[trace::property::handle], type);
      if (id && type == Type::program && !model_.program(id).builds.empty())
        return Origin::of(To::call, model_.program(id).builds.back().call);
      return Origin::of(To::object, id);
    }
    case Kind::earlier_call: {
      // A setting lasts as long as its kernel. A mapping becomes the next call.
      const uint64_t first = record[trace::call::first_argument];
      const ObjectId kernel = interpreter.handles().find(first);
      if (kernel && model_.objects[kernel].type == Type::kernel)
        return Origin::of(To::object, kernel);
      return Origin::of(To::call, CallId(model_.calls.size()));
    }
    case Kind::callback_begin: return Origin::of(To::callback, CallId(model_.callbacks.size()));
    case Kind::callback_end: return innermost(To::callback, thread.callbacks);
    case Kind::range_begin: return Origin::of(To::range, CallId(model_.ranges.size()));
    case Kind::range_end: return innermost(To::range, thread.ranges);
    default: return {};
  }
}

void Builder::note_origins_of_call(ThreadState& thread, const OpenCall& call) {
  const Action action = call.signature().action;
  std::vector<Origins::Use>& uses = origins_->uses;
  if (action == Action::set_argument)
    return uses.push_back(
        {call.id, call.argument.object, static_cast<uint32_t>(call[Role::index])});
  if (action == Action::release || action == Action::retain || action == Action::query) return;
  for (const int8_t parameter : call.layout->handles)
    if (call.objects[parameter]) uses.push_back({call.id, call.objects[parameter]});
  for (const auto& [parameter, object] : call.listed)
    if (object) uses.push_back({call.id, object});
  for (const size_t record : std::exchange(thread.before_build, {}))
    origins_->records[record] = Origin::of(Origin::Kind::call, call.id);
}

void Builder::restore(const trace::Checkpoint& checkpoint, const Placed& placed) {
  Past& past = model_.past;
  past.census = checkpoint.census;
  if (checkpoint.position.record) records_seen_before_ = checkpoint.seen;
  for (const auto& [name, launches] : past.census.launches) catalog_.name_index(name);
  if (past.census.has_gaps) distrust_handles();
  Origins own_origins;
  Origins* const given = std::exchange(origins_, origins_ ? origins_ : &own_origins);
  checkpoint.past.for_each([&](const trace::Record& record, trace::Remark remark) {
    const size_t calls = model_.calls.size();
    restore_record(record, remark);
    if (placed && model_.calls.size() > calls)
      placed(record.number, CallId(model_.calls.size() - 1));
  });
  origins_ = given;

  for (const ObjectId object : past.superseded)
    for (const auto& [number, process] : processes_) process->interpreter.handles().unbind(object);
  past.calls = model_.calls.size();
  past.commands = model_.commands.size();
  if (!checkpoint.position.record) return;
  threads_with_calls_ = past.census.threads;
  for (const ThreadId id : model_.threads.ids())  // its first call is yet to come
    if (model_.threads[id].number > threads_with_calls_) model_.threads[id].number = 0;
  past.rows_left_out = past.census.objects;
  for (const Object& object : model_.objects)
    past.rows_left_out[static_cast<size_t>(object.type)]--;
}

void Builder::restore_record(const trace::Record& record, trace::Remark remark) {
  using trace::Kind;
  using trace::Remark;
  const size_t api = static_cast<size_t>(record.kind) - static_cast<size_t>(Kind::first_call);
  const Layout* layout = api < trace::api_count ? &layout_of(static_cast<Api>(api)) : nullptr;
  if (record.stream && layout && !(remark.flags & Remark::as_given) &&
      layout->roles[static_cast<size_t>(Role::waits)] != trace::no_parameter) {
    uint64_t words[trace::max_words];
    std::copy_n(record.words, trace::max_words, words);
    const std::string payload = without_lost_events(
        model_, thread_of(record, time_of(record)).process->interpreter.handles(), *layout, record,
        words + trace::call::first_argument);
    on_record({record.kind, record.process, record.stream, record.time_ns, words,
               trace::Payload(payload), record.number});
  } else {
    on_record(record);
  }

  const Origin origin = origins_->records.back();
  ObjectId object = origin.kind == Origin::Kind::object ? ObjectId(origin.row) : ObjectId();
  if (origin.kind == Origin::Kind::thread && remark.label) {
    model_.threads[ThreadId(origin.row)].number = static_cast<uint32_t>(remark.label);
  } else if (origin.kind == Origin::Kind::call && layout) {
    const CommandId id = model_.calls[CallId(origin.row)].command();
    if (!id) return;
    Command& command = model_.commands[id];
    command.is_detached = remark.flags & Remark::detached;
    command.is_retired = remark.flags & Remark::retired;
    if (command.is_retired) command.status = 0;
    if (remark.label) model_.past.launch_numbers[id] = remark.label;
  } else if (origin.kind == Origin::Kind::call && record.kind == Kind::call_return &&
             !model_.objects.empty()) {
    const ObjectId newest(model_.objects.size() - 1);
    if (model_.objects[newest].created == CallId(origin.row)) object = newest;
  }
  if (object && remark.label) model_.past.object_numbers[object] = remark.label;
  if (object && remark.flags & Remark::superseded) model_.past.superseded.push_back(object);
}

Unfinished Builder::unfinished() const {
  Unfinished open{.threads_with_calls = threads_with_calls_, .has_gaps = lost_records_};
  for (const auto& [stream, thread] : threads_) {
    open.callbacks.insert(open.callbacks.end(), thread.callbacks.begin(), thread.callbacks.end());
    open.ranges.insert(open.ranges.end(), thread.ranges.begin(), thread.ranges.end());
  }
  for (const auto& [number, process] : processes_) {
    process->interpreter.list_unstamped(open.unstamped);
    open.made_unseen |= process->interpreter.handles().made_unseen();
  }
  return open;
}

}  // namespace clwhy::model::build
