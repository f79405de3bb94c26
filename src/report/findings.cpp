#include "report/findings.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "diagnose/suppressions.hpp"
#include "model/describe.hpp"
#include "profile/profile.hpp"
#include "report/json.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::report {
namespace {

using diagnose::Finding;
using model::Model;

constexpr std::string_view finding_indent = "   ";
constexpr size_t max_listed_occurrences = 200;

Style style_of(diagnose::Severity severity) {
  constexpr Style styles[] = {Style::cyan, Style::yellow, Style::red};
  return styles[static_cast<size_t>(severity)];
}

// "warning, likely · first-use-migration · 6 times, 299 ms in all"
std::string tag_line(const Finding& finding, const std::vector<std::string>& more) {
  std::vector<std::string> tags = {
      fmt::format("{}, {}", name_of(finding.severity), name_of(finding.confidence)),
      std::string(finding.rule)};
  if (finding.count > 1)
    tags.push_back(text::count(finding.count, "time") +
                   (finding.cost.count() ? ", " + text::duration(finding.cost) + " in all" : ""));
  tags.insert(tags.end(), more.begin(), more.end());
  return text::join(tags, " · ");
}

// "app.cpp:88", the line that called the function in which a site's own line lies.
std::string caller_of(const model::Site& site) {
  const auto own = std::find_if(site.frames.begin(), site.frames.end(), [&](const auto& frame) {
    return frame.line == site.shown.line && frame.file == site.shown.file;
  });
  if (site.frames.end() - own < 2 || !own[1].line) return "";
  return fmt::format("{}:{}", text::base_name(own[1].file), own[1].line);
}

// A line in a helper that many places call says little by itself.
std::string telling_caller(const Model& model, const model::Site& site) {
  const std::string caller = caller_of(site);
  const bool has_others = std::any_of(model.sites.begin(), model.sites.end(), [&](const auto& it) {
    return it.place == site.place && caller_of(it) != caller;
  });
  return has_others ? caller : "";
}

// What helps to find the call, where its source line is missing or not enough.
std::vector<std::string> locating_tags(const Model& model, const Finding& finding) {
  std::vector<std::string> tags;
  if (!finding.call) return tags;
  if (const model::CommandId launch = model.calls[finding.call].command();
      finding.kernel_site && launch && model.function_of(launch))
    return {fmt::format("in launch {} ({})", text::count(launch_number(model, launch)),
                        describe_site(model, finding.call))};
  if (const model::Site& site = model.sites[model.calls[finding.call].site]; site.shown.line) {
    if (const std::string caller = telling_caller(model, site); !caller.empty())
      tags.push_back("called from " + caller);
  } else {
    const model::Call& call = model.calls[finding.call];
    if (const model::Function* function =
            call.command() ? model.function_of(call.command()) : nullptr)
      tags.push_back(fmt::format(
          "launch {} of `{}`", text::count(launch_number(model, call.command())), function->name));
    tags.push_back(describe_thread(model, call.thread));
  }
  return tags;
}

std::string site_text(const Model& model, const Finding& finding) {
  if (finding.kernel_site) return describe_site(*finding.kernel_site);
  return finding.call ? describe_site(model, finding.call) : "";
}

struct EvidenceText {
  std::string operator()(bool value) const { return value ? "yes" : "no"; }
  std::string operator()(int64_t value) const {
    return value < 0 ? std::to_string(value) : text::count(value);
  }
  std::string operator()(double value) const { return fmt::format("{:.3g}", value); }
  std::string operator()(const std::string& value) const { return value; }
  std::string operator()(model::Duration value) const { return text::duration(value); }
  std::string operator()(const std::vector<std::string>& values) const {
    return text::join(values, "; ");
  }
};

void write_evidence(Page& page, const Finding& finding) {
  if (!finding.evidence.empty()) page.paragraph("Evidence:", finding_indent);
  for (const auto& [key, value] : finding.evidence) {
    std::string label = key.ends_with("_ns") ? key.substr(0, key.size() - 3) : key;
    std::replace(label.begin(), label.end(), '_', ' ');
    page.paragraph(label + ": " + std::visit(EvidenceText(), value), "     ");
  }
}

void write_stack(Page& page, const Model& model, const Finding& finding) {
  if (!finding.call) return;
  const std::vector<model::Frame>& frames = model.sites[model.calls[finding.call].site].frames;
  if (!frames.empty()) page.paragraph("Called from:", finding_indent);
  for (const model::Frame& frame : frames) {
    const std::string place =
        frame.line ? fmt::format("{}:{}", frame.file, frame.line) : frame.module;
    page.line(
        {{"     " + place},
         {frame.function.empty() ? ""
                                 : "  " + frame.function.substr(0, frame.function.find('(', 1)),
          Style::dim}});
    if (frame.function == "main") break;
  }
}

void write_occurrences(Page& page, const Model& model, const Finding& finding) {
  std::vector<std::vector<std::string>> rows = {{"At", "Cost", "Thread", "What", "With"}};
  for (const diagnose::Occurrence& occurrence : finding.occurrences) {
    if (rows.size() > max_listed_occurrences) break;
    if (!occurrence.call) continue;
    const model::Call& call = model.calls[occurrence.call];
    rows.push_back({text::duration(call.begin.time_since_epoch()),
                    occurrence.cost.count() ? text::duration(occurrence.cost) : "",
                    std::to_string(model.threads[call.thread].number),
                    describe_call(model, occurrence.call),
                    occurrence.other ? describe_command(model, occurrence.other) : ""});
  }
  if (rows.size() == 1) return;
  page.blank();
  page.table("rrrll", rows, finding_indent);
  if (finding.occurrences.size() > max_listed_occurrences)
    page.paragraph(fmt::format("These are the first {}; --json lists {}.", max_listed_occurrences,
                               text::count(finding.occurrences.size())),
                   finding_indent, Style::dim);
}

Json occurrence_json(const Model& model, const diagnose::Occurrence& occurrence) {
  const model::Call* call = occurrence.call ? &model.calls[occurrence.call] : nullptr;
  return {{"call", call ? call->name() : ""},
          {"at_ns", call ? Json(call->begin.time_since_epoch().count()) : Json()},
          {"thread", call ? Json(model.threads[call->thread].number) : Json()},
          {"cost_ns", occurrence.cost.count()},
          {"with", occurrence.other ? Json(describe_command(model, occurrence.other)) : Json()}};
}

struct RuleGroup {
  std::string_view title;
  std::span<const diagnose::Rule* const> rules;
};

std::vector<RuleGroup> rule_groups() {
  std::vector<RuleGroup> groups;
  for (const diagnose::Family* family : diagnose::families())
    groups.push_back({family->title, family->rules});
  groups.push_back({"A kernel is slow (`clwhy profile`)", profile::rules()});
  return groups;
}

Json rule_json(const diagnose::Rule& rule) {
  std::string_view title;
  for (const RuleGroup& group : rule_groups())
    if (std::ranges::count(group.rules, &rule)) title = group.title;
  return {{"rule", rule.id},
          {"group", title},
          {"symptom", rule.symptom},
          {"background", rule.background},
          {"text", full_text(rule)}};
}

std::vector<diagnose::Suppressed> suppressed_of(const diagnose::Diagnosis& diagnosis,
                                                const diagnose::Rule& rule) {
  std::vector<diagnose::Suppressed> own;
  for (const diagnose::Suppressed& each : diagnosis.suppressed)
    if (each.finding.rule == rule.id) own.push_back(each);
  return own;
}

void write_headline(Page& page, const Finding& finding, const std::string& site, size_t number,
                    std::string_view headline) {
  std::vector<std::string> lines = text::split(text::wrap(headline, page.columns() - 3), '\n');
  // The site goes at the right edge, of a line of its own if need be.
  if (lines.empty() || 3 + text::width(lines.back()) + 2 + text::width(site) > page.columns())
    lines.emplace_back();
  for (const std::string& line : lines) {
    std::vector<Span> spans = {
        {&line == lines.data() ? fmt::format("{:<2} ", number) : "   ", style_of(finding.severity)},
        {line, Style::bold}};
    const size_t used = 3 + text::width(line) + text::width(site);
    if (&line == &lines.back() && !site.empty())
      spans.push_back(
          {std::string(page.columns() - std::min(used, page.columns()), ' ') + site, Style::cyan});
    if (!line.empty() || !site.empty()) page.line(spans);
  }
}

}  // namespace

