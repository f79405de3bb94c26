#include "model/build/builder.hpp"

#include <algorithm>

#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::model::build {
namespace {

using trace::Kind;
using trace::Record;

constexpr unsigned details_per_site = 64;
constexpr size_t max_call_depth = 256;

// At most 417 days, so that analyses can take percentages of any time without overflow.
Duration duration_from(uint64_t ns) { return Duration(std::min(ns, uint64_t{1} << 55)); }

Time time_in(const Run& run, int64_t monotonic_ns) {
  return Time(duration_from(std::max<int64_t>(monotonic_ns - run.start_monotonic_ns, 0)));
}

Evidence evidence_from(const Record& record, CallId call) {
  using namespace trace::evidence;
  Evidence seen{call, duration_from(record[span_ns])};
  if (record[known] & usage) {
    seen.cpu = duration_from(record[cpu_ns]);
    seen.process_user = duration_from(record[process_user_ns]);
    seen.process_system = duration_from(record[process_system_ns]);
    seen.voluntary_switches = record[voluntary_switches];
    seen.involuntary_switches = record[involuntary_switches];
    seen.thread_faults = record[thread_faults];
    seen.process_faults = record[process_faults];
    seen.process_faults_total = record[process_faults_total];
  }
  if (record[known] & run_queue) seen.run_queue = duration_from(record[run_queue_ns]);
  if (record[known] & libraries) {
    seen.libraries_loaded = record[libraries_loaded];
    seen.libraries_loaded_total = record[libraries_loaded_total];
  }
  if (record[known] & status) seen.own_status = static_cast<int>(record[own_status]);
  return seen;
}

}  // namespace

Builder::Builder(Model& model, const LoadOptions& options, Origins* origins)
    : model_(model),
      call_details_(options.call_details),
      origins_(origins),
      catalog_(model, options.captured_data),
      queues_(model) {
  model_.sites.add({});
}

Time Builder::time_of(const Record& record) {
  if (!std::exchange(started_, true)) model_.run.start_monotonic_ns = record.time_ns;
  return time_in(model_.run, record.time_ns);
}

Builder::ProcessState& Builder::process_of(uint32_t number, Time time) {
  auto& state = processes_[number];
  if (!state) {
    const ProcessId id = model_.processes.add({.began = time});
    state.reset(new ProcessState{id, Sites(model_), Interpreter(model_, catalog_, queues_, id)});
    if (lost_records_) state->interpreter.handles().expect_strangers();
    state->interpreter.handles().made_unseen() = model_.past.census.made_unseen;
  }
  return *state;
}

Builder::ThreadState& Builder::thread_of(const Record& record, Time time) {
  if (latest_thread_.first == record.stream) return *latest_thread_.second;
  ThreadState& thread = threads_[record.stream];
  if (!thread.id) {
    thread.process = &process_of(record.process, time);
    thread.id = model_.threads.add({.process = thread.process->id, .began = time});
  }
  latest_thread_ = {record.stream, &thread};
  return thread;
}

void Builder::on_record(const Record& record) {
  const Time time = time_of(record);
  if (record.stream == 0) {
    if (origins_) origins_->records.push_back({Origin::Kind::run});
    return on_run_record(record, time);
  }
  model_.run.end = std::max(model_.run.end, time);
  ThreadState& thread = thread_of(record, time);
  if (record.kind >= Kind::first_call) {
    if (!thread.process->earlier_arguments.empty()) apply_earlier_arguments(thread, record, time);
    enter(thread, record, time);
    if (origins_)
      origins_->records.push_back(
          Origin::of(Origin::Kind::call, thread.calls[thread.depth - 1].id));
  } else if (record.kind == Kind::call_return) {
    const CallId open = thread.depth ? thread.calls[thread.depth - 1].id : CallId();
    if (origins_) origins_->records.push_back(Origin::of(Origin::Kind::call, open));
    leave(thread, record, time);
  } else {
    if (origins_) origins_->records.push_back(origin_of(thread, record));
    on_thread_record(thread, record, time);
  }
}

