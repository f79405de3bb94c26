#include "tune/candidate.hpp"

#include <numeric>

#include "kernel/client.hpp"
#include "kernel/protocol.hpp"
#include "model/kernels.hpp"
#include "text/words.hpp"
#include "tune/launches.hpp"

namespace clwhy::tune {
namespace {

using kernel::Condition;
using kernel::Json;

kernel::Source source_of(const Subject& subject, const BuildInput& unit) {
  kernel::Source source{unit.code, unit.options, unit.folder};
  for (const experiment::Header& header : unit.headers)
    source.headers.push_back({header.path, header.text});
  if (subject.device) source.device = model::device_for_compiler(*subject.device);
  return source;
}

void require_these_sizes(const Subject& subject, const kernel::Launch& launch,
                         std::vector<Condition>& conditions) {
  const kernel::Range& range = launch.range;
  const std::string sizes = "the launch has " + opencl::to_string(subject.size);
  for (uint32_t d = 0; d < range.dimensions; d++) {
    conditions.push_back({Condition::Kind::global_is, {d}, range.global[d], sizes});
    conditions.push_back(
        {Condition::Kind::local_is, {d}, range.local ? (*range.local)[d] : 0, sizes});
    conditions.push_back({Condition::Kind::offset_is, {d}, range.offset[d], sizes});
  }
}

void require_these_numbers(const Subject& subject, const kernel::Launch& launch,
                           std::vector<Condition>& conditions) {
  using Form = model::Argument::Form;
  for (uint32_t i = 0; i < subject.arguments.size(); i++)
    if (const Form form = subject.arguments[i].form;
        form == Form::local || (form == Form::scalar &&
                                subject.model.function_of(subject.launch)->parameter(i).type.kind !=
                                    kernel::Type::Kind::floating))
      conditions.push_back({Condition::Kind::argument_is,
                            {i},
                            launch.arguments[i].value,
                            "the integer arguments are the recorded ones"});
}

void require_whole_groups(const kernel::LaunchChange& change, uint32_t dimensions,
                          std::vector<Condition>& conditions) {
  for (uint32_t d = 0; change.local && d < dimensions; d++) {
    const uint32_t from = change.order[d];
    uint64_t multiple = change.divisor[from] * (*change.local)[d];
    if (change.guarded[from] || multiple == 1) continue;
    std::erase_if(conditions, [&](const Condition& it) {
      const bool is_alike = it.kind == Condition::Kind::global_multiple && it.of[0] == from;
      if (is_alike) multiple = std::lcm(multiple, it.value);
      return is_alike;
    });
    conditions.push_back(
        {Condition::Kind::global_multiple,
         {from},
         multiple,
         fmt::format("the global size{} is a multiple of {}",
                     dimensions > 1 ? fmt::format(" in dimension {}", from) : "", multiple)});
  }
}

}  // namespace

std::string Candidate::key() const {
  return Json{
      recipe,
      geometry ? Json{range_of(geometry->size), geometry->split, geometry->local_scale} : Json(),
      plan, local}
      .dump();
}

Candidate Candidate::from_key(const std::string& key) {
  const Json parts = Json::parse(key);
  Candidate candidate{parts[0]};
  if (const Json& sizes = parts[1]; !sizes.is_null())
    candidate.geometry = {work_size_of(sizes[0]), sizes[1], sizes[2]};
  parts[2].get_to(candidate.plan);
  parts[3].get_to(candidate.local);
  return candidate;
}

Catalog::Catalog(const Subject& subject, const std::vector<Recipe>& recipes, Device device,
                 bool may_round)
    : subject(subject),
      recipes(recipes),
      device(std::move(device)),
      may_round(may_round),
      launches_(telling_launches(subject)) {}

Geometry Catalog::geometry_of(const Candidate& candidate) const {
  return candidate.geometry.value_or(Geometry{subject.size});
}

bool Catalog::is_for_these_sizes(const Candidate& candidate) const {
  return candidate.recipe ||
         (candidate.geometry && (candidate.geometry->split || recipes[0].facts.sees_groups()));
}

std::vector<kernel::Launch> Catalog::launches_for(const Candidate& candidate) const {
  std::vector<kernel::Launch> launches = launches_;
  if (is_for_these_sizes(candidate))
    for (kernel::Launch& launch : launches) launch.range = range_of(geometry_of(candidate).size);
  return launches;
}

kernel::Range Catalog::common_range(const Candidate& candidate) const {
  const std::vector<kernel::Launch> launches = launches_for(candidate);
  kernel::Range common = launches[0].range;
  for (const kernel::Launch& launch : launches)
    for (size_t d = 0; d < common.dimensions; d++)
      common.global[d] = std::gcd(common.global[d], launch.range.global[d]);
  return common;
}

const kernel::Rewritten& Catalog::ask(const Candidate& candidate, bool for_offers) {
  const auto [answer, is_new] =
      answers_.try_emplace(Candidate{candidate.recipe, candidate.geometry, candidate.plan}.key() +
                           (for_offers ? "?" : ""));
  if (!is_new || (!for_offers && candidate.plan.empty())) return answer->second;
  if (subject.origin != model::Program::Origin::source)
    return answer->second = {subject.has_source()
                                 ? "its program is linked from several parts"
                                 : "its source is unknown (if the program caches its binaries, "
                                   "record it with that cache empty or off)"};
  const kernel::RewriteRequest request{subject.kernel, launches_for(candidate), device.is_cpu,
                                       may_round,
                                       for_offers ? std::nullopt : std::optional(candidate.plan)};
  try {
    const BuildInput unit = units_for(subject, recipes[candidate.recipe]).at(0);
    return answer->second = kernel::ask_rewrite(source_of(subject, unit), request);
  } catch (const kernel::HelperFailed& failure) {
    return answer->second = {failure.what()};
  }
}

const kernel::Rewritten& Catalog::offers(const Candidate& base) {
  return ask(base.without_rewrites(), true);
}
const kernel::Rewritten& Catalog::rewritten(const Candidate& candidate) {
  return ask(candidate, false);
}

kernel::Tuned Catalog::tuned(const Candidate& candidate) {
  const kernel::Rewritten& rewrite = rewritten(candidate);
  const Geometry geometry = geometry_of(candidate);
  const BuildInput unit = units_for(subject, recipes[candidate.recipe]).at(0);
  const uint32_t dimensions = subject.size.dimensions;
  kernel::Tuned tuned{.kernel = subject.kernel,
                      .device = device.name,
                      .original = kernel::fingerprint(source_of(subject, subject.units.at(0))),
                      .source = candidate.plan.empty() ? unit.code : rewrite.text,
                      .options = unit.options,
                      .conditions = rewrite.conditions,
                      .change = rewrite.change,
                      .local_scale = geometry.local_scale};
  for (const std::string& option : rewrite.options)
    tuned.options += (tuned.options.empty() ? "" : " ") + option;
  tuned.change.local = candidate.plan.empty() || rewrite.needs_local ? range_of(geometry.size).local
                                                                     : candidate.local;
  if (is_for_these_sizes(candidate)) {
    std::erase_if(tuned.conditions,
                  [](const Condition& it) { return it.kind >= Condition::Kind::dimensions; });
    require_these_sizes(subject, launches_[0], tuned.conditions);
    if (candidate.recipe || !geometry.split)
      require_these_numbers(subject, launches_[0], tuned.conditions);
    for (const opencl::WorkSize& size : geometry.launches()) tuned.ranges.push_back(range_of(size));
  } else if (!rewrite.needs_local) {
    require_whole_groups(tuned.change, dimensions, tuned.conditions);
  }
  tuned.conditions.push_back(
      {Condition::Kind::dimensions,
       {},
       dimensions,
       fmt::format("the launch has {} dimension{}", dimensions, dimensions > 1 ? "s" : "")});
  return tuned;
}

bool Catalog::holds_for_all_launches(const Candidate& candidate) {
  const kernel::Tuned made = tuned(candidate);
  return std::ranges::none_of(launches_,
                              [&](const kernel::Launch& it) { return made.broken_by(it); });
}

Setup Catalog::setup(const Candidate& candidate, const Subject& other_launch) {
  if (candidate.is_recorded()) return {subject.units, {other_launch.size}};
  const kernel::Tuned made = tuned(candidate);
  const kernel::Range range = range_of(other_launch.size);
  Setup setup{units_for(subject, recipes[candidate.recipe]),
              {},
              made.local_scale,
              made.further_arguments(range)};
  setup.units[0].code = made.source;
  setup.units[0].options = made.options;
  for (const kernel::Range& part : made.ranges_for(range))
    setup.launches.push_back(work_size_of(part));
  return setup;
}

std::string Catalog::describe(const Candidate& candidate) {
  std::string plain = describe_variant(subject, recipes[candidate.recipe], geometry_of(candidate));
  if (candidate.plan.empty()) return plain;
  std::vector<std::string> parts;
  if (candidate.recipe || candidate.geometry) parts.push_back(plain);
  for (const kernel::RewriteStep& step : candidate.plan) {
    std::string& part = parts.emplace_back(step.rewrite);
    if (step.factor) part += fmt::format(" {}", step.factor);
    if (step.dimension) part += fmt::format(" in dimension {}", step.dimension);
  }
  if (candidate.local && candidate.local != range_of(geometry_of(candidate).size).local)
    parts.push_back("local size " + opencl::to_string(*candidate.local, subject.size.dimensions));
  return text::join(parts, ", ");
}

}  // namespace clwhy::tune
