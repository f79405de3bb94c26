#include <algorithm>

#include "diagnose/rules/wrong/misuse.hpp"

namespace clwhy::diagnose::wrong {

const Rule released_object{
    "released-object", "An object is used, or released, after its last release",
    "Once the program has dropped its last reference, a handle means nothing, even if the object "
    "lives on inside the driver. No driver checks this reliably: the call may work, hang, crash, "
    "or "
    "act on a new object that was given the same handle.\n\n"
    "An event may be released as soon as the last command that names it has been enqueued, but not "
    "before. A kernel does not keep its arguments alive, so a buffer must outlive the enqueue of "
    "each launch that uses it. In C++, a wrapper that is copied without a retain is the usual "
    "cause."};

namespace {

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

void describe_released(Inquiry& inquiry, Finding& finding, const Misuse& misuse) {
  const Model& model = inquiry.model;
  const Call& call = model.calls[misuse.call];
  const CallId released = misuse.released;
  const bool again = (call.action() == Action::release || call.action() == Action::free) &&
                     call.object() == misuse.object;
  const std::string place = describe_site(model, released);
  Cause cause{
      again ? "released-twice" : "used-after-release",
      fmt::format("{} was already released at {}",
                  call.object() == misuse.object ? "it" : name_misused(inquiry, misuse), place),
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
}

bool is_released(const Model&, const Misuse& misuse) {
  return misuse.problem == Misuse::Problem::released;
}

}  // namespace

void find_released_objects(Inquiry& inquiry) {
  report_misuses(inquiry, released_object, is_released, describe_released);
}

}  // namespace clwhy::diagnose::wrong
