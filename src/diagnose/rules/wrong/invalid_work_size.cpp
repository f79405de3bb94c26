#include <algorithm>
#include <map>

#include "diagnose/rules/wrong/causes.hpp"

namespace clwhy::diagnose::wrong {

const Rule invalid_work_size{
    .id = "invalid-work-size",
    .symptom = "A launch's global size, local size or offset breaks a rule",
    .background =
        "CL_INVALID_WORK_GROUP_SIZE and its neighbours stand for several separate rules, and the "
        "finding names the one that was broken. The local size must divide the global size, unless "
        "both the device and the build allow non-uniform groups. It must be within the device's "
        "limits and the kernel's own, which is often lower, and equal any reqd_work_group_size. "
        "The group's local memory must fit. Before OpenCL 2.1, a global size of zero is an error.",
    .fix =
        "Use the nearest sizes that work, which the finding gives. If you round the global size "
        "up, have the kernel skip the extra work-items. Passing no local size also works, but is "
        "slow for sizes without good divisors.",
    .limits =
        "It does not check a kernel's required number of sub-groups, and then says only that the "
        "limit is unknown.",
    .evidence =
        "`cause` is `dimensions`, `zero-global`, `global-too-large`, `offset-too-large`, "
        "`zero-local`, `required-local`, `item-size`, `group-size`, `not-a-multiple`, "
        "`local-memory` or `unknown-limit`.",
    .example = "example-mistakes not-a-multiple",
    .remedy = Remedy::correct_call};

namespace {

using opencl::BrokenRule;
using opencl::WorkRule;

std::string work_rule_id(WorkRule rule) {
  constexpr std::string_view ids[] = {
      "dimensions",     "zero-global", "global-too-large", "offset-too-large", "zero-local",
      "required-local", "item-size",   "group-size",       "not-a-multiple",   "local-memory"};
  return std::string(ids[static_cast<size_t>(rule)]);
}

bool is_work_size_error(int status) {
  return status == CL_INVALID_WORK_DIMENSION || status == CL_INVALID_WORK_GROUP_SIZE ||
         status == CL_INVALID_WORK_ITEM_SIZE || status == CL_INVALID_GLOBAL_OFFSET ||
         status == CL_INVALID_GLOBAL_WORK_SIZE;
}

uint64_t local_argument_bytes(const Model& model, CommandId launch) {
  uint64_t bytes = 0;
  for (const Argument& argument : model.arguments_of(launch))
    if (argument.form == Argument::Form::local) bytes += argument.size;
  return bytes;
}

// A driver that accepts a launch past a limit knows better than the limit that it reported.
bool wrong_on_every_driver(const Model& model, const Shape& shape, const BrokenRule& broken) {
  const ObjectId id = model.functions[shape.function].program;
  const bool options_known = id && model.program(id).origin == Program::Origin::source &&
                             !model.program(id).builds.empty();
  if (broken.rule == WorkRule::required_local) return shape.size.local.has_value();
  if (broken.rule == WorkRule::not_a_multiple)
    return options_known &&
           !opencl::allows_non_uniform_groups(model.functions[shape.function].options);
  return broken.rule == WorkRule::dimensions || broken.rule == WorkRule::zero_local ||
         broken.rule == WorkRule::offset_too_large || broken.rule == WorkRule::local_memory;
}

std::optional<BrokenRule> check_launch(const Model& model, CommandId launch) {
  const Shape& shape = model.shapes[model.commands[launch].shape()];
  const Call& call = model.call_of(launch);
  opencl::Limits limits = model.limits(shape.function, shape.device);
  limits.kernel.local_memory += local_argument_bytes(model, launch);
  auto broken = opencl::broken_rule(shape.size, limits, call.status);
  if (!broken && call.status == CL_INVALID_WORK_GROUP_SIZE) {
    // A program made from a binary does not say whether it allows a smaller last group.
    limits.kernel.non_uniform_groups = false;
    broken = opencl::broken_rule(shape.size, limits, call.status);
  }
  if (!broken) return broken;
  if (call.status == CL_SUCCESS)  // or it never returned
    return wrong_on_every_driver(model, shape, *broken) ? broken : std::nullopt;
  const bool worked_before = shape.first < launch && accepted(model.call_of(shape.first));
  if (worked_before && broken->rule != WorkRule::local_memory) return {};
  const bool may_be_why = is_work_size_error(call.status) || call.status == CL_OUT_OF_RESOURCES ||
                          call.status == CL_INVALID_VALUE;
  if (!may_be_why) return {};
  if (broken->rule == WorkRule::group_size) {
    // Some drivers report a lower limit for a kernel than they enforce, so a surer cause comes
    // first.
    limits.kernel.max_group_size = 0;
    const auto surer = opencl::broken_rule(shape.size, limits, call.status);
    if (surer && surer->rule == WorkRule::not_a_multiple)
      return BrokenRule{surer->rule, surer->code, surer->problem, broken->remedy};
  }
  return broken;
}

// Programs find the limit by trying local sizes until one is accepted, and tuners try them all.
bool is_search_for_a_size(const Model& model, CommandId launch, WorkRule rule) {
  const bool too_large = rule == WorkRule::group_size || rule == WorkRule::item_size;
  if (!too_large && rule != WorkRule::not_a_multiple) return false;
  const Shape& tried = model.shapes[model.commands[launch].shape()];
  const SiteId place = model.sites[model.call_of(launch).site].place;
  size_t worked = 0;
  for (const Shape& shape : model.shapes) {
    if (!shape.first || shape.function != tried.function ||
        shape.size.global != tried.size.global ||
        model.sites[model.call_of(shape.first).site].place != place)
      continue;
    if (too_large && shape.first > launch) return true;
    worked += shape.size.local && shape.size.offset == tried.size.offset;
  }
  return worked >= 2 && !is_given_up_on(model, model.commands[launch].call);
}

void describe_work_size(const Model& model, Finding& finding, const Occurrence& worst) {
  const Shape& shape = model.shapes[model.commands[worst.command].shape()];
  const auto broken = check_launch(model, worst.command);
  const int status = model.calls[worst.call].status;
  Cause cause = broken ? Cause{work_rule_id(broken->rule), broken->problem, broken->remedy}
                       : Cause{"unknown-limit", std::string(opencl::error_meaning(status)),
                               "try a smaller size, or pass no local size",
                               "The sizes are within every limit that the driver reports."};
  const CallDetail* detail = model.detail(worst.call);
  if (detail && detail->api == Api::clEnqueueNDRangeKernel && !detail->argument("global") &&
      cause.id == "zero-global") {
    cause = {cause.id, "the global size is NULL",
             "pass the number of work-items in each dimension"};
  } else if (!broken || broken->rule != WorkRule::dimensions) {
    cause.detail +=
        fmt::format("{}The launch has {}.", broken ? "" : " ", opencl::to_string(shape.size));
    const unsigned dimensions = std::min(shape.size.dimensions, 3U);
    cause.evidence = {{"global", opencl::to_string(shape.size.global, dimensions)}};
    if (std::max(std::ranges::max(shape.size.global),
                 std::ranges::max(shape.size.local.value_or(opencl::Sizes{}))) > UINT32_MAX)
      cause.detail +=
          " Such a size often comes from a negative number, or from an array of int where size_t "
          "is needed.";
    if (shape.size.local)
      cause.evidence.emplace_back("local", opencl::to_string(*shape.size.local, dimensions));
  }
  state_cause(model, finding, worst.call, cause);
  excuse_if_accepted(model, finding);
  if (status && broken && is_search_for_a_size(model, worst.command, broken->rule)) {
    finding.severity = Severity::note;
    finding.explanation += " Other local sizes worked at this line, so this looks like a probe.";
  }
}

class LaunchChecker {
 public:
  explicit LaunchChecker(Inquiry& inquiry) : inquiry_(inquiry), model_(inquiry.model) {}

