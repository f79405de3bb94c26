// Why a call breaks the API's rules, from its own arguments. Each is empty if it finds no reason.
#pragma once

#include <optional>

#include "diagnose/rules/wrong/wording.hpp"

namespace clwhy::diagnose::wrong {

using MaybeCause = std::optional<Cause>;

MaybeCause cause_of_creation(const Model& model, CallId call, const CallDetail& detail);
MaybeCause cause_of_transfer(const Model& model, CallId call, const CallDetail& detail);
MaybeCause cause_of_argument(Inquiry& inquiry, CallId call, const CallDetail& detail);
MaybeCause cause_of_other_call(Inquiry& inquiry, CallId call, const CallDetail& detail);

// These need no CallDetail, so they also serve for calls that the driver accepted.
MaybeCause cause_of_movement(const Model& model, CommandId transfer);
MaybeCause cause_of_setting(const Model& model, CallId set_user_event);
MaybeCause cause_of_made_memory(const Model& model, const Memory& memory);
MaybeCause cause_of_scalar_size(Inquiry& inquiry, FunctionId function, size_t index, uint64_t size);
MaybeCause cause_of_memory_argument(Inquiry& inquiry, FunctionId function, size_t index,
                                    ObjectId memory);

// The device with the largest value of a CL_DEVICE_* number in a context; null if none is known.
const Device* device_with_most(const Model& model, ObjectId context, uint32_t name);
// If the cause is a lack of memory, adds how much was alive at that call.
void add_live_total(const Model& model, CallId call, Cause& cause);

// A search for platforms or devices came up empty.
bool found_no_device(const Call& call);
// The program crashed, or exited with a failure.
bool ended_in_failure(const Model& model);
// After the call, the program only tidied up, and then failed or crashed.
bool is_given_up_on(const Model& model, CallId call);
// The call only asks what the system can do, or the program tried something else in its place.
bool is_probe(const Model& model, CallId call);

// The loader's answer once Windows has unloaded it, as the process exits.
inline bool failed_after_exit(const model::Model& model, model::CallId id) {
  const model::Call& call = model.calls[id];
  const auto unloading = model.processes[model.threads[call.thread].process].unloading;
  return call.status == CL_INVALID_OPERATION && unloading && call.begin >= *unloading;
}

}  // namespace clwhy::diagnose::wrong