void Builder::on_run_record(const Record& record, Time time) {
  Run& run = model_.run;
  if (record.kind == Kind::fact) {
    // While a call is stuck, the collector's facts are the only sign that time passes.
    if (!ended_) run.end = std::max(run.end, time);
    run.facts.emplace_back(record.payload.text(trace::fact::key),
                           record.payload.text(trace::fact::value));
    if (run.facts.back().first == "delay") skip_delay(run.facts.back().second);
  } else if (record.kind == Kind::run_end) {
    ended_ = true;
    run.end = std::max(run.end, time);
    run.how = static_cast<trace::run_end::How>(record[trace::run_end::how]);
    run.code = static_cast<int>(record[trace::run_end::code]);
    run.system_status = static_cast<uint32_t>(record[trace::run_end::system_status]);
  } else if (record.kind == Kind::loss) {
    run.dropped_records += record[trace::loss::count];
    const std::string reason(record.payload.text(trace::loss::reason));
    if (std::find(run.missing.begin(), run.missing.end(), reason) == run.missing.end())
      run.missing.push_back(reason);
    distrust_handles();
  } else if (record.kind == Kind::kernel_facts) {
    model_.kernel_answers[record[trace::kernel_facts::question]] =
        record.payload.text(trace::kernel_facts::answer);
  } else if (record.kind == Kind::source_file) {
    using namespace trace::source_file;
    const auto number = [&](Word word) { return static_cast<uint32_t>(record[word]); };
    model_.source_files[record[hash_low]].push_back(
        {std::string(record.payload.text(path)), number(from), number(lines), number(first_line)});
  } else if (record.kind == Kind::symbol) {
    const auto process = processes_.find(static_cast<uint32_t>(record[trace::symbol::process]));
    if (process != processes_.end()) process->second->sites.add_symbol(record);
  } else if (record.kind >= Kind::checks_begin && record.kind <= Kind::checked_end) {
    // From the check of a replay, which replaces any earlier one. A serial is a call's number.
    if (record.kind == Kind::checks_begin) {
      model_.checks = {};
      replay_checks_ = {};
    }
    const uint64_t call = record[trace::checked_launch::serial] - 1;
    replay_checks_.add(model_, record, call < model_.calls.size() ? CallId(call) : CallId());
  }
}

void Builder::on_thread_record(ThreadState& thread, const Record& record, Time time) {
  ProcessState& process = *thread.process;
  Interpreter& interpreter = process.interpreter;
  switch (record.kind) {
    case Kind::stamps:
      if (const CommandId id = interpreter.add_stamps(record)) {
        model_.commands[id].has_late_stamps = record.number >= records_seen_before_;
        if (origins_)
          origins_->records.back() = Origin::of(Origin::Kind::call, model_.commands[id].call);
      }
      break;
    case Kind::command_status: return interpreter.add_status(record);
    case Kind::property: return interpreter.creation().add_property(record);
    case Kind::build_directory:
    case Kind::header: return interpreter.creation().add_build_input(record);
    case Kind::call_abandoned:
      return abandon(thread, time, record[trace::call_abandoned::system_status]);
    case Kind::earlier_call: return add_earlier_call(thread, record, time);
    case Kind::checks_begin:
    case Kind::checked_launch:
    case Kind::fault:
    case Kind::checked_end:
      return process.checks.add(model_, record,
                                thread.depth ? thread.calls[thread.depth - 1].id : CallId(),
                                &process.sites);
    case Kind::module: return process.sites.add_module(record);
    case Kind::site: return process.sites.add_site(record);
    case Kind::blob: return catalog_.add_blob_part(record);
    case Kind::process:
      if (record[trace::process::unloading]) model_.processes[process.id].unloading = time;
      return describe_process(process, record);
    case Kind::callback_begin: return begin_callback(thread, record, time);
    case Kind::process_end: model_.processes[process.id].ended = time; break;
    case Kind::thread_end:
      model_.threads[thread.id].ended = time;
      close_thread(thread, time);
      break;
    case Kind::thread:
      model_.threads[thread.id].tid = record[trace::thread::tid];
      model_.threads[thread.id].name = record.payload.text(trace::thread::name);
      break;
    case Kind::evidence:
      if (thread.latest) model_.evidence.push_back(evidence_from(record, thread.latest));
      break;
    case Kind::content: {
      CallId call = thread.depth ? thread.calls[thread.depth - 1].id : thread.latest;
      if (const uint64_t ticket = record[trace::content::ticket]) {
        const CommandId command = interpreter.command_of_ticket(ticket);
        call = command ? model_.commands[command].call : CallId();
      }
      return catalog_.add_content(record, call);
    }
    case Kind::callback_end:
      if (thread.callbacks.empty()) break;
      model_.callbacks[thread.callbacks.back()].end = time;
      thread.callbacks.pop_back();
      break;
    case Kind::range_begin:
      model_.ranges.push_back({thread.id,
                               std::string(record.payload.text(trace::range_begin::name)), time,
                               time, static_cast<unsigned>(thread.ranges.size())});
      thread.ranges.push_back(model_.ranges.size() - 1);
      break;
    case Kind::range_end:
      if (thread.ranges.empty()) break;
      model_.ranges[thread.ranges.back()].end = time;
      thread.ranges.pop_back();
      break;
    case Kind::own_work:
      model_.own_work.push_back(
          {thread.id, std::max(Time(), time - duration_from(record[trace::own_work::duration_ns])),
           time, std::string(record.payload.text(trace::own_work::what))});
      break;
    default: break;
  }
}

