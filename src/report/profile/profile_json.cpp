#include "report/profile/profile_json.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "report/profile/roofline_json.hpp"

namespace clwhy::report {
namespace {

using profile::Profile;

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json whole(double count) { return std::llround(count); }

Json place_json(const Profile& profile, size_t line) {
  return {{"file", profile.lines[line].site.file}, {"line", profile.lines[line].site.line}};
}

Json line_json(const Profile& profile, size_t index) {
  const profile::Line& line = profile.lines[index];
  Json json = place_json(profile, index), operations = Json::object();
  for (const auto& [type, count] : line.operations) operations[std::string(type)] = whole(count);
  json.update({{"text", line.site.text},
               {"executions", whole(line.executions)},
               {"bytes_loaded", whole(line.bytes_loaded)},
               {"bytes_stored", whole(line.bytes_stored)},
               {"local_bytes_loaded", whole(line.local_bytes_loaded)},
               {"local_bytes_stored", whole(line.local_bytes_stored)},
               {"operations", operations},
               {"share", line.share},
               {"calibrated", line.is_calibrated}});
  return json;
}

Json access_json(const Profile& profile, const profile::Access& access) {
  const profile::AccessPattern& pattern = access.pattern;
  const bool is_local = access.space == "local";
  const auto sampled = [&](bool applies, double value) {
    return pattern.requests && applies ? Json(value) : Json();
  };
  Json json = place_json(profile, access.line);
  json.update(
      {{"column", access.column},
       {"expression", access.expression},
       {"object", access.object},
       {"kind", access.kind},
       {"space", access.space},
       {"bytes", whole(access.bytes)},
       {"executions", whole(access.executions)},
       {"item_stride", or_null(pattern.item_stride)},
       {"iteration_stride", or_null(pattern.iteration_stride)},
       {"active_lanes", sampled(true, pattern.lanes)},
       {"fetches_per_request", sampled(!is_local, pattern.fetches)},
       {"used_share", sampled(!is_local, pattern.used_share)},
       {"bank_ways", sampled(is_local && profile.device.banks, pattern.bank_ways())},
       {"same_address", sampled(true, pattern.same_address)},
       {"loads_per_value", access.loads_per_value > 0 ? Json(access.loads_per_value) : Json()}});
  return json;
}

Json branch_json(const Profile& profile, const profile::Branch& branch) {
  Json json = place_json(profile, branch.line);
  json.update({{"kind", branch.is_loop ? "loop" : "arm"},
               {"entries", whole(branch.entries)},
               {"executions", whole(branch.executions)},
               {"most_in_a_work_item", branch.most_in_an_item},
               {"active_share", branch.active_share}});
  return json;
}

Json compiler_json(const Profile& profile) {
  const profile::CompilerFacts& facts = profile.compiler;
  return {{"registers", or_null(facts.registers)},
          {"spill_bytes", or_null(facts.spill_bytes)},
          {"private_bytes", facts.registers ? Json(facts.stack_bytes) : Json()},
          {"local_bytes", facts.local_bytes},
          {"occupancy", profile.occupancy ? Json(profile.occupancy->share) : Json()},
          {"vectorized", name_of(facts.vectorized)}};
}

Json profile_json(const Profile& profile) {
  Json lines = Json::array(), accesses = Json::array(), branches = Json::array();
  for (size_t i = 0; i < profile.lines.size(); i++) lines.push_back(line_json(profile, i));
  for (const profile::Access& access : profile.accesses)
    accesses.push_back(access_json(profile, access));
  for (const profile::Branch& branch : profile.branches)
    branches.push_back(branch_json(profile, branch));
  return {{"name", profile.kernel},
          {"launch", profile.number},
          {"launches", profile.launches},
          {"device", profile.device.name},
          {"counted_on", profile.counted_on.empty() ? profile.device.name : profile.counted_on},
          {"lanes", profile.device.lanes},
          {"fetch_bytes", profile.device.fetch_bytes},
          {"not_profiled", profile.obstacle.empty() ? Json() : Json(profile.obstacle)},
          {"inputs", profile.recorded_inputs ? "recorded" : "made-up"},
          {"time_ns", profile.time ? Json(profile.time->count()) : Json()},
          {"device_share", or_null(profile.device_share)},
          {"groups", profile.groups},
          {"counted_groups", profile.counted_groups},
          {"bound", profile.bound},
          {"verdict", profile.verdict},
          {"lines", std::move(lines)},
          {"accesses", std::move(accesses)},
          {"branches", std::move(branches)},
          {"compiler", compiler_json(profile)},
          {"roofline", roofline_json(profile.roofline)},
          {"notes", profile.notes}};
}

}  // namespace

std::string profile_json_text(const model::Model& model, std::span<const Profile> profiles) {
  Json json = json_head(model.run), kernels = Json::array(), findings = Json::array();
  std::vector<const diagnose::Finding*> ranked;
  std::vector<diagnose::Suppressed> suppressed;
  for (const Profile& profile : profiles) {
    kernels.push_back(profile_json(profile));
    suppressed.insert(suppressed.end(), profile.suppressed.begin(), profile.suppressed.end());
    for (const diagnose::Finding& finding : profile.findings) ranked.push_back(&finding);
  }
  std::ranges::stable_sort(ranked, std::greater(), &diagnose::Finding::saving);
  for (const diagnose::Finding* finding : ranked) {
    findings.push_back(finding_json(model, *finding));
    findings.back()["remedy_kind"] = name_of(profile::find_rule(finding->rule)->remedy);
  }
  json["findings"] = std::move(findings);
  json.update(suppressed_json(model, suppressed));
  json["kernels"] = std::move(kernels);
  return to_text(json);
}

}  // namespace clwhy::report
