#include "record/recorder/calls/special_cases.hpp"

#include "record/recorder/calls/callbacks.hpp"
#include "record/recorder/entry/thunks.hpp"
#include "record/recorder/headers/headers.hpp"
#include "record/recorder/properties/describe.hpp"
#include "record/recorder/timing/profiling_flag.hpp"
#include "record/recorder/timing/timing.hpp"

namespace clwhy::recorder {
namespace {

// The trace keeps the driver's pointer, and the program gets ours.
void wrap_extension_function(Call& call) {
  const auto* name = call.argument<const char*>(call.layout->count - 1);
  Api api{};
  if (!call.result || !name) return;
  if (find_api_or_alias(name, api))
    call.result = to_word(wrap_function(api, from_word<void*>(call.result), call.library));
  else if (std::string_view(name).starts_with("clCreate"))
    has_unseen_objects = true;
}

}  // namespace

void before_special_call(Call& call) {
  if (call.layout->notify != no_parameter) wrap_callback(call);
  if (call.api() == Api::clReleaseProgram) headers::count_reference(call.given[0], -1);
  if (call.recorded && (call.api() == Api::clBuildProgram || call.api() == Api::clCompileProgram))
    headers::before_build(call);
  if (!enqueues(call.layout->action)) before_other_call(call);
}

uint64_t forward_special(Call& call) {
  switch (call.api()) {
    case Api::clCreateCommandQueue:
    case Api::clCreateCommandQueueWithProperties:
    case Api::clCreateCommandQueueWithPropertiesKHR: return create_profiling_queue(call);
    case Api::clGetCommandQueueInfo: return get_queue_info(call);
    case Api::clSetCommandQueueProperty: return set_queue_property(call);
    case Api::clGetEventProfilingInfo: return get_profiling_info(call);
    case Api::clGetEventInfo: return get_event_info(call);
    default: return call.forward();
  }
}

void after_special_call(Call& call) {
  const Layout& layout = *call.layout;
  if (layout.notify != no_parameter) discard_unregistered_callback(call);
  if (layout.result == Type::program && call.result) headers::note_new_program(call);
  if (layout.api == Api::clRetainProgram && call.status == CL_SUCCESS)
    headers::count_reference(call.given[0], 1);
  if (layout.api == Api::clGetExtensionFunctionAddress ||
      layout.api == Api::clGetExtensionFunctionAddressForPlatform)
    wrap_extension_function(call);
  if (call.recorded) describe_results(call);
  if (!enqueues(layout.action)) after_other_call(call);
}

}  // namespace clwhy::recorder