void Builder::enter(ThreadState& thread, const Record& record, Time time) {
  if (thread.depth == max_call_depth) close_thread(thread, time);
  if (thread.depth == thread.calls.size()) thread.calls.emplace_back();
  OpenCall& call = thread.calls[thread.depth++];
  const size_t api = static_cast<size_t>(record.kind) - static_cast<size_t>(Kind::first_call);
  if (api >= trace::api_count) {
    call.layout = nullptr;
    call.id = {};
    return thread.process->interpreter.handles().expect_strangers();
  }
  call.layout = &layout_of(static_cast<Api>(api));
  std::copy_n(record.words, trace::max_words, call.words.begin());
  call.inputs = record.payload.bytes();

  // An entry that was published late was also forwarded late.
  latest_entry_ = time = std::max(time, latest_entry_);
  const SiteId site = thread.process->sites.find(record[trace::call::site]);
  const bool in_callback = !thread.callbacks.empty();
  call.id = model_.calls.add(
      Call{time, time, thread.id, site, UINT32_MAX, 0, call.api(), false, in_callback, false});
  if (uint32_t& number = model_.threads[thread.id].number; !number) number = ++threads_with_calls_;
  thread.process->interpreter.enter(
      call, in_callback ? model_.callbacks[thread.callbacks.back()].object : ObjectId());
  if (origins_ && !trace::enqueues(call.signature().action)) note_origins_of_call(thread, call);
}

void Builder::leave(ThreadState& thread, const Record& record, Time time) {
  if (!thread.depth) return;
  OpenCall& open = thread.calls[--thread.depth];
  thread.latest = open.id;
  if (!open.layout) return;
  Call& call = model_.calls[open.id];
  call.end = std::max(time, call.begin);
  call.returned = true;
  call.status = static_cast<int16_t>(std::clamp<int32_t>(
      static_cast<int32_t>(record[trace::call_return::status]), INT16_MIN, INT16_MAX));
  if (call.duration() >= Model::slow_call) model_.slow_calls.push_back(open.id);
  if (call.status) model_.failed_calls.push_back(open.id);
  thread.process->interpreter.leave(open, record);
  // The tables do not hold an image's pitch, why an allocation gave nothing, or a status that no
  // user event may have.
  const bool is_telling =
      open.has(Role::format) ||
      (open.api() == Api::clSVMAlloc && !record[trace::call_return::value]) ||
      (open.api() == Api::clSetUserEventStatus && static_cast<int32_t>(open[Role::status]) > 0);
  if (open.id.index() < call_details_ ||
      ((call.status || open.misused || is_telling) &&
       details_kept_[{call.site, call.status}]++ < details_per_site))
    keep_detail(open, &record, *thread.process);
}

// Nothing is known of what the call did, but it is not stuck.
void Builder::abandon(ThreadState& thread, Time time, uint64_t system_status) {
  if (!thread.depth) return;
  const OpenCall& open = thread.calls[--thread.depth];
  if (!open.layout) return;
  Call& call = model_.calls[open.id];
  call.end = std::max(time, call.begin);
  call.returned = true;
  thread.abandoned = {open.id, thread.latest, system_status};
  keep_detail(open, nullptr, *thread.process);
}

void Builder::keep_detail(const OpenCall& call, const Record* result, const ProcessState& process) {
  CallDetail& detail = model_.details[call.id];
  detail.api = call.api();
  std::copy_n(&call.words[trace::call::first_argument], call.signature().count,
              detail.arguments.begin());
  detail.objects = call.objects;
  detail.inputs = call.inputs;
  if (call.signature().action == Action::set_argument) {
    detail.small_value = call.words[trace::call::small_value];
    detail.objects[call.signature().count - 1] = call.argument.object;
  }
  for (const auto& [parameter, object] : call.listed) {
    if (detail.object_lists.empty() || detail.object_lists.back().first != parameter)
      detail.object_lists.emplace_back().first = parameter;
    detail.object_lists.back().second.push_back(object);
  }
  if (!result) return;
  detail.value = (*result)[trace::call_return::value];
  detail.event = (*result)[trace::call_return::event];
  detail.outputs = result->payload.bytes();
  if (detail.event && !model_.calls[call.id].status)
    detail.event_object = process.interpreter.handles().find(detail.event);
}

