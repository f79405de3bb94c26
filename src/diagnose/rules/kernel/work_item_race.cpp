#include "diagnose/rules/kernel/faults.hpp"

namespace clwhy::diagnose::in_kernel {

const Rule work_item_race{
    .id = "work-item-race",
    .symptom = "Work-items use the same memory, one writes it, and nothing orders them",
    .background =
        "Within a work-group only a barrier orders two work-items, and between groups only the end "
        "of the launch does. Without one, the result depends on who comes first. A CPU runs "
        "work-items one after another and a GPU many at once, so the kernel may work on only one "
        "of them.\n\n"
        "It is a note if all store the same value. It is a warning where the kernel may order its "
        "work-items by other means, such as atomics with fences, or a warp's lockstep, which newer "
        "GPUs do not promise.",
    .fix =
        "Within a group, put a barrier between the two accesses, where every work-item reaches it. "
        "Between groups, use an atomic, "
        "write to a second buffer, or split the kernel into two launches.",
    .limits =
        "It remembers only the last access to each element, so it can miss a race. Any barrier "
        "counts, whichever memory it fences. Images are not checked.",
    .remedy = Remedy::edit_kernel};

namespace {

constexpr uint32_t most_lines_of_an_update = 3;

Touch other_touch(const KernelFault& fault) { return static_cast<Touch>(fault.b); }
bool has_touch(const KernelFault& fault, Touch touch) {
  return fault.place.touch == touch || other_touch(fault) == touch;
}

bool is_within_group(const Model& model, const KernelFault& fault) {
  if (fault.space == trace::Space::local) return true;
  const auto& offset = model.shapes[model.commands[fault.command].shape()].size.offset;
  for (size_t axis = 0; fault.other_item && axis < fault.group.size(); axis++)
    if (const uint64_t size = std::max<uint64_t>(1, fault.group[axis]);
        (fault.item[axis] - offset[axis]) / size !=
        ((*fault.other_item)[axis] - offset[axis]) / size)
      return false;
  return fault.other_item.has_value();
}

// Why the race may be meant, or nothing.
std::string excuse_for(const KernelFault& fault) {
  if (fault.kind == Fault::same_value)
    return "They store the same value, so the result does not depend on their order.";
  if (fault.kind == Fault::lockstep_race)
    return "Both are in one warp, and the kernel seems to count on its running in lockstep. OpenCL "
           "does not promise that, and newer GPUs do not keep to it.";
  if (fault.c)
    return "They store different components of one vector. Compilers do that by writing the whole "
           "vector back, so on a GPU one of the stores can be lost.";
  if (fault.space == trace::Space::local) return "";
  if (has_touch(fault, Touch::atomic) && has_touch(fault, Touch::load))
    return "The plain read may see the counter before or after the update, which the kernel may "
           "allow for.";
  const bool reads_here = fault.place.touch == Touch::load;
  const uint32_t read_line = (reads_here ? fault.place : fault.other_place).line,
                 store_line = (reads_here ? fault.other_place : fault.place).line;
  const std::string &read = (reads_here ? fault.place : fault.other_place).expression,
                    &store = (reads_here ? fault.other_place : fault.place).expression;
  if (has_touch(fault, Touch::load) && store.starts_with(read + "."))
    return "The read takes the whole value and the store changes one part, which is harmless if "
           "the reader does not use that part.";
  if ((fault.flags & flag::stores_constant) && has_touch(fault, Touch::load) &&
      read_line <= store_line)
    return "The kernel seems to test a mark and then set it, which is harmless if two work-items "
           "may both find it unset.";
  return fault.flags & flag::by_atomics ? "The kernel may order them with its atomics and fences, "
                                          "which the check does not follow."
                                        : "";
}

int rank_of_race(const KernelFault& fault) {
  enum { shared_scratch, plain, excused, same_value };
  if (fault.kind == Fault::same_value) return same_value;
  if (!excuse_for(fault).empty()) return excused;
  return fault.flags & flag::fills_array ? shared_scratch : plain;
}

std::string remedy_for_race(const Model& model, const KernelFault& fault,
                            const KernelFault::Place& earlier, const KernelFault::Place& later) {
  const bool is_local = fault.space == trace::Space::local;
  const std::string barrier =
      is_local ? "barrier(CLK_LOCAL_MEM_FENCE)" : "barrier(CLK_GLOBAL_MEM_FENCE)";
  constexpr std::string_view for_all =
      "Every work-item must reach a barrier, so keep it outside any `if`.";
  const bool is_one_place = fault.place.line == fault.other_place.line &&
                            fault.place.expression == fault.other_place.expression;
  if (fault.kind == Fault::same_value)
    return "none is needed in practice. To be strict, let one work-item store it.";
  if (fault.c)
    return "store through a pointer to the vector's element type, or let one work-item store the "
           "whole vector.";
  if (is_one_place ||
      (fault.place.line == fault.other_place.line && !has_touch(fault, Touch::load)))
    return "give each work-item an element of its own, let only one of them store, or combine "
           "their values with an atomic function or a reduction.";
  if (!is_within_group(model, fault))
    return "no barrier orders different work-groups. Write the results to a second buffer, or "
           "split the kernel into two launches.";
  if (fault.place.line == fault.other_place.line)
    return fmt::format(
        "if a loop reads what its previous round wrote, as a reduction does, end each round with "
        "{}. If the element is overwritten in the same round, read it into a private variable, "
        "call the barrier, and then write. {}",
        barrier, for_all);
  const bool is_above = earlier.file == later.file && earlier.line < later.line;
  const std::string put_barrier = fmt::format(
      "put {} between the two, {}. In a loop, the next round needs one too. {}", barrier,
      is_above || !earlier.line ? fmt::format("before line {}", site_of(model, fault, later).line)
                                : "after " + where(model, fault, earlier),
      for_all);
  const bool may_update = is_above && earlier.expression == later.expression &&
                          earlier.touch == Touch::load &&
                          later.line - earlier.line <= most_lines_of_an_update;
  return may_update ? "if several work-items update that element, use an atomic function, or give "
                      "each an element of its own. If not, " +
                          put_barrier
                    : put_barrier;
}

void describe_race(const Model& model, Finding& finding, Faults faults) {
  const KernelFault& fault = *faults[0];
  // Which of the two noticed depends on the device, so the finding lies at the later access.
  const bool is_swapped = fault.flags & flag::other_is_later;
  const KernelFault::Place &later = is_swapped ? fault.other_place : fault.place,
                           &earlier = is_swapped ? fault.place : fault.other_place;
  const auto who = [&](bool is_mine) {
    if (is_mine) return "work-item " + item_text(model, fault, fault.item);
    return fault.other_item ? "work-item " + item_text(model, fault, *fault.other_item)
                            : std::string("another work-item");
  };
  const std::string name = object_name(fault), kernel = kernel_of(model, fault);
  const bool is_elsewhere =
      earlier.line && (earlier.line != later.line || earlier.file != later.file);
  finding.kernel_site = site_of(model, fault, later);
  finding.headline =
      fault.kind == Fault::same_value
          ? fmt::format("Work-items of {} store the same value to one element of {}", kernel, name)
          : fmt::format("Work-items of {} race on {}", kernel, name);
  finding.explanation = text::capitalized(
      fmt::format("{} {} {}, and {} {} it{}, {}{}", who(!is_swapped),
                  verb_of(is_swapped ? other_touch(fault) : fault.place.touch, true),
                  element_text(fault, static_cast<int64_t>(fault.a)), who(is_swapped),
                  verb_of(is_swapped ? fault.place.touch : other_touch(fault), true),
                  is_elsewhere ? " at " + where(model, fault, earlier) : "",
                  is_within_group(model, fault) ? "with no barrier between them"
                  : fault.other_item            ? "in another work-group"
                                                : "with nothing to order them",
                  is_elsewhere ? ":" + quote(model, fault, earlier) : ". "));
  finding.explanation += size_sentence(model, fault);
  finding.remedy = remedy_for_race(model, fault, earlier, later);
  finding.evidence.emplace_back("offset_bytes", static_cast<int64_t>(fault.a));
  if (fault.other_item)
    finding.evidence.emplace_back("other_work_item", item_text(model, fault, *fault.other_item));
  if (earlier.line)
    finding.evidence.emplace_back("other_kernel_site", where(model, fault, earlier));

  for (const model::Argument& argument : model.arguments_of(fault.command))
    if (const model::ObjectId memory = memory_of(model, fault);
        memory && argument.object == memory &&
        &argument != &model.arguments_of(fault.command)[fault.argument - 1]) {
      finding.explanation += " The launch passes it as more than one argument.";
      break;
    }
  if ((fault.flags & flag::is_volatile) && fault.kind == Fault::race &&
      is_within_group(model, fault))
    finding.explanation +=
        " `volatile` does not order them: it serves only where both run in lockstep, in one warp "
        "of an older GPU.";
  if (const std::string excuse = excuse_for(fault); !excuse.empty()) {
    finding.explanation += " " + excuse;
    finding.severity = fault.kind == Fault::same_value ? Severity::note : Severity::warning;
    finding.minor = fault.kind == Fault::same_value;
    if (fault.kind == Fault::race) finding.confidence = Confidence::possible;
  } else if ((fault.flags & flag::fills_array) && fault.declaration.line) {
    finding.kernel_site = site_of(model, fault, fault.declaration);
    finding.explanation = fmt::format(
        "{} is local, so a whole work-group shares it, yet each work-item fills it as its own:{}{}",
        name, quote(model, fault, fault.place), finding.explanation);
    finding.remedy = fmt::format(
        "take `local` off the declaration, so that each work-item has its own {}.", name);
  }
}

}  // namespace

void find_work_item_races(const Model& model, std::vector<Finding>& findings) {
  fold(model, work_item_race,
       {.kinds = {Fault::race, Fault::lockstep_race, Fault::same_value},
        .key = object_name,
        .rank = rank_of_race,
        .describe = describe_race},
       findings);
}

}  // namespace clwhy::diagnose::in_kernel
