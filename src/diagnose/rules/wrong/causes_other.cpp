// Failures of kernels, queues, events and waits, and those that are only probes.
#include <algorithm>

#include "diagnose/rules/wrong/causes.hpp"
#include "model/kernels.hpp"

namespace clwhy::diagnose::wrong {
namespace {

constexpr size_t most_kernels_named = 8;

// Code that was compiled at some other time may be older than the program that asks for a kernel.
void blame_binary(const Model& model, ObjectId program, const std::string& kernel, Cause& cause) {
  const Program::Origin origin = program ? model.program(program).origin : Program::Origin::unknown;
  if ((origin != Program::Origin::binary && origin != Program::Origin::il) ||
      !model.objects[program].created)
    return;
  cause.id = "stale-binary";
  cause.problem = fmt::format("the binary that it was made from has no kernel `{}`", kernel);
  cause.detail = fmt::format(
      "The program was loaded from a binary at {}, not compiled from source, so the binary may be "
      "stale: "
      "built from an older source, or with other options.{}",
      describe_site(model, model.objects[program].created),
      cause.detail.empty() ? "" : " " + cause.detail);
  cause.remedy =
      "delete the cached binary and rebuild it from the current source; key a cache on the source, "
      "the options and the driver. If the binary is current, check the name";
}

Cause explain_kernel_name(Inquiry& inquiry, const CallDetail& detail) {
  const std::string name(detail.input("name").value_or(""));
  Cause cause{"kernel-name", fmt::format("the program has no kernel `{}`", name),
              "check the spelling, and that the function is declared __kernel"};
  std::vector<std::string> known;
  if (const ObjectId program = detail.object("program")) {
    for (const auto& entry : kernel::facts_of(sources_of(inquiry.model, program)).kernels)
      known.push_back(entry.first);
    // Where the source could not be read, the driver's list stands in.
    const Program& made = inquiry.model.program(program);
    if (const auto* listed = made.properties.find(CL_PROGRAM_KERNEL_NAMES);
        known.empty() && listed && !listed->text.empty() && made.origin == Program::Origin::source)
      known = text::split(listed->text, ';');
  }
  std::erase(known, name);
  const auto meant = text::nearest(name, known);
  if (meant) cause.remedy = fmt::format("use `{}`", *meant);
  if (!known.empty() && known.size() <= most_kernels_named)
    cause.detail = fmt::format("It has {}.", text::join_and(known));
  if (!meant) blame_binary(inquiry.model, detail.object("program"), name, cause);
  return cause;
}

// A build that failed is the first cause of a cascade instead.
MaybeCause explain_unbuilt_program(const Model& model, CallId call, ObjectId program) {
  if (!program || !model.objects[program].created) return {};
  const auto& builds = model.program(program).builds;
  if (!builds.empty() && builds[0].call < call) return {};
  return Cause{"not-built", name_object(model, program) + " has not been built",
               "call clBuildProgram first, also for a program made from a binary"};
}

MaybeCause explain_queue_properties(const Model& model, const CallDetail& detail) {
  uint64_t flags = detail.argument("flags");
  const trace::List properties = detail.list("properties");
  for (size_t i = 0; i < properties.size(); i += 2)
    if (properties[i] == CL_QUEUE_PROPERTIES) flags = properties[i + 1];
  const ObjectId device = detail.object("device");
  const auto* supported =
      device ? model.device(device).properties.find(CL_DEVICE_QUEUE_PROPERTIES) : nullptr;
  if (!supported || !(flags & ~supported->number)) return {};
  return Cause{
      "queue-properties",
      "the device does not support " + opencl::queue_flags_name(flags & ~supported->number),
      "ask only for what CL_DEVICE_QUEUE_PROPERTIES lists"};
}

// The latest command before the call that suits `wanted`, among the last few thousand.
template <class Wanted>
CommandId latest_command(const Model& model, CallId call, Wanted wanted) {
  const Command* at =
      std::partition_point(model.commands.begin(), model.commands.end(),
                           [&](const Command& command) { return command.call < call; });
  constexpr int most_searched = 5000;
  for (int tries = 0; at != model.commands.begin() && tries < most_searched; tries++)
    if (wanted(*--at)) return model.commands.id_of(*at);
  return {};
}

MaybeCause explain_failed_prerequisite(const Model& model, CallId call) {
  CommandId failed = latest_command(model, call, [](const Command& command) {
    return command.status < 0 && command.kind == CommandKind::user_event;
  });
  if (!failed)
    failed = latest_command(model, call, [](const Command& command) { return command.status < 0; });
  if (!failed) return {};
  const std::string detail =
      fmt::format("{} has status {}.", text::capitalized(command_at(model, failed)),
                  int{model.commands[failed].status});
  if (model.commands[failed].kind == CommandKind::user_event)
    return Cause{"cancelled", "it depends on a user event that the program set to an error",
                 "nothing, if the work is cancelled on purpose; else set the event to CL_COMPLETE",
                 detail};
  return Cause{"failed-prerequisite", "a command that it waited for ended with an error",
               "correct the first error, or handle it here", detail};
}

// Drivers report a kernel's fault at whichever call comes next.
MaybeCause explain_possible_fault(Inquiry& inquiry, CallId call) {
  const Model& model = inquiry.model;
  const CommandId launch = latest_command(
      model, call, [](const Command& command) { return command.kind == CommandKind::launch; });
  if (!launch || model.commands[launch].completed_by < call) return {};
  return Cause{"possible-fault", "the device failed, perhaps through an earlier kernel's fault",
               "run `clwhy check`, which holds that kernel's indexes against its buffers' sizes",
               fmt::format("The last launch before it, at {}, was not yet seen to complete:\n  {}",
                           locate(model, model.commands[launch].call),
                           launch_with_arguments(inquiry, launch))};
}

Cause explain_no_room(const CallDetail& detail) {
  Cause cause{"out-of-memory", "there is not enough memory",
              "release what is no longer needed, or work in smaller parts"};
  if (detail.object("queue"))
    cause.detail = "Drivers allocate a buffer at its first use, so creating it may have succeeded.";
  else if (const uint64_t size = detail.argument("size"))
    cause.problem = fmt::format("there is no room for another {}", text::bytes(size));
  return cause;
}

// The size of a query's answer, where the recorder asked the same question. For a number, it is
// only known to be more than the program allowed.
MaybeCause explain_short_answer(const Model& model, const CallDetail& detail) {
  if (!detail.argument("value")) return {};
  const auto name = static_cast<uint32_t>(detail.argument("name"));
  const ObjectId device = detail.object("device"), platform = detail.object("platform"),
                 program = detail.object("program"), kernel = detail.object("kernel");
  const Properties::Value* answer = nullptr;
  if (detail.api == Api::clGetDeviceInfo && device) {
    answer = model.device(device).properties.find(name);
  } else if (detail.api == Api::clGetPlatformInfo && platform) {
    answer = model.platform(platform).properties.find(name);
  } else if (detail.api == Api::clGetProgramBuildInfo && program) {
    answer = model.program(program).properties.find(name, device.index());
  } else if (detail.api == Api::clGetKernelWorkGroupInfo && kernel) {
    answer = model.work_group_value(model.function_of_kernel(kernel), device, name);
  }
  const uint64_t room = detail.argument("size");
  if (detail.api == Api::clGetEventProfilingInfo && room < sizeof(cl_ulong))
    return Cause{"answer-too-long",
                 fmt::format("a timestamp does not fit in {}", text::count(room, "byte")),
                 "read it into a cl_ulong", "The variable was left as it was."};
  if (!answer || (!answer->text.empty() && room > answer->text.size())) return {};
  Cause cause{"answer-too-long",
              fmt::format("the answer does not fit in {}", text::count(room, "byte")),
              "use the type that the reference page gives for this property",
              fmt::format("It asked for property {:#x}, and got nothing.", name)};
  if (answer->text.empty()) return cause;
  cause.problem += fmt::format("; it has {}", answer->text.size() + 1);
  cause.remedy = "ask for the size first, with NULL for the value";
  return cause;
}

MaybeCause explain_device(const Model& model, const CallDetail& detail) {
  if (trace::signature_of(detail.api).find("device") == trace::no_parameter) return {};
  const ObjectId device = detail.object("device"), context = detail.object("context");
  if (!device)
    return Cause{"null-handle", "the device is NULL", "check that clGetDeviceIDs found one"};
  if (!context || std::ranges::count(model.context(context).devices, device)) return {};
  return Cause{"other-context",
               fmt::format("{} is no device of {}", name_object(model, device),
                           describe_object(model, context)),
               "pass one of the devices that the context was created with"};
}

MaybeCause explain_attached_kernel(const Model& model, CallId call, ObjectId program) {
  for (const ObjectId id : model.objects.ids()) {
    const Object& object = model.objects[id];
    if (object.type != Type::kernel || object.created > call || object.released < call) continue;
    if (program && model.functions[model.function_of_kernel(id)].program == program)
      return Cause{"kernels-attached", describe_object(model, id) + " still belongs to it",
                   "release its kernels first, or build a new program object"};
  }
  return {};
}

MaybeCause explain_user_event(const Model& model, CallId id) {
  const ObjectId event = model.calls[id].object();
  if (!event || !model.calls[id].status) return {};
  if (model.commands[model.command_of_event(event)].kind < CommandKind::user_event)
    return Cause{"wrong-type", "it is no user event", "pass an event from clCreateUserEvent"};
  return cause_of_setting(model, id);
}

bool is_retried(const Model& model, CallId failed) {
  const Call& tried = model.calls[failed];
  const Type result = trace::signature_of(tried.api).result;
  const SiteId place = model.sites[tried.site].place;
  // Any way to make the same kind of object replaces one that is unsupported; a size is retried on
  // the spot.
  const bool unsupported =
      tried.status != CL_INVALID_BUFFER_SIZE && tried.status != CL_MEM_OBJECT_ALLOCATION_FAILURE;
  const size_t end = std::min<size_t>(model.calls.size(), failed.index() + size_t{64});
  for (const CallId id : IdRange<Call>(failed.index() + 1, end)) {
    const Call& call = model.calls[id];
    if (call.thread != tried.thread || !accepted(call)) continue;
    if (trace::enqueues(call.action())) return false;
    if (trace::signature_of(call.api).result != result) continue;
    return unsupported ? result != Type::mem || call.api == tried.api
                       : model.sites[call.site].place == place &&
                             model.calls[CallId(id.index() - 1)].status;
  }
  return false;
}

}  // namespace

MaybeCause cause_of_setting(const Model& model, CallId id) {
  const Call& call = model.calls[id];
  if (!call.object()) return {};
  if (const CallDetail* detail = model.detail(id))
    if (const auto status = static_cast<int32_t>(detail->argument("status")); status > CL_COMPLETE)
      return Cause{
          "event-status", fmt::format("a user event cannot be given status {}", status),
          "pass CL_COMPLETE, which is 0, or a negative number to cancel what waits for it"};
  const Command& event = model.commands[model.command_of_event(call.object())];
  if (event.kind != CommandKind::user_event || event.completed_by >= id ||
      model.calls[event.completed_by].status)
    return {};
  return Cause{"set-twice", "it was already set at " + describe_site(model, event.completed_by),
               "make a new user event for each use"};
}

MaybeCause cause_of_other_call(Inquiry& inquiry, CallId id, const CallDetail& detail) {
  const Model& model = inquiry.model;
  const Call& call = model.calls[id];
  const bool uses_device =
      call.has_command || call.action() == Action::wait || call.action() == Action::flush;
  constexpr int nvidia_illegal_access = -9999;
  switch (call.status) {
    case CL_INVALID_VALUE:
      if (call.action() == Action::query) return explain_short_answer(model, detail);
      if (call.api == Api::clCreateKernel && !detail.argument("name"))
        return Cause{"kernel-name", "the name is NULL", "pass the name of a __kernel function"};
      break;
    case CL_INVALID_OPERATION:
      if (call.action() == Action::build)
        return explain_attached_kernel(model, id, detail.object("program"));
      break;
    case CL_INVALID_DEVICE: return explain_device(model, detail);
    case CL_INVALID_KERNEL_NAME: return explain_kernel_name(inquiry, detail);
    case CL_INVALID_PROGRAM_EXECUTABLE:
      return explain_unbuilt_program(model, id, detail.object("program"));
    case CL_INVALID_QUEUE_PROPERTIES: return explain_queue_properties(model, detail);
    case CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST:
      return explain_failed_prerequisite(model, id);
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
    case CL_OUT_OF_HOST_MEMORY: return explain_no_room(detail);
    case CL_OUT_OF_RESOURCES:
    case CL_INVALID_COMMAND_QUEUE:
    case nvidia_illegal_access:
      if (uses_device) return explain_possible_fault(inquiry, id);
      return call.status == CL_OUT_OF_RESOURCES ? explain_no_room(detail) : MaybeCause();
    default: break;
  }
  if (call.api == Api::clWaitForEvents && !detail.argument("count"))
    return Cause{"empty-wait", "the list of events is empty",
                 "skip the call when there is nothing to wait for"};
  return call.api == Api::clSetUserEventStatus ? explain_user_event(model, id) : MaybeCause();
}

bool ended_in_failure(const Model& model) {
  return crash_signal(model) || (model.run.how == trace::run_end::How::exited && model.run.code);
}

bool is_given_up_on(const Model& model, CallId id) {
  return ended_in_failure(model) && is_last_act(model, id);
}

bool is_probe(const Model& model, CallId id) {
  constexpr int invalid_gl_share_group = -1000;
  const Call& call = model.calls[id];
  // Whatever the program was asking, it could not do without.
  if (call.action() != Action::other && is_given_up_on(model, id)) return false;
  switch (call.status) {
    case CL_INVALID_KERNEL_NAME: {
      // Bindings offer kernels as attributes, so their language asks for its own private ones too.
      const CallDetail* detail = model.detail(id);
      return detail && detail->input("name").value_or("").starts_with('_');
    }
    case CL_INVALID_DEVICE:
    case CL_INVALID_ARG_INDEX:
    case CL_INVALID_PROGRAM_EXECUTABLE: return false;
    case CL_KERNEL_ARG_INFO_NOT_AVAILABLE: return true;
    case CL_INVALID_QUEUE_PROPERTIES:
    case CL_IMAGE_FORMAT_NOT_SUPPORTED:
    case CL_INVALID_IMAGE_FORMAT_DESCRIPTOR:
    case CL_DEVICE_NOT_AVAILABLE:
    case CL_INVALID_BINARY:
    case CL_INVALID_PROPERTY:
    case invalid_gl_share_group:
    case CL_INVALID_BUFFER_SIZE:
    case CL_MEM_OBJECT_ALLOCATION_FAILURE:
      if (call.action() == Action::create) return is_retried(model, id);
      break;
    case CL_INVALID_VALUE:
    case CL_INVALID_OPERATION:
    case CL_INVALID_DEVICE_TYPE:
    case CL_INVALID_PLATFORM:
      if (const CallDetail* detail = model.detail(id))
        if (const auto cause = cause_of_creation(model, id, *detail);
            cause && cause->id == "image-format")
          return is_retried(model, id);
      if (const Type made = trace::signature_of(call.api).result;
          made == Type::queue || made == Type::context ||
          (made == Type::program && call.action() == Action::create &&
           call.api != Api::clCreateProgramWithSource))
        return is_retried(model, id);
      break;
    default: break;
  }
  return call.action() == Action::query || call.api == Api::clCreateSubDevices ||
         call.api == Api::clUnloadCompiler || call.api == Api::clUnloadPlatformCompiler;
}

}  // namespace clwhy::diagnose::wrong
