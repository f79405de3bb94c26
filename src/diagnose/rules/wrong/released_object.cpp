#include <algorithm>
#include <unordered_set>

#include "diagnose/rules/wrong/misuse.hpp"

namespace clwhy::diagnose::wrong {

const Rule released_object{
    .id = "released-object",
    .symptom = "An object is used, or released, after its last release",
    .background =
        "Once the program has dropped its last reference, a handle means nothing, even if the "
        "object lives on inside the driver. No driver checks this reliably: the call may work, "
        "hang, crash, or act on a new object that was given the same handle. In C++, the usual "
        "cause is a wrapper that is copied without a retain.",
    .fix =
        "Move the release after the last use. An event may go once the last command that names it "
        "has been enqueued. A kernel does not keep its arguments alive, so a buffer must outlive "
        "the enqueue of each launch that uses it.",
    .limits =
        "A handle that the driver has given to a new object of the same type looks like that "
        "object. Nothing is reported in a recording that began mid-run, or after records were "
        "lost.",
    .evidence = "`cause` is `used-after-release`, `released-twice` or `freed-in-use`.",
    .example = "example-mistakes released-event",
    .remedy = Remedy::correct_call};

namespace {

constexpr size_t most_launches_searched = 4096;

// Whether an object that keeps `held` alive was itself alive at that call.
bool is_held_by_another(const Model& model, ObjectId held, CallId at) {
  return std::any_of(model.objects.begin(), model.objects.end(), [&](const Object& object) {
    const ObjectId id = model.objects.id_of(object);
    if (id == held || object.created > at || object.released < at) return false;
    switch (object.type) {
      case Type::kernel:
        if (model.functions[model.function_of_kernel(id)].program == held) return true;
        break;
      case Type::mem:
        if (model.memory(id).parent == held) return true;
        break;
      default: break;
    }
    return object.context == held;
  });
}

// There a kernel takes any pointer, and malloc may hand out a freed allocation's address again.
bool may_be_system_memory(const Model& model, const Misuse& misuse) {
  const ObjectId context = model.objects[misuse.object].context;
  if (!context || parameter_of(model, misuse).type != Type::pointer) return false;
  return std::ranges::any_of(model.context(context).devices, [&](ObjectId device) {
    return model.device(device).properties.number(CL_DEVICE_SVM_CAPABILITIES) &
           CL_DEVICE_SVM_FINE_GRAIN_SYSTEM;
  });
}

void describe_released(Inquiry& inquiry, Finding& finding, const Misuse& misuse) {
  const Model& model = inquiry.model;
  const Call& call = model.calls[misuse.call];
  const CallId released = misuse.released;
  const bool again = (call.action() == Action::release || call.action() == Action::free) &&
                     call.object() == misuse.object;
  const std::string place = describe_site(model, released);
  const bool is_named = call.object() == misuse.object &&
                        about_call(model, misuse.call).find(" of ") != std::string::npos;
  Cause cause{
      again ? "released-twice" : "used-after-release",
      fmt::format("{} was already released at {}", is_named ? "it" : name_misused(inquiry, misuse),
                  place),
      again ? "remove one of the two releases, or retain the object for its second owner"
            : fmt::format("move the release at {} after this call, or retain the object", place),
      fmt::format("It was {}, and lost its last reference at {}, {} earlier.",
                  describe_object(model, misuse.object), locate(model, released),
                  text::duration(call.begin - model.calls[released].begin))};
  const Frame& frame = model.sites[model.calls[released].site].shown;
  cause.evidence = {{"object", name_object(model, misuse.object)},
                    {"created_site", locate(model, model.objects[misuse.object].created)},
                    {"released_site", locate(model, released)},
                    {"released_file", frame.file},
                    {"released_line", int64_t{frame.line}}};
  state_cause(model, finding, misuse.call, cause);
  if (!again && accepted(call) && is_held_by_another(model, misuse.object, misuse.call)) {
    finding.severity = Severity::warning;
    finding.explanation += " It works only because other objects still keep it alive.";
  }
  if (!again && may_be_system_memory(model, misuse) && !crash_signal(model)) {
    finding.severity = Severity::warning;
    finding.confidence = Confidence::possible;
    finding.explanation += " It is no mistake if malloc has given the program that address since.";
  }
}

// A user event may hold a clEnqueueSVMFree back until later commands have used the memory.
bool precedes_enqueued_free(Inquiry& inquiry, const Misuse& misuse) {
  const Model& model = inquiry.model;
  const CommandId freeing = misuse.released ? model.calls[misuse.released].command() : CommandId();
  const Call& call = model.calls[misuse.call];
  if (!freeing || call.action() == Action::free || inquiry.order().allowed(freeing) <= misuse.call)
    return false;
  if (call.command()) return inquiry.order().before(call.command(), freeing);
  // Setting an argument touches nothing, so the launches that take it decide.
  const size_t end =
      std::min<size_t>(model.commands.size(), freeing.index() + most_launches_searched);
  for (const CommandId id : IdRange<Command>(freeing.index(), end)) {
    const auto takes_it = [&](const Argument& argument) {
      return argument.form == Argument::Form::pointer && !argument.object &&
             argument.value == misuse.handle;
    };
    if (model.commands[id].is_launch && std::ranges::any_of(model.arguments_of(id), takes_it) &&
        !inquiry.order().before(id, freeing))
      return false;
  }
  return true;
}

bool is_released(Inquiry& inquiry, const Misuse& misuse) {
  return misuse.problem == Misuse::Problem::released && !precedes_enqueued_free(inquiry, misuse);
}

void describe_early_free(const Model& model, Finding& finding, const Occurrence& worst) {
  finding.severity = Severity::error;
  finding.confidence = Confidence::likely;
  finding.headline = about_call(model, worst.call) + "a command may still be using it";
  finding.explanation = fmt::format(
      "Unlike a release, this call frees the memory at once, and nothing had shown {} complete.",
      command_at(model, worst.command));
  finding.remedy = "wait for that command first, or free the memory with clEnqueueSVMFree.";
  finding.evidence = {{"cause", std::string("freed-in-use")},
                      {"earlier_site", locate(model, model.commands[worst.command].call)}};
  doubt_if_gaps(model, finding);
}

}  // namespace

void find_early_frees(Inquiry& inquiry) {
  const Model& model = inquiry.model;
  std::unordered_set<ObjectId> left_to_callback;  // of a clEnqueueSVMFree, which runs in its turn
  const auto is_freed_at_once = [&](const Memory& memory) {
    const CallId call = model.objects[memory.object].released;
    return call && !left_to_callback.count(memory.object) &&
           (model.calls[call].api == Api::clSVMFree ||
            model.calls[call].api == Api::clMemFreeINTEL);
  };
  if (std::ranges::none_of(model.memories, is_freed_at_once)) return;
  for (const CommandId id : model.commands.ids())
    if (model.commands[id].kind == CommandKind::other &&
        model.call_of(id).api == Api::clEnqueueSVMFree)
      model.for_each_memory(id, [&](ObjectId memory) { left_to_callback.insert(memory); });
  for (const CommandId id : model.commands.ids()) {
    if (model.commands[id].kind == CommandKind::rejected) continue;
    model.for_each_memory(id, [&](ObjectId memory) {
      const CallId freed = model.objects[memory].released;
      if (!is_freed_at_once(model.memory(memory)) || freed < model.commands[id].call) return;
      // Programs commonly leave the last unmap behind, and it touches nothing that they still need.
      if (inquiry.order().observed(id) <= freed || model.commands[id].kind == CommandKind::unmap)
        return;
      if (!inquiry.claim(freed)) return;
      inquiry.groups.add(released_object, {freed, id},
                         [&model](Finding& finding, const Occurrence& worst) {
                           describe_early_free(model, finding, worst);
                         });
    });
  }
}

void find_released_objects(Inquiry& inquiry) {
  report_misuses(inquiry, released_object, is_released, describe_released);
}

}  // namespace clwhy::diagnose::wrong
