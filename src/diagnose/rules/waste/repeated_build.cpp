#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "diagnose/rules/stall/stall.hpp"
#include "diagnose/rules/waste/waste.hpp"
#include "model/describe.hpp"
#include "text/units.hpp"

namespace clwhy::diagnose::waste {

const Rule repeated_build{
    .id = "repeated-build",
    .symptom = "The same program is built more than once",
    .background =
        "One process built the same code again, with the same options and devices. A build takes "
        "tens of milliseconds even when the driver finds it in its disk cache, since the source is "
        "preprocessed and hashed first.",
    .fix =
        "Keep the program object, and the context that it belongs to. It can make any number of "
        "kernels.",
    .limits = "Files that the source includes are taken to be unchanged between the builds.",
    .example = "example-performance repeated-build",
    .remedy = Remedy::reuse,
    .pattern = true,
    .waste = true};

namespace {

struct Repeat {
  const Program* program;
  const Program::Build* build;
  const Program* original;
  CallId original_build;
};

// What a repeat costs besides the build itself.
class Consequences {
 public:
  explicit Consequences(const Graph& graph) : graph_(graph) {
    for (const Shape& shape : graph.model.shapes)
      if (shape.first && graph.schedule.measured(shape.first))
        first_launches_.emplace(graph.model.functions[shape.function].program, shape.first);
  }

  std::vector<Occurrence> of(const Program& program) const {
    const Model& model = graph_.model;
    std::vector<Occurrence> effects;
    if (program.builds.size() > 1) return effects;
    const Object& object = model.objects[program.object];
    for (const CallId call : {object.created, object.released})
      if (call)
        effects.push_back({call, {}, {}, model.calls[call].duration(), Change::call_removed});
    // The driver loads the new program's code when it is first launched.
    for (auto [at, end] = first_launches_.equal_range(program.object); at != end; ++at)
      if (const Duration delay = graph_.delay(at->second); delay >= Model::slow_call)
        effects.push_back({{}, at->second, {}, delay, Change::command_sooner});
    return effects;
  }

 private:
  const Graph& graph_;
  std::multimap<ObjectId, CommandId> first_launches_;
};

void describe_repeat(const Model& model, const Consequences& consequences, Finding& finding,
                     const Repeat& repeat) {
  for (const Occurrence& each : finding.occurrences)
    for (const Occurrence& effect : consequences.of(model.program(model.calls[each.call].object())))
      finding.side_effects.push_back(effect);
  const bool same_context = model.objects[repeat.program->object].context ==
                            model.objects[repeat.original->object].context;
  finding.confidence = Confidence::certain;
  finding.headline =
      fmt::format("{} repeated earlier work, for {}", count_in_words("build"), cost_in_words);
  finding.explanation = fmt::format(
      "The same code had been built with the same options for the same device, at {}{}.",
      describe_site(model, repeat.original_build), same_context ? "" : ", in another context");
  finding.remedy = same_context ? "build once, keep the program, and create kernels from it."
                                : "keep one context and its program, instead of making both anew.";
  finding.evidence = {{"options", repeat.build->options}, {"same_context", same_context}};
}

}  // namespace

void find_repeated_builds(const Graph& graph, std::vector<Finding>& findings) {
  const Model& model = graph.model;
  using Key = std::tuple<ProcessId, std::vector<BlobId>, std::string, std::vector<ObjectId>, Api>;
  std::map<Key, std::pair<const Program*, CallId>> built;
  if (model.programs.empty()) return;
  std::set<CallId> waited;
  for (const Finding& finding : findings)
    if (finding.rule == stall::implicit_sync.id)
      for (const Occurrence& each : finding.occurrences) waited.insert(each.call);
  const Consequences consequences(graph);
  FindingGroups groups(model);
  for (const Program& program : model.programs) {
    const ObjectId context = model.objects[program.object].context;
    if (program.code.empty() || !context ||
        std::find(program.code.begin(), program.code.end(), BlobId()) != program.code.end())
      continue;
    for (const Program::Build& build : program.builds) {
      const Call& call = model.calls[build.call];
      if (call.status || !call.returned || call.object() != program.object) continue;
      const auto& devices = model.context(context).devices;
      // In a context of several devices, each build of one program may be for another of them.
      if (devices.size() > 1 && &build != program.builds.data()) continue;
      const auto [entry, is_new] = built.try_emplace(
          {model.threads[call.thread].process, program.code, build.options, devices, call.api},
          &program, build.call);
      if (is_new) continue;
      Duration cost = call.duration();
      // The rest of such a call is the wait, which its own finding accounts for.
      if (waited.contains(build.call))
        cost = std::min(cost, model.calls[entry->second.second].duration());
      for (const Occurrence& effect : consequences.of(program)) cost += effect.cost;
      const Repeat repeat{&program, &build, entry->second.first, entry->second.second};
      groups.add(repeated_build, {build.call, {}, {}, cost, Change::call_removed},
                 [&model, &consequences, repeat](Finding& finding, const Occurrence&) {
                   describe_repeat(model, consequences, finding, repeat);
                 });
    }
  }
  groups.finish(findings);
}

}  // namespace clwhy::diagnose::waste