void write_finding_headline(Page& page, const Model& model, const Finding& finding, size_t number) {
  write_headline(page, finding, site_text(model, finding), number,
                 fmt::format("{}: {}", finding.rule, finding.headline));
}

void write_finding(Page& page, const Model& model, const Finding& finding, size_t number) {
  write_finding_at(page, finding, site_text(model, finding), locating_tags(model, finding), number);
}

void write_finding_at(Page& page, const Finding& finding, const std::string& site,
                      const std::vector<std::string>& tags, size_t number) {
  page.blank();
  write_headline(page, finding, site, number, finding.headline);
  page.paragraph(tag_line(finding, tags), finding_indent, Style::dim);
  if (finding.kernel_site && !finding.kernel_site->text.empty())
    page.paragraph(quote_line(*finding.kernel_site), finding_indent);
  page.paragraph(finding.explanation, finding_indent);
  if (!finding.remedy.empty())
    page.paragraph("Fix: " + finding.remedy, finding_indent, Style::green);
  if (!finding.gain.empty()) page.paragraph("Gain: " + finding.gain, finding_indent);
}

std::string write_suppressed(Page& page, const std::vector<diagnose::Suppressed>& suppressed) {
  if (suppressed.empty()) return "No findings";
  page.blank();
  page.paragraph(diagnose::describe_suppressed(suppressed), "", Style::dim);
  return "No other findings";
}

