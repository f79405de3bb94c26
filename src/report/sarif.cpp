#include "report/sarif.hpp"

#include <fmt/core.h>

#include <cctype>
#include <nlohmann/json.hpp>

#include "profile/profile.hpp"
#include "report/checkout.hpp"
#include "report/json.hpp"
#include "text/paths.hpp"
#include "text/units.hpp"
#include "text/words.hpp"
#include "trace/file.hpp"

namespace clwhy::report {
namespace {

constexpr char sarif_schema[] =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
constexpr char sarif_root_id[] = "%SRCROOT%";
// GitHub's limits.
constexpr size_t most_sarif_results = 25'000, longest_description = 1000;

std::string uri_of(const std::string& path) {
  const bool is_whole = path.starts_with('/');
  std::string uri = is_whole ? "file://" : "";
  for (const unsigned char c : path)
    if (std::isalnum(c) || std::string_view(is_whole ? "/-._~:" : "/-._~").find(c) != path.npos)
      uri += static_cast<char>(c);
    else
      uri += fmt::format("%{:02X}", c);
  return uri;
}

// Braces would be placeholders, and `[words](target)` a link.
Json sarif_message(std::string_view words) {
  const bool could_link = words.find("](") != words.npos;
  std::string text;
  for (const char c : words) {
    if (c == '{' || c == '}') text += c;
    if (could_link && (c == '[' || c == ']')) text += '\\';
    text += c;
  }
  return {{"text", text}};
}

Json sarif_rule(const std::string& id, const Json& level) {
  const diagnose::Rule& rule = *profile::find_rule(id);
  const std::string text = diagnose::full_text(rule);
  return {{"id", id},
          {"name", id},
          {"shortDescription", {{"text", rule.symptom}}},
          {"fullDescription", {{"text", summary_of(rule).substr(0, longest_description)}}},
          {"help", {{"text", text}, {"markdown", text}}},
          {"defaultConfiguration", {{"level", level}}},
          {"properties",
           {{"tags", Json::array({"opencl"})},
            {"problem.severity", level == "note" ? Json("recommendation") : level}}}};
}

bool has_words(const Json& text) { return !text.get<std::string>().empty(); }

struct SarifPlace {
  std::string path;  // from the root, if it is in the checkout
  size_t line = 0, column = 0;
  bool is_in_checkout = false;
};

class SarifWriter {
 public:
  SarifWriter(const Json& report, const std::string& root)
      : report_(report), checkout_(root, first_fact("directory")) {}

  void add(const Json& finding) {
    const std::string rule = finding["rule"];
    if (rule_indexes_.try_emplace(rule, rules.size()).second)
      rules.push_back(sarif_rule(rule, finding["severity"]));
    const std::optional<SarifPlace> call = place_of_call(finding);
    const std::optional<SarifPlace> kernel = place_in_kernel(finding);
    // A reviewer sees only what lies in the repository.
    const bool is_at_kernel = kernel && (kernel->is_in_checkout || !call || !call->is_in_checkout);
    const SarifPlace place = is_at_kernel ? *kernel : call ? *call : place_of_program(finding);
    Json result = {{"ruleId", rule},
                   {"ruleIndex", rule_indexes_[rule]},
                   {"level", finding["severity"]},
                   {"message", sarif_message(words_of(finding, is_at_kernel, place.line))},
                   {"locations", Json::array({location_of(place)})},
                   {"partialFingerprints", fingerprints_of(finding, place)},
                   {"occurrenceCount", std::max<uint64_t>(finding["count"].get<uint64_t>(), 1)},
                   {"properties", Json::object()}};
    for (const char* key : {"confidence", "kernels", "cost_ns", "saving_ns", "ranks"})
      if (finding.contains(key)) result["properties"][key] = finding[key];
    if (const std::optional<SarifPlace>& other = is_at_kernel ? call : kernel) {
      Json related = location_of(*other);
      related["id"] = 1;
      related["message"] = sarif_message(is_at_kernel ? "The call" : "The kernel's line");
      result["relatedLocations"] = Json::array({related});
    }
    results.push_back(std::move(result));
  }

  Json rules = Json::array(), results = Json::array();

 private:
  std::string first_fact(const char* key) const {
    const Json& facts = report_["system"]["facts"];
    return facts.contains(key) ? facts[key][0].get<std::string>() : "";
  }

  std::optional<SarifPlace> place_at(const Json& site) const {
    const std::string file = site["file"];
    if (file.empty() || file.starts_with('<') || site["line"] == 0) return std::nullopt;
    const std::optional<std::string> found = checkout_.find(file);
    return SarifPlace{found.value_or(checkout_.whole_path(file)), site["line"], 0,
                      found.has_value()};
  }

  std::optional<SarifPlace> place_of_call(const Json& finding) const {
    std::optional<SarifPlace> shown = place_at(finding["site"]);
    if (shown && shown->is_in_checkout) return shown;
    for (const Json& frame : finding["stack"])
      if (auto caller = place_at(frame); caller && caller->is_in_checkout) return caller;
    return shown;
  }

