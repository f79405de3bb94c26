#include <fmt/core.h>

#include <set>

#include "diagnose/rules/late/activity.hpp"
#include "diagnose/rules/late/late.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::late {

const Rule launch_compile{
    .id = "launch-compile",
    .symptom = "The driver compiled a kernel after its enqueue",
    .background =
        "Some drivers, PoCL among them, turn a kernel into machine code only when it is launched, "
        "and again for each new local size. The enqueue returns at once. The time shows between "
        "SUBMIT and START, and in whichever call waits next.",
    .fix =
        "Use one local size for each kernel, and launch it once before you time it. Keep the "
        "driver's disk cache between runs, which hides the cost until the source, options or local "
        "size change.",
    .limits = "It needs usable timestamps. Without them, compiling cannot be told from running.",
    .example = "example-performance launch-compile",
    .remedy = Remedy::move_to_setup,
    .measure = CostInterval::submit_to_start,
    .part = Part::launch_compile,
    .repro = {.cold_caches = true}};

namespace {

// The quickest compilers take over 20 ms; loading a cached kernel takes 1 or 2.
constexpr Duration shortest_compile = 15ms;

enum class Novelty : uint8_t { kernel, local_size, other_sizes };

// What is new about each shape, when they are given in order of first launch.
class NoveltyJudge {
 public:
  Novelty next(const Shape& shape) {
    // Without a local size, the driver picks the same one again for the same global size.
    const bool is_new_size =
        sizes_
            .emplace(shape.function, shape.device, shape.size.local.has_value(),
                     shape.size.local.value_or(shape.size.global))
            .second;
    if (functions_.emplace(shape.function, shape.device).second) return Novelty::kernel;
    return is_new_size ? Novelty::local_size : Novelty::other_sizes;
  }

 private:
  std::set<std::pair<FunctionId, ObjectId>> functions_;
  std::set<std::tuple<FunctionId, ObjectId, bool, opencl::Sizes>> sizes_;
};

void describe_compile(const Model& model, Finding& finding, const Occurrence& worst,
                      const Activity& activity, Novelty novelty) {
  const opencl::WorkSize& size = model.shapes[model.commands[worst.command].shape()].size;
  const std::string kernel = describe_command(model, worst.command);
  const bool loaded = activity.libraries_loaded.value_or(0) > 0;
  finding.severity = novelty == Novelty::local_size ? Severity::warning : Severity::note;
  finding.confidence = loaded ? Confidence::likely : Confidence::possible;
  finding.headline_of_one = fmt::format("{} started {} late, while the driver compiled it", kernel,
                                        text::duration(worst.cost));
  finding.headline = fmt::format("The driver compiled at launch {} times, for {} in all",
                                 count_in_words(), cost_in_words);
  finding.explanation = fmt::format(
      "The first launch of {} with {} was ready and the device was free, yet it started {} "
      "later{}.",
      kernel, opencl::to_string(size), text::duration(worst.cost),
      loaded ? ", when the process had loaded a new library" : "");
  if (novelty == Novelty::local_size) {
    finding.explanation +=
        fmt::format(" The kernel had run before, but this driver compiles for each local size{}.",
                    size.local ? "" : ", which it picks to suit the global size");
    finding.remedy = "launch it with one fixed local size, padding the global size to a multiple.";
  } else {
    if (novelty == Novelty::other_sizes)
      finding.explanation +=
          " The kernel had run with this local size, but the driver compiles again for an offset "
          "or a much larger global size.";
    finding.remedy =
        "keep the driver's kernel cache between runs (for PoCL, POCL_CACHE_DIR), so that only the "
        "first run pays. Launch once before anything that you time.";
  }
  finding.evidence = {{"delay_ns", worst.cost},
                      {"work_size", opencl::to_string(size)},
                      {"kernel_ran_before", novelty != Novelty::kernel}};
  if (activity.libraries_loaded)
    finding.evidence.emplace_back("libraries_loaded",
                                  static_cast<int64_t>(*activity.libraries_loaded));
}

}  // namespace

void find_launch_compiles(const Graph& graph, std::vector<Finding>& findings) {
  FindingGroups groups(graph.model);
  const Model& model = graph.model;
  NoveltyJudge judge;
  for (const Shape& shape : model.shapes) {
    if (!shape.first) continue;
    const Novelty novelty = judge.next(shape);
    if (!graph.schedule.measured(shape.first)) continue;
    const Duration delay = graph.delay(shape.first);
    if (delay < shortest_compile) continue;

    // A loaded machine delays launches too, but then the process does not compute meanwhile.
    const Time start = graph.schedule[shape.first].start;
    const Activity activity = activity_around(model, shape.first, start - delay, start);
    if (activity.user && activity.system) {
      const double busy = 1.0 * (*activity.user + *activity.system) / std::max(activity.span, 1ns);
      // Part of a compile goes on a linker, which is another process.
      if (delay * busy < shortest_compile / 2) continue;
    }
    const Device* device = model.device_of(shape.first);
    const bool loaded = activity.libraries_loaded.value_or(0) > 0;
    // Without a new library, the first launch on a GPU may as well be uploading or waking up.
    if (!loaded && (activity.libraries_loaded || !device || !device->is_cpu)) continue;

    groups.add(
        launch_compile,
        {model.commands[shape.first].call, shape.first, {}, delay, Change::command_sooner},
        [&model, activity, novelty](Finding& finding, const Occurrence& worst) {
          describe_compile(model, finding, worst, activity, novelty);
        },
        novelty == Novelty::local_size);
  }
  groups.finish(findings);
}

}  // namespace clwhy::diagnose::late