void write_rule_list(Page& page) {
  size_t width = 0;
  for (const diagnose::Rule* rule : profile::all_rules()) width = std::max(width, rule->id.size());
  const std::string indent(width + 4, ' ');
  for (const RuleGroup& group : rule_groups()) {
    page.heading(group.title);
    for (const diagnose::Rule* rule : group.rules) {
      std::string name = fmt::format("  {:{}}  ", rule->id, width);
      for (const std::string& line :
           text::split(text::wrap(rule->symptom, page.columns() - indent.size()), '\n'))
        page.line({{std::exchange(name, indent), Style::cyan}, {line}});
    }
  }
}

std::string rule_list_json_text() {
  Json rules = Json::array();
  for (const RuleGroup& group : rule_groups())
    for (const diagnose::Rule* rule : group.rules) rules.push_back(rule_json(*rule));
  return to_text({{"schema", json_schema}, {"rules", std::move(rules)}});
}

void write_rule(Page& page, const diagnose::Rule& rule) {
  page.heading(fmt::format("{}: {}", rule.id, rule.symptom));
  page.blank();
  page.paragraph(full_text(rule));
}

std::string rule_json_text(const diagnose::Rule& rule) {
  Json json = {{"schema", json_schema}};
  json.update(rule_json(rule));
  return to_text(json);
}

void write_rule(Page& page, const Model& model, const diagnose::Diagnosis& diagnosis,
                const diagnose::Rule& rule) {
  write_rule(page, rule);
  bool found = false;
  for (const Finding& finding : diagnosis.findings) {
    if (finding.rule != rule.id) continue;
    found = true;
    write_finding(page, model, finding, &finding - diagnosis.findings.data() + 1);
    write_evidence(page, finding);
    write_stack(page, model, finding);
    write_occurrences(page, model, finding);
  }
  const std::vector<diagnose::Suppressed> suppressed = suppressed_of(diagnosis, rule);
  write_suppressed(page, suppressed);
  if (found || !suppressed.empty()) return;
  page.blank();
  page.paragraph(diagnose::find_rule(rule.id)
                     ? "It does not occur in this trace."
                     : "`clwhy profile` looks for this; a trace alone does not show it.");
}

std::string rule_json_text(const Model& model, const diagnose::Diagnosis& diagnosis,
                           const diagnose::Rule& rule) {
  Json json = json_head(model.run);
  json.update(rule_json(rule));
  json["findings"] = Json::array();
  for (const Finding& finding : diagnosis.findings) {
    if (finding.rule != rule.id) continue;
    Json entry = finding_json(model, finding);
    Json& occurrences = entry["occurrences"] = Json::array();
    for (const diagnose::Occurrence& occurrence : finding.occurrences)
      occurrences.push_back(occurrence_json(model, occurrence));
    json["findings"].push_back(std::move(entry));
  }
  json.update(suppressed_json(model, suppressed_of(diagnosis, rule)));
  return to_text(json);
}

}  // namespace clwhy::report
