#include "record/recorder/calls/intercept.hpp"

#include "record/recorder/sites/modules.hpp"

namespace clwhy::recorder {
namespace {

// A program can only get here through a weak reference, which the recorder's export satisfied.
uint64_t fail_for_want_of_function(const Call& call) {
  const Layout& layout = *call.layout;
  const cl_int error =
      layout.api == Api::clGetPlatformIDs ? CL_PLATFORM_NOT_FOUND_KHR : CL_INVALID_OPERATION;
  if (layout.error != no_parameter && call.given[layout.error])
    *call.argument<cl_int*>(layout.error) = error;
  return layout.result == Type::status ? to_word(error) : 0;
}

}  // namespace

uint64_t run_any_call(Call& call) { return detail::run_call(call, *call.layout, false); }

void write_return_with_outputs(Call& call, size_t slot, std::span<const uint64_t> words) {
  Attachments attachments(call);
  attachments.add_outputs();
  call.stream->write(slot, trace::Kind::call_return, call.returned, words.data(), words.size(),
                     attachments.data(), attachments.size());
}

void write_argument_entry(Call& call) {
  const uint64_t kernel = call.given[0], index = call.given[1], size = call.given[2];
  const auto* data = call.argument<const void*>(3);
  const bool is_small = size <= sizeof(uint64_t) && data && call.thread->readable.has(data, size);
  const uint64_t value = is_small ? small_value(data, size) : 0;
  call.thread->timing.note_argument(kernel, index, is_small ? value : size);
  Attachments attachments(call);
  if (!is_small) attachments.add_inputs(*call.layout);
  const uint64_t words[] = {call.site, kernel, index, size, is_small ? 1 : call.given[3], value};
  detail::publish_entry(call, slot::of_entry(call.site, index), call.api(), words, std::size(words),
                        attachments.data(), attachments.size());
}

uint64_t pass_through(Call& call) {
  if (local().target) {
    call.function = local().target->function;
  } else {
    const Library* library = library_of_caller(local().caller);
    call.function = library ? library->find(call.api()) : nullptr;
    if (!call.function && !find_stray_function(call)) return fail_for_want_of_function(call);
  }
  return call.forward();
}

// The return address misleads after a tail call, and says nothing in generated code.
bool find_stray_function(Call& call) {
  const Api api = call.api();
  call.library =
      local().library && local().library->find(api) ? local().library : any_library_with(api);
  call.function = call.library ? call.library->find(api) : nullptr;
  return call.function;
}

}  // namespace clwhy::recorder