void Builder::describe_process(ProcessState& state, const Record& record) {
  namespace words = trace::process;
  Process& process = model_.processes[state.id];
  if (record[words::pid]) process.pid = record[words::pid];
  if (record[words::parent_pid]) process.parent_pid = record[words::parent_pid];
  if (record[words::pointer_bytes] == 4) process.pointer_bytes = 4;
  if (record[words::timing]) process.timing = static_cast<words::Timing>(record[words::timing]);
  if (record[words::mid_run]) process.mid_run = true;
  if (record[words::call_cost_ps])
    process.call_cost_ns = static_cast<double>(record[words::call_cost_ps]) / 1000;
  if (record[words::timing_cost_ps])
    process.timing_cost_ns = static_cast<double>(record[words::timing_cost_ps]) / 1000;
  if (const auto text = record.payload.find(words::executable)) process.executable = *text;
  if (const auto text = record.payload.find(words::loader)) process.loader = *text;
  if (const auto text = record.payload.find(words::command_line))
    process.command_line = text::split(*text, '\0');
  if (process.mid_run) state.interpreter.handles().expect_strangers();
}

void Builder::begin_callback(ThreadState& thread, const Record& record, Time time) {
  using namespace trace::callback_begin;
  Callback callback{thread.id,
                    static_cast<Api>(record[api] % trace::api_count),
                    thread.process->interpreter.handles().find(record[handle]),
                    {},
                    static_cast<int>(record[status]),
                    time,
                    time,
                    CallId(model_.calls.size())};
  if (callback.object && model_.objects[callback.object].type == Type::event)
    callback.command = model_.command_of_event(callback.object);
  thread.callbacks.push_back(model_.callbacks.size());
  model_.callbacks.push_back(callback);
}

void Builder::close_thread(ThreadState& thread, Time time) {
  for (const OpenCall& open : std::span(thread.calls).first(thread.depth)) {
    if (!open.layout) continue;
    model_.calls[open.id].end = std::max(time, model_.calls[open.id].begin);
    model_.unreturned_calls.push_back(open.id);
    keep_detail(open, nullptr, *thread.process);
  }
  for (const size_t row : thread.callbacks) model_.callbacks[row].end = time;
  for (const size_t row : thread.ranges) model_.ranges[row].end = time;
  thread = {thread.id, thread.process};
}

void Builder::on_gap(uint32_t stream) {
  distrust_handles();
  const auto found = threads_.find(stream);
  if (found == threads_.end()) return;
  // The returns of its open calls are lost; that is no evidence that the calls hung.
  drop_open_calls(found->second, {});
  close_thread(found->second, model_.run.end);
}

void Builder::drop_open_calls(ThreadState& thread, std::optional<Time> end) {
  for (; thread.depth; thread.depth--)
    if (const CallId id = thread.calls[thread.depth - 1].id) {
      Call& call = model_.calls[id];
      call.returned = true;
      if (end) call.end = std::max(*end, call.begin);
    }
}

void Builder::distrust_handles() {
  lost_records_ = true;
  for (const auto& [number, process] : processes_)
    process->interpreter.handles().expect_strangers();
}

void Builder::finish(const trace::ReadResult& read) {
  Run& run = model_.run;
  if (!ended_ && started_ && !run.is_cut)
    run.end = std::max(run.end, time_in(run, read.last_mark_ns));
  for (auto& [stream, thread] : threads_) {
    const std::optional<Time> ended = model_.processes[thread.process->id].ended;
    // The thread's last act was to leave a call, by the fault of which the program then died.
    if (const auto [call, latest, status] = thread.abandoned;
        status && status == run.system_status && latest == thread.latest && !ended) {
      model_.calls[call].returned = false;
      model_.unreturned_calls.push_back(call);
    }
    if (run.is_cut && !ended) drop_open_calls(thread, run.end);
    close_thread(thread, ended.value_or(run.end));
  }

  run.has_gaps =
      run.dropped_records || read.gaps || read.damaged_bytes() || model_.past.census.has_gaps;
  if (read.damaged_bytes())
    run.missing.push_back(text::bytes(read.damaged_bytes()) +
                          " of the file are damaged, and the records in them are lost");
  else if (read.gaps && run.missing.empty())
    run.missing.push_back("records are missing in " + text::count(read.gaps, "place"));
  if (!run.is_cut && read.truncated())
    run.missing.push_back("the file is cut short or damaged after " + text::bytes(read.intact_end));
  else if (!run.is_cut && !ended_)
    run.missing.emplace_back(
        "it stops before the run's end: the program still runs, clwhy was killed, the disk filled "
        "up or the file was cut");

  for (auto* ids : {&model_.slow_calls, &model_.failed_calls, &model_.unreturned_calls})
    std::sort(ids->begin(), ids->end());
  std::sort(model_.evidence.begin(), model_.evidence.end(),
            [](const Evidence& a, const Evidence& b) { return a.call < b.call; });
}

}  // namespace clwhy::model::build
