#include "diagnose/rules/wrong/conflict.hpp"

#include <algorithm>

#include "diagnose/rules/wrong/misuse.hpp"
#include "model/kernels.hpp"

namespace clwhy::diagnose::wrong {
namespace {

using Side = Conflict::Side;

bool by_kernel(const Side& side) { return side.access.argument >= 0; }

const Shape& shape_of_side(const Model& model, const Side& side) {
  return model.shapes[model.commands[side.command].shape()];
}

const kernel::Parameter& parameter_behind(const Model& model, const Side& side) {
  return model.function_of(side.command)->parameter(side.access.argument);
}

// The bytes that a kernel touches if each work-item takes the element with its own number. This is
// a guess, so it only ever weighs a conflict. Empty if the element's size is unknown.
Region plain_footprint(Inquiry& inquiry, const Side& side) {
  const Model& model = inquiry.model;
  const Shape& shape = shape_of_side(model, side);
  const uint64_t element = model.memory(side.access.memory).image.pixel_bytes
                               ? model.memory(side.access.memory).image.pixel_bytes
                               : parameter_behind(model, side).type.size;
  const uint64_t skipped = shape.size.dimensions == 1 ? shape.size.offset[0] : 0;
  const uint64_t items = opencl::product(shape.size.global, std::min(shape.size.dimensions, 3U));
  return {side.access.region.begin + skipped * element, {items * element, 1, 1}};
}

bool covers_its_memory(Inquiry& inquiry, const Side& side) {
  return !by_kernel(side) || plain_footprint(inquiry, side).holds(side.access.region);
}

bool surely_touches_overlap(Inquiry& inquiry, const Side& side, const Side& other) {
  return other.access.region.holds(side.access.region) || covers_its_memory(inquiry, side);
}

bool have_disjoint_work_items(const opencl::WorkSize& a, const opencl::WorkSize& b) {
  for (unsigned d = 0; d < std::min({a.dimensions, b.dimensions, 3U}); d++)
    if (a.offset[d] + a.global[d] <= b.offset[d] || b.offset[d] + b.global[d] <= a.offset[d])
      return true;
  return false;
}

// An integer that changes from one launch to the next is how a kernel is told its part of a buffer,
// and so is another list of indexes.
bool differ_in_an_integer(Inquiry& inquiry, const Conflict& conflict) {
  const Model& model = inquiry.model;
  const auto a = model.arguments_of(conflict.earlier.command);
  const auto b = model.arguments_of(conflict.later.command);
  const FunctionId function = shape_of_side(model, conflict.later).function;
  for (size_t i = 0; i < std::min(a.size(), b.size()); i++) {
    const kernel::Parameter& declared = inquiry.model.functions[function].parameter(i);
    if (a[i] == b[i] || declared.type.kind == kernel::Type::Kind::floating) continue;
    const bool is_input =
        declared.kind == kernel::Parameter::Kind::buffer && !declared.may_change();
    if (a[i].form == Argument::Form::scalar || is_input) return true;
  }
  return false;
}

bool writes_only_atomically(const Model& model, const Side& side) {
  return parameter_behind(model, side).atomics.shown() &&
         !parameter_behind(model, side).writes.shown();
}

Doubt doubt_between_kernels(Inquiry& inquiry, const Conflict& conflict) {
  const Model& model = inquiry.model;
  const Side &a = conflict.earlier, &b = conflict.later;
  const Shape &first = shape_of_side(model, a), &second = shape_of_side(model, b);
  const bool one_kernel =
      model.functions[first.function].name_index == model.functions[second.function].name_index;
  const bool one_argument = one_kernel && a.access.argument == b.access.argument;
  const bool one_start = a.access.region.begin == b.access.region.begin;
  if (one_start && have_disjoint_work_items(first.size, second.size))
    return one_argument ? Doubt::harmless : Doubt::part_of_memory;
  if (!one_start && model.memory(a.access.memory).form >= Memory::Form::svm) {
    // Pointers into one allocation, which is then a pool of separate arrays more often than not.
    int64_t work = 0;
    const Region own = plain_footprint(inquiry, a), other = plain_footprint(inquiry, b);
    const bool apart = own.extent[0] && other.extent[0] && !own.overlaps(other, work);
    return apart ? Doubt::harmless : Doubt::part_of_memory;
  }
  if (writes_only_atomically(model, a) && writes_only_atomically(model, b)) return Doubt::atomics;
  if (covers_its_memory(inquiry, a) && surely_touches_overlap(inquiry, b, a))
    return Doubt::declared_write;
  if (covers_its_memory(inquiry, b) && surely_touches_overlap(inquiry, a, b))
    return Doubt::declared_write;
  // Neither spans the memory. If both also have integers to go by, these may keep them apart.
  if (a.access.region != b.access.region) return Doubt::part_of_memory;
  if (one_kernel)
    return differ_in_an_integer(inquiry, conflict) ? Doubt::part_of_memory : Doubt::declared_write;
  return inquiry.model.functions[first.function].facts.may_take_integers() &&
                 inquiry.model.functions[second.function].facts.may_take_integers()
             ? Doubt::unproven_overlap
             : Doubt::declared_write;
}

Doubt doubt_against_transfer(Inquiry& inquiry, const Side& kernel, const Side& transfer) {
  if (surely_touches_overlap(inquiry, kernel, transfer))
    return transfer.access.writes() && transfer.access.region.holds(kernel.access.region)
               ? Doubt::none
               : Doubt::declared_write;
  const Shape& shape = shape_of_side(inquiry.model, kernel);
  const Region footprint = plain_footprint(inquiry, kernel);
  if (!footprint.extent[0] || shape.size.dimensions != 1 ||
      inquiry.model.functions[shape.function].facts.may_take_integers())
    return Doubt::part_of_memory;
  int64_t work = 0;
  if (footprint.overlaps(transfer.access.region, work)) return Doubt::declared_write;
  const bool in_a_pool = inquiry.model.memory(kernel.access.memory).form >= Memory::Form::svm;
  return in_a_pool ? Doubt::harmless : Doubt::part_of_memory;
}

Doubt doubt_of_writing(const Side& side) {
  if (!side.access.writes()) return Doubt::harmless;
  return side.access.mode == Access::Mode::write ? Doubt::none : Doubt::unknown_use;
}

// A bad wait list has its own finding, and may have been meant to hold the missing event.
bool follows_bad_wait_list(Inquiry& inquiry, const Conflict& conflict) {
  constexpr ptrdiff_t most_tried = 8;
  const Model& model = inquiry.model;
  const CommandId later = conflict.later.command;
  const auto misuses = misuses_between(model, model.commands[conflict.earlier.command].call.next(),
                                       model.commands[later].call);
  return std::any_of(misuses.end() - std::min(most_tried, std::ssize(misuses)), misuses.end(),
                     [&](const Misuse& misuse) {
                       if (!is_in_wait_list(model, misuse)) return false;
                       const CommandId bad = model.calls[misuse.call].command();
                       return !bad || bad == later || inquiry.order().before(bad, later);
                     });
}

Doubt doubt_of_extent(Inquiry& inquiry, const Conflict& conflict) {
  const Side &a = conflict.earlier, &b = conflict.later;
  if (by_kernel(a) && by_kernel(b)) return doubt_between_kernels(inquiry, conflict);
  if (!by_kernel(a) && !by_kernel(b)) {
    // An image's pitch is not known, so its place in the memory under it is approximate.
    const auto is_image = [&](const Side& side) {
      return side.access.memory &&
             inquiry.model.memory(side.access.memory).form == Memory::Form::image;
    };
    const bool approximate = a.access.memory != b.access.memory && (is_image(a) || is_image(b));
    return approximate ? Doubt::part_of_memory : Doubt::none;
  }
  return by_kernel(a) ? doubt_against_transfer(inquiry, a, b)
                      : doubt_against_transfer(inquiry, b, a);
}

std::string_view caveat_of(Doubt doubt) {
  switch (doubt) {
    case Doubt::polled:
      return " The program saw the first one complete by clGetEventInfo, which is no "
             "synchronization point: its writes need not be visible to other commands.";
    case Doubt::unproven_overlap:
    case Doubt::part_of_memory:
      return " This is harmless if they keep to different parts, which the trace cannot show.";
    case Doubt::atomics: return " This is harmless if both use only atomic operations on it.";
    default: return "";
  }
}

std::string why_unknown(const Model& model, const Conflict& conflict) {
  const Side& side =
      conflict.later.access.mode == Access::Mode::maybe_write ? conflict.later : conflict.earlier;
  if (side.access.mode != Access::Mode::maybe_write) return "";
  const Function& function = *model.function_of(side.command);
  const bool is_aliased = parameter_behind(model, side).writes.when == kernel::Use::When::aliased;
  return fmt::format(
      " This is harmless if `{}` only reads it, which is unknown: {}.", function.name,
      is_aliased || function.facts.doubt.empty() ? "it chooses between pointers as it runs"
                                                 : function.facts.doubt);
}

std::string what_happened(const Model& model, const Conflict& conflict, Finding& finding) {
  const auto first = model.times(conflict.earlier.command);
  const auto second = model.times(conflict.later.command);
  if (!first || !second) return "";
  const bool overlapped = first->start < second->end && second->start < first->end;
  finding.evidence.emplace_back("overlapped", overlapped);
  if (overlapped) return " In this run they ran at the same time.";
  return first->start < second->start ? " In this run they happened to run in order."
                                      : " In this run the later one ran first.";
}

}  // namespace

uint64_t Conflict::overlap_begin() const {
  return std::max(earlier.access.region.begin, later.access.region.begin);
}

uint64_t Conflict::overlap_end() const {
  return std::min(earlier.access.region.end(), later.access.region.end());
}

Doubt judge(Inquiry& inquiry, const Conflict& conflict) {
  const Model& model = inquiry.model;
  const Side &a = conflict.earlier, &b = conflict.later;
  if (follows_bad_wait_list(inquiry, conflict)) return Doubt::harmless;
  const Doubt doubt = std::max(doubt_of_extent(inquiry, conflict),
                               std::min(doubt_of_writing(a), doubt_of_writing(b)));
  if (inquiry.order().observed(a.command) > inquiry.order().allowed(b.command)) return doubt;
  // Host memory is free for reuse once its command is seen complete, by whatever means.
  const bool one_object = !conflict.in_host_memory() &&
                          model.root_of(a.access.memory) == model.root_of(b.access.memory);
  return one_object ? std::max(doubt, Doubt::polled) : Doubt::harmless;
}

std::string describe_side(Inquiry& inquiry, const Side& side) {
  const Model& model = inquiry.model;
  const std::string command = command_at(model, side.command);
  if (!by_kernel(side)) return command + (side.access.writes() ? " writes it" : " reads it");
  constexpr std::string_view verbs[] = {"reads", "writes", "may write"};
  const Function& function = *model.function_of(side.command);
  const kernel::Parameter& parameter = parameter_behind(model, side);
  const kernel::Use& use = !side.access.writes()                             ? parameter.reads
                           : parameter.writes.when >= parameter.atomics.when ? parameter.writes
                                                                             : parameter.atomics;
  return fmt::format(
      "{} {} it through {}{}", command, verbs[static_cast<int>(side.access.mode)],
      name_parameter(function, side.access.argument),
      use.where.empty() ? "" : " at " + describe_site(kernel_site(model, function, use.where[0])));
}

std::string ordering_remedy(const Model& model, const Conflict& conflict) {
  const Command &first = model.commands[conflict.earlier.command],
                &second = model.commands[conflict.later.command];
  std::string remedy =
      fmt::format("{} at {}, and put it in the wait list at {}",
                  first.has_event ? "keep the event returned" : "ask for an event",
                  describe_site(model, first.call), describe_site(model, second.call));
  if (first.queue != second.queue)
    return remedy +
           fmt::format(", with a clFlush of {} in between.", name_object(model, first.queue));
  return remedy + "; or enqueue a barrier between the two.";
}

void weigh_conflict(Finding& finding, Doubt doubt) {
  const bool likely = doubt == Doubt::declared_write || doubt == Doubt::polled;
  finding.severity = is_error(doubt) ? Severity::error : Severity::warning;
  finding.confidence = doubt == Doubt::none ? Confidence::certain
                       : likely             ? Confidence::likely
                                            : Confidence::possible;
}

void finish_conflict(Inquiry& inquiry, Finding& finding, const Conflict& conflict, Doubt doubt) {
  const Model& model = inquiry.model;
  const Command &first = model.commands[conflict.earlier.command],
                &second = model.commands[conflict.later.command];
  const Frame& other = model.sites[model.calls[first.call].site].shown;
  finding.evidence = {{"earlier", describe_command(model, conflict.earlier.command)},
                      {"earlier_site", locate(model, first.call)},
                      {"earlier_file", other.file},
                      {"earlier_line", int64_t{other.line}},
                      {"earlier_writes", conflict.earlier.access.writes()},
                      {"later", describe_command(model, conflict.later.command)},
                      {"later_site", locate(model, second.call)},
                      {"later_writes", conflict.later.access.writes()},
                      {"overlap_bytes", whole(conflict.overlap_end() - conflict.overlap_begin())}};
  finding.explanation +=
      first.queue == second.queue
          ? fmt::format(
                " Both are on {}, which runs out of order, and no event, barrier or wait "
                "orders them.",
                name_object(model, first.queue))
          : fmt::format(" They are on {} and {}, and no event or wait orders them.",
                        name_object(model, first.queue), name_object(model, second.queue));
  finding.explanation += what_happened(model, conflict, finding);
  finding.explanation += caveat_of(doubt);
  if (doubt == Doubt::unknown_use) {
    finding.explanation += why_unknown(model, conflict);
    finding.remedy += " If the kernels only read it, create it with CL_MEM_READ_ONLY.";
  } else if (doubt == Doubt::part_of_memory) {
    finding.remedy += " If they do keep apart, sub-buffers say so.";
  }
  const Function* function = model.function_of(conflict.earlier.command);
  if (function && std::count(finding.kernels.begin(), finding.kernels.end(), function->name) == 0)
    finding.kernels.push_back(function->name);
  doubt_if_gaps(model, finding);
}

}  // namespace clwhy::diagnose::wrong
