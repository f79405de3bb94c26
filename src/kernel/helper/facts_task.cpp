// The facts that hold whatever the driver predefines. The program is read once for each way in
// which the macros that it tests might be set, and what differs between the readings is unknown.

#include <algorithm>
#include <deque>

#include "kernel/helper/frontend.hpp"
#include "kernel/helper/reading.hpp"
#include "kernel/helper/tasks.hpp"

namespace clwhy::kernel {
namespace {

constexpr size_t most_readings = 130;  // enough for seven macros that are only tested for

// Each of these keeps in its first argument what both agree on, and says whether that lost
// anything.
bool keep_common(Use& use, const Use& other) {
  using When = Use::When;
  const When before = use.when;
  use.when = use.possible() == other.possible() ? std::min(use.when, other.when) : When::unknown;
  if (use.when == When::unknown) use.where.clear();
  return use.when == When::unknown && before != When::unknown;
}

bool keep_common(Parameter& parameter, const Parameter& other) {
  bool lost = false;
  const auto keep = [&](auto& value, const auto& others, auto unknown) {
    if (value == others) return;
    value = unknown;
    lost = true;
  };
  keep(parameter.kind, other.kind, Parameter::Kind::unknown);
  keep(parameter.name, other.name, "");
  Type type = other.type;
  keep(parameter.type.name, type.name, "");
  type.name = parameter.type.name;
  keep(parameter.type, type, Type{.name = type.name});
  keep(parameter.is_constant, other.is_constant, false);
  keep(parameter.readable, other.readable, true);
  keep(parameter.writable, other.writable, true);
  parameter.roles.as_bits |= other.roles.as_bits;
  parameter.roles.as_number &= other.roles.as_number;
  parameter.roles.as_factor &= other.roles.as_factor;
  parameter.roles.pixels |= other.roles.pixels;
  for (const auto use :
       {&Parameter::reads, &Parameter::writes, &Parameter::atomics, &Parameter::reads_first})
    lost |= keep_common(parameter.*use, other.*use);
  return lost;
}

bool keep_common(Kernel& kernel, const Kernel& other) {
  bool lost = false;
  for (size_t i = 0; i < kernel.features.size(); i++)
    lost |= keep_common(kernel.features[i], other.features[i]);
  std::erase_if(kernel.macros, [&](const std::string& name) {
    return std::ranges::count(other.macros, name) == 0;
  });
  if (!kernel.has_signature) return lost;
  if (other.parameters.size() != kernel.parameters.size()) {
    kernel.has_signature = false;
    kernel.parameters.clear();
    return true;
  }
  for (size_t i = 0; i < kernel.parameters.size(); i++)
    lost |= keep_common(kernel.parameters[i], other.parameters[i]);
  return lost;
}

// A kernel that only some readings have is as they have it: the driver has made it, after all.
void keep_common(Facts& facts, Facts&& other, const std::string& doubt) {
  if (facts.failure.empty() && !other.failure.empty()) facts.failure = doubt;
  for (auto& [name, kernel] : other.kernels) {
    const auto [own, added] = facts.kernels.try_emplace(name, kernel);
    if (!added && keep_common(own->second, kernel) && own->second.doubt.empty())
      own->second.doubt = doubt;
  }
  facts.headers.insert(facts.headers.end(), other.headers.begin(), other.headers.end());
}

std::string dependence_on(const Assumption& assumption) {
  std::string names;
  for (const auto& [name, value] : assumption) names += (names.empty() ? "" : " and ") + name;
  return "its source depends on " + names + ", which only the driver knows";
}

Facts facts_of(std::span<const Source> sources) {
  Assumption first;
  Reading reading = read_program(sources, first);
  // Without -cl-std, some drivers take their newest language.
  if (reading.has_errors && !requested_version(sources[0]) && sources[0].device.version >= 200) {
    const Assumption newest{{language_macro, sources[0].device.version >= 300 ? 300 : 200}};
    if (Reading again = read_program(sources, newest); !again.has_errors) {
      reading = std::move(again);
      first = newest;
    }
  }
  const std::string first_failure = reading.facts.failure;
  std::optional<Facts> facts;
  std::set<Assumption> seen{first};
  std::set<std::string> branches_taken;
  for (std::deque<Assumption> waiting{first};; reading = read_program(sources, waiting.front())) {
    const Assumption assumption = std::move(waiting.front());
    waiting.pop_front();
    if (!reading.is_ruled_out && facts)
      keep_common(*facts, std::move(reading.facts), dependence_on(assumption));
    else if (!reading.is_ruled_out)
      facts = std::move(reading.facts);
    const Conditions& conditions = reading.conditions;
    const bool took_new_branches = branches_taken.insert(conditions.skipped).second;
    const auto is_conjoined = [&](const auto& macro) {
      return conditions.conjoined.contains(macro.first);
    };
    for (const auto& macro : conditions.open_macros) {
      if (!took_new_branches &&
          !(is_conjoined(macro) && std::ranges::any_of(assumption, is_conjoined)))
        continue;
      for (const MacroValue& value : macro.second) {
        Assumption next = assumption;
        if (next.emplace(macro.first, value).second && seen.insert(next).second)
          waiting.push_back(next);
      }
    }
    if (seen.size() > most_readings)
      return {.failure = "its source depends on too many macros that only the driver knows"};
    if (waiting.empty() || (facts && !facts->failure.empty())) break;
  }
  if (!facts)
    return {.failure = first_failure.empty() ? "its source ends in an #error" : first_failure};
  if (!facts->failure.empty()) facts->kernels.clear();
  const std::set<std::string> headers(facts->headers.begin(), facts->headers.end());
  facts->headers.assign(headers.begin(), headers.end());
  return *facts;
}

}  // namespace

Json facts_task(const Source& source, const Json& request) {
  std::vector<Source> sources{source};
  for (const Json& linked : request.value("linked", Json::array()))
    sources.push_back(linked.get<Source>());
  return facts_of(sources);
}

}  // namespace clwhy::kernel
