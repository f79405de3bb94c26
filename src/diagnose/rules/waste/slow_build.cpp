#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "diagnose/rules/waste/waste.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::waste {

static bool weigh_builds(Finding& finding, const Accounting& run);

const Rule slow_build{
    .id = "slow-build",
    .symptom = "Building programs from source takes most of the run",
    .background =
        "A build from source runs a whole compiler, at every start of the program. Some drivers "
        "keep the results on disk, so that a second run is quicker. Others keep none, or lose them "
        "in a container or with a read-only home folder. A binary loads in milliseconds.",
    .fix =
        "Save the binaries (CL_PROGRAM_BINARIES), and load them in later runs. Build only the "
        "programs that you launch.",
    .limits =
        "One run cannot show whether the driver's cache will help the next, so run it twice. "
        "Programs made from a binary or IL are not counted.",
    .example = "example-performance slow-build",
    .remedy = Remedy::reuse,
    .anywhere = true,
    .pattern = true,
    .weigh = weigh_builds};

namespace {

constexpr double most_of_the_run = 0.5, notable_part = 0.1;
constexpr Duration least_building = 1s, longest_compiler_start = 2500ms;
constexpr size_t small_source = 4096;
constexpr std::string_view compiler_start = "compiler_start_ns";  // from a window to the merge

struct SourceBuild {
  const Program* program;
  CallId call;
};

std::vector<SourceBuild> unexplained_builds(const Model& model,
                                            const std::vector<Finding>& findings) {
  std::vector<SourceBuild> builds;
  for (const Program& program : model.programs)
    for (const Program::Build& build : program.builds)
      if (const Call& call = model.calls[build.call];
          call.returned && !call.status && model.covers(build.call) &&
          (program.origin == Program::Origin::source || program.origin == Program::Origin::linked))
        builds.push_back({&program, build.call});
  std::ranges::sort(builds, {}, &SourceBuild::call);
  std::set<CallId> explained;
  for (const Finding& finding : findings)
    for (const Occurrence& each : finding.occurrences)
      if (each.call && !each.command &&
          std::ranges::binary_search(builds, each.call, {}, &SourceBuild::call))
        explained.insert(each.call);
  std::erase_if(builds, [&](const SourceBuild& it) { return explained.contains(it.call); });
  return builds;
}

// Threads may build side by side.
Duration time_covered(const Model& model, const std::vector<SourceBuild>& builds) {
  Duration covered{};
  Time reached{};
  for (const SourceBuild& build : builds) {
    const Call& call = model.calls[build.call];
    covered += std::max(call.end - std::max(call.begin, reached), Duration());
    reached = std::max(reached, call.end);
  }
  return covered;
}

void describe_builds(const Model& model, const std::vector<SourceBuild>& builds, Finding& finding,
                     const Occurrence& worst) {
  std::set<ObjectId> launched;
  for (const Shape& shape : model.shapes) {
    const ObjectId program = model.functions[shape.function].program;
    if (!program) continue;
    launched.insert(program);
    launched.insert(model.program(program).inputs.begin(), model.program(program).inputs.end());
  }
  for (const Program& program : model.programs) launched.insert(program.built_from);
  Duration unused{}, varied{};
  std::set<std::vector<BlobId>> sources;
  for (const auto& [program, call] : builds) {
    if (!launched.contains(program->object)) unused += model.calls[call].duration();
    if (!sources.insert(program->code).second && !program->code.empty())
      varied += model.calls[call].duration();
  }
  const Duration covered = time_covered(model, builds),
                 notable = scaled(finding.cost, notable_part);
  const double share =
      static_cast<double>(covered.count()) / static_cast<double>(model.run.wall().count());
  finding.confidence = Confidence::certain;
  finding.headline =
      fmt::format("{} from source took {}, {} of the run", count_in_words("build"),
                  model.run.is_window ? std::string(cost_in_words) : text::duration(covered),
                  model.run.is_window ? std::string(share_of_run_in_words) : text::percent(share));
  finding.explanation = fmt::format(
      "{} {} of source.",
      finding.count > 1 ? "The longest, here, took " + text::duration(worst.cost) + " for"
                        : "It has",
      text::bytes(
          model
              .source_of(std::ranges::find(builds, worst.call, &SourceBuild::call)->program->object)
              .size()));
  finding.remedy =
      "save each program's CL_PROGRAM_BINARIES, and load them with clCreateProgramWithBinary in "
      "later runs; a library may have a switch for that.";
  if (unused >= notable) {
    finding.explanation += fmt::format(" {} went on programs of which no kernel was launched.",
                                       text::duration(unused));
    finding.remedy += " Build a program only when one of its kernels is needed.";
  }
  if (varied >= notable) {
    finding.explanation +=
        fmt::format(" {} went on the same source with other options.", text::duration(varied));
    finding.remedy += " Pass values that vary as arguments, and not as -D options.";
  }
  finding.gain =
      "most of that time, from the second run on. Run it again first: the driver's own cache may "
      "do as much.";
  finding.evidence = {
      {"share_of_run", share}, {"never_launched_ns", unused}, {"other_options_ns", varied}};
}

}  // namespace

bool weigh_builds(Finding& finding, const Accounting& run) {
  const Duration building = std::min(finding.cost, run.parts[Part::build]);
  Duration start{};
  for (auto& [key, value] : finding.evidence) {
    if (key == "share_of_run") value = 1.0 * building / std::max(run.wall, 1ns);
    if (const auto* time = std::get_if<Duration>(&value); time && key == compiler_start)
      start = *time;
  }
  std::erase_if(finding.evidence, [](const auto& entry) { return entry.first == compiler_start; });
  return building - start >= least_building && building >= scaled(run.wall, most_of_the_run);
}

void find_slow_builds(const Graph& graph, std::vector<Finding>& findings) {
  const Model& model = graph.model;
  const std::vector<SourceBuild> builds = unexplained_builds(model, findings);
  if (builds.empty()) return;
  const Duration covered = time_covered(model, builds);
  const Duration start =
      model.source_of(builds[0].program->object).size() < small_source
          ? std::min(model.calls[builds[0].call].duration(), longest_compiler_start)
          : Duration();
  if (!model.run.is_window &&
      (covered - start < least_building || covered < scaled(model.run.wall(), most_of_the_run)))
    return;
  FindingGroups groups(model);
  for (const SourceBuild& build : builds)
    groups.add(slow_build, {build.call, {}, {}, model.calls[build.call].duration()},
               [&](Finding& finding, const Occurrence& worst) {
                 describe_builds(model, builds, finding, worst);
                 if (model.run.is_window) finding.evidence.emplace_back(compiler_start, start);
               });
  groups.finish(findings);
}

}  // namespace clwhy::diagnose::waste