  std::optional<SarifPlace> place_in_kernel(const Json& finding) {
    const Json& site = finding["kernel_site"];
    if (site.is_null()) return std::nullopt;
    if (std::optional<SarifPlace> place = place_at(site)) {
      place->column = site["column"];
      return place;
    }
    // Its source is a string, most often in one of the files that launch it.
    Json frames = finding["stack"];
    frames.insert(frames.begin(), finding["site"]);
    const std::string kernel = finding["kernels"].empty() ? Json("") : finding["kernels"][0];
    for (const Json& frame : frames)
      if (const std::optional<std::string> file = checkout_.find(frame["file"]))
        if (const size_t line = checkout_.find_kernel_line(*file, kernel, site["text"]))
          return SarifPlace{*file, line, 0, true};
    return std::nullopt;
  }

  // Code scanning refuses a log in which any result lacks a file.
  SarifPlace place_of_program(const Json& finding) const {
    std::string program = finding["site"]["module"];
    if (program.empty()) program = first_fact("argument");
    const std::string name(text::base_name(program));
    return {checkout_.find(program).value_or(name.empty() ? "program" : name), 0, 0, true};
  }

  static Json location_of(const SarifPlace& place) {
    Json file = {{"uri", uri_of(place.path)}};
    if (!place.path.starts_with('/')) file["uriBaseId"] = sarif_root_id;
    Json region = {{"startLine", std::max<size_t>(place.line, 1)}};
    if (place.column) region["startColumn"] = place.column;
    return {{"physicalLocation", {{"artifactLocation", file}, {"region", region}}}};
  }

  static std::string words_of(const Json& finding, bool is_at_kernel, bool has_line) {
    std::string words = finding["message"];
    if (const Json& site = finding["kernel_site"];
        !is_at_kernel && !site.is_null() && has_words(site["text"]))
      words += fmt::format("\nLine {} of the kernel: {}", site["line"].get<size_t>(),
                           text::trim(site["text"].get<std::string>()));
    for (const auto& [key, label] : {std::pair{"remedy", "\nFix: "}, {"gain", "\nGain: "}})
      if (has_words(finding[key])) words += label + finding[key].get<std::string>();
    if (!has_line && has_words(finding["call"]))
      words += "\nThe call has no source line; a program built with -g has them.";
    return words;
  }

  // Of what stays the same from run to run, and when lines are added above.
  Json fingerprints_of(const Json& finding, const SarifPlace& place) {
    const bool is_readable = place.is_in_checkout && place.line;
    const std::string line = is_readable ? checkout_.line_text(place.path, place.line) : "";
    const bool is_in_kernel = !finding["kernel_site"].is_null();
    const std::string identity = to_line(Json::array(
        {finding["rule"], place.is_in_checkout ? place.path : text::base_name(place.path),
         text::trim(line), is_in_kernel ? finding["kernels"] : finding["site"]["function"],
         is_in_kernel ? Json() : finding["call"]}));
    const uint32_t hash = trace::crc32_of(identity.data(), identity.size());
    const std::string own = fmt::format("{:08x}:{}", hash, ++identities_[hash]);
    const std::string github = is_readable ? checkout_.line_hash(place.path, place.line) : "";
    return {{"clwhyFinding/v1", own}, {"primaryLocationLineHash", github.empty() ? own : github}};
  }

  const Json& report_;
  Checkout checkout_;
  std::map<std::string, size_t> rule_indexes_;
  std::map<uint32_t, size_t> identities_;
};

// What the results leave out, so that an empty list is no all-clear for it.
Json sarif_notifications(const Json& report, size_t unlisted) {
  Json all = Json::array();
  const auto add = [&](const char* level, const std::string& words) {
    all.push_back({{"level", level}, {"message", sarif_message(words)}});
  };
  for (const Json& reason : report["missing"])
    add("warning", "The trace is incomplete: " + reason.get<std::string>());
  if (report["check"].is_null())
    add("note", "Not looked at: the inside of kernels, which `clwhy check` covers");
  else
    for (const Json& gap : report["check"]["not_checked"])
      add("warning", "Not checked: " + gap.get<std::string>());
  if (const uint64_t count = report["suppressed"])
    add("note", "Suppressed: " + text::count(count, "finding"));
  if (unlisted) add("warning", "Left out for lack of room: " + text::count(unlisted, "finding"));
  return all;
}

}  // namespace

std::string sarif_text(const std::string& report_text, const std::string& root,
                       const std::string& tool_version) {
  const Json report = Json::parse(report_text);
  SarifWriter writer(report, root);
  size_t unlisted = 0;
  // Code scanning would show suppressed results like any others, so those are only counted.
  for (const Json& finding : report["findings"]) {
    if (finding["minor"] == true && finding["severity"] == "note") continue;
    if (writer.results.size() < most_sarif_results)
      writer.add(finding);
    else
      unlisted++;
  }
  const Json driver = {{"name", "clwhy"},
                       {"version", tool_version},
                       {"semanticVersion", tool_version},
                       {"rules", writer.rules}};
  const Json invocation = {{"executionSuccessful", true},
                           {"toolExecutionNotifications", sarif_notifications(report, unlisted)}};
  const Json run = {
      {"tool", {{"driver", driver}}},
      {"invocations", Json::array({invocation})},
      {"originalUriBaseIds",
       {{sarif_root_id, {{"uri", uri_of(root.ends_with('/') ? root : root + "/")}}}}},
      {"columnKind", "utf16CodeUnits"},
      {"results", writer.results},
      {"properties", {{"complete", report["complete"]}, {"suppressed", report["suppressed"]}}}};
  return to_text({{"$schema", sarif_schema}, {"version", "2.1.0"}, {"runs", Json::array({run})}});
}

}  // namespace clwhy::report
