#include "diagnose/rules/wrong/misuse.hpp"

#include <algorithm>

namespace clwhy::diagnose::wrong {
namespace {

using Problem = Misuse::Problem;

std::string list_name(const Model& model, const Misuse& misuse) {
  return is_in_wait_list(model, misuse)
             ? "the wait list"
             : fmt::format("the list of {}s", type_noun(parameter_of(model, misuse).type));
}

uint64_t count_given(const Model& model, const Misuse& misuse) {
  const CallDetail* detail = model.detail(misuse.call);
  const int counter = parameter_of(model, misuse).counted_by;
  return detail && counter != trace::no_parameter
             ? static_cast<uint32_t>(detail->arguments[counter])
             : 0;
}

// Where an entry that is no handle comes from, as far as the call itself shows.
void trace_bad_entry(const Model& model, const Misuse& misuse, Cause& cause) {
  const CallDetail* detail = model.detail(misuse.call);
  const uint64_t width =
      model.processes[model.threads[model.calls[misuse.call].thread].process].pointer_bytes;
  if (detail && is_in_wait_list(model, misuse) &&
      detail->argument("waits") + width * misuse.entry == detail->argument("event")) {
    cause.detail = "That entry is the place where this very call is to store its event.";
    cause.remedy = "pass the start of the stored events, and count only those";
  }
}

Cause cause_of_list(const Model& model, const Misuse& misuse) {
  const std::string list = list_name(model, misuse);
  const uint64_t count = count_given(model, misuse);
  if (misuse.problem == Problem::count_without_list)
    return {"count-without-list", fmt::format("{} is NULL, but its count is {}", list, count),
            "pass the list, or a count of 0"};
  const Api api = model.calls[misuse.call].api;
  if (misuse.problem == Problem::list_without_count)
    return {"list-without-count", fmt::format("{} has a count of 0, but is not NULL", list),
            api == Api::clWaitForEvents || api == Api::clEnqueueWaitForEvents
                ? "skip the call when there is nothing to wait for"
                : "pass NULL when the list is empty; an empty vector's data() need not be NULL"};
  return {"unreadable-list", fmt::format("{} points to memory that cannot be read", list),
          "pass the address of the handles, and no larger a count than there are",
          fmt::format("Its address is {:#x}, and its count {}.", misuse.handle, count)};
}

Cause cause_of_other_context(const Model& model, const Misuse& misuse, const std::string& name) {
  const Call& call = model.calls[misuse.call];
  const ObjectId own = call.command() ? model.commands[call.command()].queue : call.object();
  const bool is_event = model.objects[misuse.object].type == Type::event;
  return {"other-context", name + " belongs to another context",
          is_event ? "use one context for both queues, or wait for the event on the host"
                   : "create both in one context",
          fmt::format("It is {}, of {}; {} is of {}.", describe_object(model, misuse.object),
                      describe_object(model, model.objects[misuse.object].context),
                      own ? name_object(model, own) : "the first entry",
                      own ? describe_object(model, model.objects[own].context) : "another")};
}

}  // namespace

void report_misuses(Inquiry& inquiry, const Rule& rule, bool (*wanted)(Inquiry&, const Misuse&),
                    void (*describe)(Inquiry&, Finding&, const Misuse&)) {
  const Model& model = inquiry.model;
  for (const Misuse& misuse : model.misuses) {
    if (!wanted(inquiry, misuse) || !inquiry.claim(misuse.call)) continue;
    const auto words = [&inquiry, &misuse, describe](Finding& finding, const Occurrence&) {
      describe(inquiry, finding, misuse);
      if (misuse.entry >= 0) finding.evidence.emplace_back("entry", int64_t{misuse.entry});
      finding.evidence.emplace_back("handle", fmt::format("{:#x}", misuse.handle));
    };
    // The high bit keeps these apart from the other causes of `call-failed`.
    inquiry.groups.add(rule, occurrence_of(model, misuse.call), words,
                       uint64_t{1} << 63 | static_cast<uint64_t>(misuse.problem) << 8 |
                           static_cast<uint8_t>(misuse.parameter));
  }
}

std::span<const Misuse> misuses_between(const Model& model, CallId first, CallId last) {
  const auto from = std::ranges::lower_bound(model.misuses, first, {}, &Misuse::call);
  return {from, std::ranges::upper_bound(from, model.misuses.end(), last, {}, &Misuse::call)};
}

const trace::Parameter& parameter_of(const Model& model, const Misuse& misuse) {
  return trace::signature_of(model.calls[misuse.call].api).parameters[misuse.parameter];
}

bool is_in_wait_list(const Model& model, const Misuse& misuse) {
  return parameter_of(model, misuse).name == "waits";
}

std::string name_misused(Inquiry& inquiry, const Misuse& misuse) {
  const Model& model = inquiry.model;
  const Call& call = model.calls[misuse.call];
  const trace::Parameter& parameter = parameter_of(model, misuse);
  const CallDetail* detail = model.detail(misuse.call);
  if (parameter.type == Type::kernel && misuse.entry >= 0 && call.command())
    return argument_name(inquiry, model.shapes[model.commands[call.command()].shape()].function,
                         misuse.entry);
  if (parameter.type == Type::bytes && detail && call.object())
    return "the value for " + argument_name(inquiry, model.function_of_kernel(call.object()),
                                            detail->argument("index"));
  if (misuse.entry >= 0)
    return fmt::format("entry {} of {}", misuse.entry, list_name(model, misuse));
  if (call.action() == Action::copy && parameter.type == Type::mem)
    return parameter.name == "src" ? "the source" : "the destination";
  return fmt::format("the {}", type_noun(parameter.type));
}

Cause cause_of_misuse(Inquiry& inquiry, const Misuse& misuse) {
  const Model& model = inquiry.model;
  if (misuse.problem >= Problem::count_without_list) return cause_of_list(model, misuse);
  const std::string name = name_misused(inquiry, misuse);
  if (misuse.problem == Problem::other_context) return cause_of_other_context(model, misuse, name);
  const std::string_view noun = type_noun(parameter_of(model, misuse).type);
  const std::string one = fmt::format("{} {}", noun == "event" ? "an" : "a", noun);
  if (misuse.problem == Problem::wrong_type)
    return {"wrong-type",
            fmt::format("{} is {}, not {}", name, name_object(model, misuse.object), one),
            "pass " + one};

  Cause cause{"null-handle", name + " is NULL",
              misuse.entry < 0 ? "check that it was created"
                               : "leave unfilled entries out of the list and its count"};
  if (misuse.problem == Problem::unknown) {
    cause = {
        "not-a-handle", fmt::format("{} never was {}", name, one),
        misuse.entry >= 0
            ? "pass the start of the stored handles, not their end, and count only filled entries"
        : parameter_of(model, misuse).type == Type::bytes
            ? "pass the address of a cl_mem"
            : "check that it is initialised, and that the handle is passed and not its address",
        fmt::format("No call returned the value {:#x}.", misuse.handle)};
  }
  trace_bad_entry(model, misuse, cause);
  return cause;
}

}  // namespace clwhy::diagnose::wrong
