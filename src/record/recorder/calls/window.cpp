#include "record/recorder/calls/window.hpp"

#include <span>

#include "record/recorder/calls/attachments.hpp"
#include "record/recorder/calls/set_argument.hpp"
#include "record/recorder/support/own_work.hpp"
#include "record/recorder/support/vector.hpp"
#include "trace/record.hpp"

namespace clwhy::recorder::window {
namespace {

// The makings of an `earlier_call` record.
struct EarlierCall {
  uint64_t key;  // an argument's index, or what was mapped
  uint64_t words[trace::max_words];
  String payload;

  void write(Stream& stream) const {
    Attachment items[trace::max_parameters];
    size_t count = 0;
    for (uint8_t i = 0; i < trace::max_parameters; i++)
      if (const auto bytes = trace::Payload(payload.view()).find(i))
        items[count++] = {i, bytes->data(), bytes->size()};
    stream.write(slot::rare, trace::Kind::earlier_call, ticks(), words, trace::max_words, items,
                 count);
  }
};
using EarlierCalls = Vector<EarlierCall>;

HandleMap<EarlierCalls, 1024> kernel_arguments, mappings;  // by kernel, and by address

enum class Phase : uint8_t { before, opening, open };
std::atomic<Phase> phase;

void open_window(Stream& stream) {
  if (Phase before = Phase::before; phase.compare_exchange_strong(before, Phase::opening)) {
    const OwnWork work("recording the state at the end of --delay");
    for (auto* kept : {&kernel_arguments, &mappings})
      kept->drain([&](const EarlierCalls& calls) {
        for (const EarlierCall& call : calls) call.write(stream);
      });
    phase = Phase::open;
  }
  while (phase != Phase::open && nap()) continue;
}

void describe(Call& call, EarlierCall& kept) {
  const Layout& layout = *call.layout;
  kept.words[trace::call::site] = call.site;
  uint64_t* arguments = kept.words + trace::call::first_argument;
  std::copy_n(call.given, layout.count, arguments);
  kept.words[trace::earlier_call::api] = index_of(layout.api);
  kept.words[trace::earlier_call::value] = call.result;
  kept.payload.truncate(0);
  if (layout.api == Api::clSetKernelArg && call.given[2] <= sizeof(uint64_t) &&
      call.thread->readable.has(call.argument<const void*>(3), call.given[2])) {
    arguments[3] = call.given[3] != 0;
    kept.words[trace::call::small_value] =
        call.given[3] ? small_value(call.argument<const void*>(3), call.given[2]) : 0;
    return;
  }
  Attachments attachments(call);
  attachments.add_inputs(layout);
  attachments.add_outputs();
  // A mapping is long complete: it blocks, waits for nothing and gives no event.
  const bool is_map = layout.action == Action::map;
  if (is_map) std::fill_n(arguments + layout.event - 2, 3, 0);
  if (is_map) arguments[layout.blocking] = CL_TRUE;
  for (const Attachment& item : std::span(attachments.data(), attachments.size())) {
    if (!arguments[item.key]) continue;
    if (char* place = kept.payload.grow(trace::attachment_size(item.size)))
      std::memcpy(
          trace::put_attachment_head(reinterpret_cast<uint8_t*>(place), item.key, item.size),
          item.data, item.size);
  }
}

void keep(Call& call, HandleMap<EarlierCalls, 1024>& map, uint64_t handle, uint64_t key) {
  auto calls = map.find(handle);
  if (!calls) calls.insert({});
  if (!calls) return;
  EarlierCall* kept = std::find_if(calls->begin(), calls->end(),
                                   [key](const EarlierCall& it) { return it.key == key; });
  // One region may be mapped twice.
  if (kept == calls->end() || &map == &mappings) kept = calls->grow(1);
  if (!kept) return;
  kept->key = key;
  describe(call, *kept);
  if (phase != Phase::before) kept->write(*call.stream);  // it opened during this call
}

void forget_mapping(uint64_t address, uint64_t mem) {
  auto calls = mappings.find(address);
  if (!calls) return;
  EarlierCall* kept = std::find_if(calls->begin(), calls->end(),
                                   [mem](const EarlierCall& it) { return it.key == mem; });
  if (kept == calls->end()) return;
  std::swap(*kept, calls->end()[-1]);
  calls->truncate(calls->size() - 1);
  if (!calls->size()) calls.erase();
}

void inherit_arguments(uint64_t from, uint64_t to) {
  EarlierCalls copies;
  if (const auto calls = kernel_arguments.find(from))
    for (const EarlierCall& call : *calls)
      if (EarlierCall* copy = copies.grow(1)) {
        copy->key = call.key;
        std::copy_n(call.words, trace::max_words, copy->words);
        copy->words[trace::call::first_argument] = to;
        copy->payload += call.payload.view();
      }
  kernel_arguments.find(to).insert(std::move(copies));
}

bool changes_lasting_state(const Layout& layout) {
  if (layout.result == Type::event || layout.fields[0].type == Type::event) return false;
  return (layout.action >= Action::create && layout.action <= Action::build) ||
         (layout.action == Action::other && layout.api != Api::clSetKernelExecInfo) ||
         layout.api == Api::clGetPlatformIDs || layout.api == Api::clGetDeviceIDs ||
         layout.api == Api::clEnqueueSVMFree;
}

}  // namespace

bool is_recorded(Call& call) {
  const uint64_t now = ticks();
  call.is_early = now < settings().window_begin;
  if (call.is_early) return changes_lasting_state(*call.layout);
  if (!in_window(now)) return false;
  if (settings().window_begin) open_window(*call.stream);
  return true;
}

void after_early_call(Call& call) {
  call.thread->evidence.set_latest(0);  // so that the next call comes to is_recorded()
  if (call.status != CL_SUCCESS) return;
  const OwnWork work(nullptr);
  const Layout& layout = *call.layout;
  const bool is_svm = layout.fields[1].type != Type::mem;
  const uint64_t mem = is_svm ? 0 : call.given[1];
  if (layout.action == Action::set_argument) {
    keep(call, kernel_arguments, call.given[0], call.given[1]);
  } else if (layout.action == Action::map) {
    keep(call, mappings, is_svm ? call.given[3] : call.result, mem);
  } else if (layout.action == Action::unmap) {
    forget_mapping(call.given[is_svm ? 1 : 2], mem);
  } else if (layout.api == Api::clCloneKernel) {
    inherit_arguments(call.given[0], call.result);
  } else if (layout.result == Type::kernel) {
    kernel_arguments.find(call.result).erase();
  } else if (layout.api == Api::clCreateKernelsInProgram && call.given[2]) {
    for (cl_uint i = 0; i < *from_word<const cl_uint*>(call.forwarded[layout.found]); i++)
      kernel_arguments.find(to_word(call.argument<const cl_kernel*>(2)[i])).erase();
  }
}

// The child's site ids are its own, and it is not known to have the parent's objects.
void reset_after_fork() {
  if (!settings().window_begin) return;
  wipe(kernel_arguments);
  wipe(mappings);
  phase = Phase::before;
}

}  // namespace clwhy::recorder::window