  void check(CallId call) {
    const CommandId launch = model_.calls[call].command();
    if (!launch || !model_.commands[launch].shape() || inquiry_.claimed(call)) return;
    const int status = model_.calls[call].status;
    const auto [known, added] = rules_.try_emplace(
        {model_.commands[launch].shape(), status, local_argument_bytes(model_, launch)});
    if (added)
      if (const auto broken = check_launch(model_, launch)) known->second = broken->rule;
    if (!known->second && !is_work_size_error(status)) return;
    inquiry_.claim(call);
    inquiry_.groups.add(
        invalid_work_size, {call, launch},
        [&model = model_](Finding& finding, const Occurrence& worst) {
          describe_work_size(model, finding, worst);
        },
        known->second ? static_cast<uint64_t>(*known->second) + 1 : 0);
  }

 private:
  Inquiry& inquiry_;
  const Model& model_;
  std::map<std::tuple<ShapeId, int, uint64_t>, std::optional<WorkRule>> rules_;
};

// Far cheaper than looking up the limits, and true of every launch that check_launch() may fault.
bool accepted_shape_is_suspect(const Model& model, const Shape& shape) {
  if (!shape.first) return false;
  if (std::ranges::max(shape.size.offset) > UINT32_MAX) return true;
  if (!shape.size.local) return false;
  for (unsigned d = 0; d < std::min(shape.size.dimensions, 3U); d++)
    if ((*shape.size.local)[d] == 0 || shape.size.global[d] % (*shape.size.local)[d]) return true;
  const auto* required =
      model.work_group_value(shape.function, shape.device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
  return required && !required->list.empty() && required->list[0];
}

// How much local memory a launch's arguments may have: negative if the kernel's own is too much.
int64_t local_room(const Model& model, const Shape& shape) {
  const uint64_t most =
      shape.device ? model.device(shape.device).properties.number(CL_DEVICE_LOCAL_MEM_SIZE) : 0;
  const auto* own = model.work_group_value(shape.function, shape.device, CL_KERNEL_LOCAL_MEM_SIZE);
  return most ? whole(most - (own ? own->number : 0)) : INT64_MAX;
}

}  // namespace

void find_invalid_work_sizes(Inquiry& inquiry) {
  const Model& model = inquiry.model;
  LaunchChecker checker(inquiry);
  for (const CallId call : model.failed_calls) checker.check(call);
  for (const CallId call : model.unreturned_calls) checker.check(call);

  // By shape. A shape that is wrong in itself has no room at all.
  std::vector<int64_t> rooms;
  for (const Shape& shape : model.shapes) {
    const bool wrong = accepted_shape_is_suspect(model, shape) && check_launch(model, shape.first);
    rooms.push_back(wrong ? -1 : local_room(model, shape));
  }
  for (const CommandId id : model.commands.ids()) {
    const Command& command = model.commands[id];
    if (command.shape() && whole(local_argument_bytes(model, id)) > rooms[command.shape().index()])
      checker.check(command.call);
  }
}

}  // namespace clwhy::diagnose::wrong
