// The part of Builder that restores the state in which a --delay window starts. The calls that made
// it become ordinary calls that take no time.
#include <algorithm>
#include <cstdlib>

#include "model/build/builder.hpp"

namespace clwhy::model::build {

// The run's time starts with the window, and anything earlier happens at its start.
void Builder::skip_delay(const std::string& nanoseconds) {
  if (!model_.threads.empty() || ended_) return;
  int64_t& start = model_.run.start_monotonic_ns;
  start += std::clamp<int64_t>(std::strtoll(nanoseconds.c_str(), nullptr, 10), 0,
                               INT64_MAX - std::max<int64_t>(start, 0));
  model_.run.end = {};
}

void Builder::add_earlier_call(ThreadState& thread, const trace::Record& record, Time time) {
  if (record[trace::earlier_call::api] >= trace::api_count) return;
  const Layout& layout = layout_of(static_cast<Api>(record[trace::earlier_call::api]));
  const uint64_t* arguments = record.words + trace::call::first_argument;
  const Handles& handles = thread.process->interpreter.handles();
  // It has lost its effect if the kernel, the queue or the mapped object is gone.
  for (const int8_t parameter : layout.handles) {
    const ObjectId object = handles.find(arguments[parameter]);
    if (object && model_.objects[object].released) return;
  }
  EarlierCall call{.payload = std::string(record.payload.bytes())};
  std::copy_n(record.words, trace::max_words, call.words.begin());
  if (layout.signature->action != Action::set_argument) return repeat(thread, call, time);
  if (const ObjectId kernel = handles.find(arguments[0]))
    thread.process->earlier_arguments[kernel][arguments[1]] = std::move(call);
}

// Only when the kernel is used: a setting that is replaced before then may name a buffer that has
// long been released, which was no mistake.
void Builder::apply_earlier_arguments(ThreadState& thread, const trace::Record& entry, Time time) {
  const size_t api = static_cast<size_t>(entry.kind) - static_cast<size_t>(trace::Kind::first_call);
  if (api >= trace::api_count) return;
  const Layout& layout = layout_of(static_cast<Api>(api));
  const int8_t parameter = layout.roles[static_cast<size_t>(Role::kernel)];
  if (parameter == trace::no_parameter) return;
  const uint64_t* arguments = entry.words + trace::call::first_argument;
  auto& all = thread.process->earlier_arguments;
  const auto found = all.find(thread.process->interpreter.handles().find(arguments[parameter]));
  if (found == all.end()) return;
  if (layout.signature->action == Action::set_argument) {
    found->second.erase(arguments[1]);
  } else if (layout.signature->action == Action::launch || layout.api == Api::clCloneKernel ||
             layout.api == Api::clCommandNDRangeKernelKHR) {
    for (const auto& [index, call] : found->second) repeat(thread, call, time);
    found->second.clear();
  }
  if (found->second.empty()) all.erase(found);
}

void Builder::repeat(ThreadState& thread, const EarlierCall& call, Time time) {
  const trace::Payload payload(call.payload);
  const auto api = static_cast<Api>(call.words[trace::earlier_call::api]);
  uint64_t result[trace::max_words] = {};
  result[trace::call_return::value] = call.words[trace::earlier_call::value];
  enter(thread, {trace::kind_of(api), 0, 0, 0, call.words.data(), payload}, time);
  leave(thread, {trace::Kind::call_return, 0, 0, 0, result, payload}, time);
}

}  // namespace clwhy::model::build
