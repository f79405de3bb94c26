#include "tune/winner.hpp"

#include "model/describe.hpp"
#include "text/words.hpp"
#include "tune/launches.hpp"

namespace clwhy::tune {
namespace {

std::vector<Stage> describe_stages(Catalog& catalog, const Finalist& finalist) {
  const Candidate winner = Candidate::from_key(finalist.key);
  const kernel::Rewritten& rewritten = catalog.rewritten(winner);
  std::vector<Stage> stages;
  kernel::RewritePlan told;
  for (const auto& [key, ns] : finalist.stages) {
    const Candidate candidate = Candidate::from_key(key);
    Stage stage{.time =
                    ns ? std::optional(model::Duration(static_cast<int64_t>(ns))) : std::nullopt};
    std::vector<std::string> parts;
    for (size_t i = 0; i < rewritten.plan.size(); i++)
      if (const kernel::RewriteStep& step = rewritten.plan[i];
          std::ranges::count(catalog.rewritten(candidate).plan, step) &&
          !std::ranges::count(told, step)) {
        told.push_back(step);
        parts.push_back(rewritten.steps[i]);
        stage.rewrite = step.rewrite;
      }
    stage.description =
        !parts.empty()           ? text::join(parts, "; ")
        : candidate.plan.empty() ? catalog.describe(candidate)
        : candidate.local
            ? "local size " + opencl::to_string(*candidate.local, catalog.subject.size.dimensions)
            : "no local size";
    stages.push_back(std::move(stage));
  }
  return stages;
}

// The new global size in terms of the program's: "{global[0] / 16, global[1]}".
std::string size_rule(const kernel::LaunchChange& change, uint32_t dimensions) {
  std::vector<std::string> sizes;
  for (uint32_t d = 0; d < dimensions; d++) {
    const uint32_t from = change.order[d];
    const uint64_t divisor = change.divisor[from], group = change.local ? (*change.local)[d] : 1;
    std::string& size = sizes.emplace_back(fmt::format("global[{}]", from));
    if (change.guarded[from])
      size = fmt::format("({} + {}) / {}{}", size, divisor * group - 1, divisor * group,
                         group > 1 ? fmt::format(" * {}", group) : "");
    else if (divisor > 1)
      size += fmt::format(" / {}", divisor);
  }
  return "{" + text::join(sizes, ", ") + "}";
}

std::string sites_of(const Subject& subject, const std::vector<model::CommandId>& launches) {
  constexpr size_t most = 4;
  std::vector<std::string> sites{
      model::describe_site(subject.model, subject.model.commands[subject.launch].call)};
  std::set<model::SiteId> seen{subject.model.call_of(subject.launch).site};
  for (const model::CommandId id : launches)
    if (seen.insert(subject.model.call_of(id).site).second)
      if (std::string site = model::describe_site(subject.model, subject.model.commands[id].call);
          !std::ranges::count(sites, site))
        sites.push_back(std::move(site));
  if (sites.size() > most) sites.resize(most), sites.back() = "other places";
  return text::join_and(sites);
}

void add_rewritten_change(Catalog& catalog, const Candidate& candidate, const kernel::Tuned& tuned,
                          Winner& winner) {
  const Subject& subject = catalog.subject;
  for (const Definition& definition : catalog.recipes[candidate.recipe].definitions)
    if (apply_definitions(subject.units[0], {definition}).code == subject.units[0].code)
      winner.change.push_back(definition_change(definition));  // or else the patch has it
  if (!winner.patch.diff.empty())
    winner.change.push_back(fmt::format("Apply the patch to {}.", winner.patch.is_of_a_file
                                                                      ? winner.patch.file
                                                                      : "the kernel's source"));
  if (!winner.options.empty())
    winner.change.push_back(fmt::format(
        "Add {} to the build options.{}", text::join(winner.options, " "),
        std::ranges::count(winner.options, "-cl-fast-relaxed-math")
            ? " That also changes any other kernel of this build; those were not compared."
            : ""));
  size_t index = subject.arguments.size();
  for (uint32_t d = 0; d < tuned.change.guarded.size(); d++)
    if (tuned.change.guarded[d]) {
      winner.change.push_back(
          fmt::format("Set the new argument {}, a cl_uint, to the old global size{} ({} here).",
                      index, subject.size.dimensions > 1 ? fmt::format(" in dimension {}", d) : "",
                      winner.further_arguments[index - subject.arguments.size()]));
      index++;
    }
  const opencl::WorkSize& size = winner.launches[0];
  if (range_of(size) != range_of(subject.size) || tuned.change.order[0]) {
    std::string step = fmt::format("At {}, enqueue it with:{}", winner.site, launch_line(size));
    if (tuned.ranges.empty() &&
        (tuned.change.divisor != kernel::LaunchChange().divisor || tuned.change.order[0]))
      step += "\nIn terms of the old global size, the new one is:\n  " +
              size_rule(tuned.change, size.dimensions);
    winner.change.push_back(step);
  }
  std::ranges::move(local_memory_changes(subject, catalog.geometry_of(candidate)),
                    std::back_inserter(winner.change));
}

Reach reach_of(const Subject& subject, const kernel::Tuned& tuned,
               const std::vector<model::CommandId>& launches) {
  const model::Model& model = subject.model;
  Reach reach{.run = model.run.end.time_since_epoch()};
  model::Duration timed_total{};
  uint64_t timed = 0;
  for (const model::CommandId id : launches) {
    if (tuned.broken_by(launch_of(model, id))) continue;
    reach.launches++;
    if (const auto time = model.run_time(id)) timed_total += *time, timed++;
  }
  if (timed)
    reach.time = std::min<model::Duration>(timed_total / timed * reach.launches, reach.run);
  return reach;
}

// Those that hardly any launch breaks are in the JSON alone.
std::vector<std::string> notable_conditions(const kernel::Tuned& tuned) {
  using Kind = kernel::Condition::Kind;
  std::vector<std::string> clauses;
  for (const kernel::Condition& condition : tuned.conditions)
    if (condition.kind != Kind::dimensions && condition.kind != Kind::global_at_most &&
        !std::ranges::count(clauses, condition.text))
      clauses.push_back(condition.text);
  return clauses;
}

}  // namespace

Winner describe_winner(Catalog& catalog, const Finalist& finalist) {
  const Subject& subject = catalog.subject;
  const Candidate candidate = Candidate::from_key(finalist.key);
  const Recipe& recipe = catalog.recipes[candidate.recipe];
  const kernel::Tuned tuned = catalog.tuned(candidate);
  const Setup setup = catalog.setup(candidate);
  const std::vector<model::CommandId> launches = launches_like(subject);
  Winner winner{.description = catalog.describe(candidate),
                .launches = setup.launches,
                .options = catalog.rewritten(candidate).options,
                .further_arguments = setup.further_arguments,
                .site = sites_of(subject, launches),
                .conditions = notable_conditions(tuned),
                .reach = reach_of(subject, tuned, launches)};
  if (subject.origin == model::Program::Origin::source) {
    winner.patch = make_patch(subject, tuned.source);
    // The driver reads headers from the user's own files.
    if (std::ranges::equal(setup.units[0].headers, subject.units[0].headers, {},
                           &experiment::Header::text, &experiment::Header::text))
      winner.tuned = tuned;
  }
  if (candidate.plan.empty()) {
    winner.stages = {{"", winner.description, model::Duration(static_cast<int64_t>(finalist.ns))}};
    winner.change = describe_change(subject, recipe, catalog.geometry_of(candidate));
    if (range_of(setup.launches[0]) != range_of(subject.size))
      winner.change.push_back(fmt::format("The launch is at {}.", winner.site));
  } else {
    winner.stages = describe_stages(catalog, finalist);
    add_rewritten_change(catalog, candidate, tuned, winner);
    // `run --apply` compares all options, but a patch is for every build.
    if (const auto& macros = recipe.facts.macros; !macros.empty())
      winner.conditions.push_back(fmt::format("it is built with the same {}",
                                              text::join_and({macros.begin(), macros.end()})));
  }
  return winner;
}

}  // namespace clwhy::tune
