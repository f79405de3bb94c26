#include "report/summary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "profile/choice.hpp"
#include "report/accounting.hpp"
#include "report/coverage.hpp"
#include "report/findings.hpp"
#include "report/system.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::report {
namespace {

using diagnose::Diagnosis;
using model::Model;

struct SummaryLimits {
  size_t explained, listed, kernels;
};
constexpr SummaryLimits brief_limits{3, 7, 3}, check_limits{5, 20, 0}, full_limits{30, 200, 200};
// After this many lines, a brief summary's further findings get only their headlines.
constexpr size_t brief_lines = 22;

void write_head(Page& page, const Model& model, const Diagnosis& diagnosis) {
  page.heading(run_headline(model, diagnosis.statistics));
  write_missing(page, model.run);
  if (model.run.from < model.run.kept_from)
    page.paragraph(
        fmt::format(
            "The trace keeps the calls from {} on. These totals and findings are of the whole run.",
            text::moment(model.run.kept_from.time_since_epoch())),
        "", Style::dim);
  if (!model.devices.empty()) return;
  const std::vector<std::string> hints = model.run.all_facts("hint");
  if (!hints.empty()) page.blank();
  for (const std::string& hint : hints) page.paragraph(hint, "", Style::yellow);
}

std::string not_looked_at(const Model& model, const Diagnosis& diagnosis) {
  std::vector<std::string> parts;
  if (diagnosis.statistics.launches)
    parts.emplace_back("the inside of kernels (`clwhy check`, `clwhy profile`)");
  const auto is_in_doubt = [](const model::Function& it) { return !it.facts.doubt.empty(); };
  if (const auto first = std::ranges::find_if(model.functions, is_in_doubt);
      first != model.functions.end()) {
    const auto others = std::count_if(first + 1, model.functions.end(), is_in_doubt);
    parts.push_back(fmt::format("the arguments of `{}`{} ({})", first->name,
                                others ? " and " + text::count(others, "other kernel") : "",
                                first->facts.doubt));
  }
  if (diagnosis.statistics.launches && !diagnosis.statistics.timed_launches)
    parts.emplace_back("how long they ran (--timing)");
  const std::optional<diagnose::Windows>& windows = diagnosis.windows;
  if (windows && windows->has_lost_order)
    parts.emplace_back("races between commands that are far apart");
  if (model.contents.empty() && !model.transfer_rows.empty() && !(windows && windows->has_contents))
    parts.emplace_back("data sent twice (--hash-transfers)");
  if (!model.run.fact("delay").empty() ||
      std::ranges::any_of(model.processes, &model::Process::mid_run))
    parts.emplace_back("the time before the recording");
  return parts.empty() ? "" : "Not looked at: " + text::join_and(parts) + ".";
}

void write_findings(Page& page, const Model& model, const Diagnosis& diagnosis,
                    SummaryLimits limits, size_t max_lines) {
  size_t shown = 0, unlisted = 0, minor = 0;
  bool explaining = true;
  for (const diagnose::Finding& finding : diagnosis.findings) {
    const size_t number = &finding - diagnosis.findings.data() + 1;
    if (finding.minor || shown == limits.listed) {
      (finding.minor ? minor : unlisted)++;
      continue;
    }
    if (explaining && shown && (shown == limits.explained || page.lines() > max_lines)) {
      explaining = false;
      page.blank();
    }
    (explaining ? write_finding : write_finding_headline)(page, model, finding, number);
    shown++;
  }
  if (unlisted)
    page.paragraph(fmt::format("and {} more", text::count(unlisted)), "   ", Style::dim);
  const std::string none = write_suppressed(page, diagnosis.suppressed);
  if (shown || model.calls.empty()) return;
  page.blank();
  if (model.checks.asked) {
    const bool is_whole = Coverage(model).is_whole();
    return page.paragraph(none + (is_whole ? "." : " in what was checked, which is not all."), "",
                          is_whole ? Style::green : Style::yellow);
  }
  if (!model.run.complete())
    return page.paragraph(none + " that matter, in what the trace holds.", "", Style::yellow);
  page.paragraph(minor ? fmt::format("{} that matter; `report --json` lists {}.", none,
                                     text::count(minor, "minor one"))
                 : diagnosis.suppressed.empty()
                     ? "No findings: no stalled call, mistake or wasteful pattern."
                     : none + ".",
                 "", Style::green);
  if (const std::string rest = not_looked_at(model, diagnosis); !rest.empty())
    page.paragraph(rest, "", Style::dim);
}

// Set-up and the host's own code aside, since a test often spends long on those.
void write_pointer_to_profile(Page& page, const Model& model, const Diagnosis& diagnosis) {
  using diagnose::Part;
  constexpr std::chrono::milliseconds too_little(1);
  constexpr size_t most_named = 3;
  const diagnose::Parts& parts = diagnosis.accounting.parts;
  const model::Duration kernels = parts[Part::kernels];
  if (kernels < too_little || !diagnosis.statistics.timed_launches ||
      kernels < parts[Part::transfers] + parts[Part::allocation] + parts[Part::latency] +
                    parts[Part::unknown])
    return;
  std::vector<std::string> names;
  for (const std::string& name : profile::hot_kernels(diagnosis.statistics))
    if (names.size() < most_named) names.push_back("`" + name + "`");
  const bool has_contents = model.run.fact("capture") == "on";
  const bool is_of_windows = model.run.fact("os").starts_with("Windows");
  std::string program = "--";
  for (const std::string& word : model.run.all_facts("argument"))
    program += " " + text::shell_word(word);
  page.blank();
  page.paragraph(
      fmt::format("The run waits {} for kernels, above all {}. To see which lines, and why:",
                  text::duration(kernels), text::join_and(names)));
  // A phone's program cannot run here, but its launches can.
  const std::string adb = model.run.fact("fetched_with") == "adb" ? "--adb " : "";
  const bool needs_trace = is_of_windows || !adb.empty();
  if (needs_trace && !has_contents)
    page.line({{"  clwhy run " + adb + "--capture -o TRACE " + program, Style::green}});
  const std::string subject = has_contents  ? text::shell_word(model.run.path)
                              : needs_trace ? "TRACE"
                                            : program;
  page.line(
      {{"  clwhy profile " + subject, Style::green}, {is_of_windows ? "    (on Linux)" : ""}});
}

void write_system(Page& page, const Model& model) {
  page.blank();
  for (const auto& [label, value] : system_rows(model))
    page.line({{fmt::format("{:15}", label), Style::dim}, {value}});
}

std::string options_for(model::Time from, model::Time until) {
  return (from > model::Time() ? " --from " + text::moment(from.time_since_epoch()) : "") +
         (until < model::Time::max() ? " --to " + text::moment(until.time_since_epoch()) : "");
}

std::string part_options(const model::Run& run) { return options_for(run.from, run.until); }

// Of a long run, whose own page has few calls.
std::string options_around_first_finding(const Model& model, const Diagnosis& diagnosis) {
  using namespace std::chrono;
  if (!diagnosis.windows || diagnosis.findings.empty()) return "";
  const diagnose::Finding& first = diagnosis.findings[0];
  if (first.minor || !first.call || model.calls[first.call].begin < model.run.kept_from) return "";
  const model::Call& call = model.calls[first.call];
  return options_for(floor<milliseconds>(call.begin) - 100ms, ceil<milliseconds>(call.end) + 100ms);
}

void write_foot(Page& page, const Model& model, const Diagnosis& diagnosis, bool brief) {
  if (model.calls.empty()) return;
  const diagnose::Statistics& statistics = diagnosis.statistics;
  const double share = static_cast<double>(statistics.overhead.count()) /
                       std::max(1.0, static_cast<double>(model.run.wall().count()));
  page.blank();
  page.paragraph(fmt::format("Recorded {}, at an estimated overhead of {} ({} of the run).",
                             text::count(statistics.call_count(), "call"),
                             text::duration(statistics.overhead), text::percent(share)),
                 "", Style::dim);
  const std::string trace = text::shell_word(model.run.path) + part_options(model.run);
  std::string_view lead = "Next: ";
  const auto suggest = [&](const std::string& command) {
    page.line({{std::string(std::exchange(lead, "      ")), Style::dim}, {command}});
  };
  if (brief) suggest("clwhy report " + trace);
  if (const std::string part = options_around_first_finding(model, diagnosis); !part.empty())
    suggest(
        fmt::format("clwhy report {}{} --html part.html", text::shell_word(model.run.path), part));
  if (!diagnosis.findings.empty() && !diagnosis.findings[0].minor)
    suggest(fmt::format("clwhy explain {} {}", trace, diagnosis.findings[0].rule));
  else if (!statistics.kernels.empty())
    suggest(
        fmt::format("clwhy explain {} {}", trace, text::shell_word(statistics.kernels[0].name)));
}

// Its times are those of the checks, so they are left out.
void write_check_summary(Page& page, const Model& model, const Diagnosis& diagnosis, bool brief) {
  page.heading(run_headline(model, diagnosis.statistics));
  write_missing(page, model.run);
  for (const std::string& hint : model.run.all_facts("hint"))
    page.paragraph(hint, "", Style::yellow);
  write_findings(page, model, diagnosis, brief ? check_limits : full_limits, SIZE_MAX);
  if (!brief) write_system(page, model);
  if (!diagnosis.findings.empty() && !diagnosis.findings[0].minor) {
    page.blank();
    page.line({{"Next: ", Style::dim},
               {fmt::format("clwhy explain {} {}",
                            text::shell_word(model.run.path) + part_options(model.run),
                            diagnosis.findings[0].rule)}});
  }
  write_coverage(page, Coverage(model));
}

}  // namespace

void write_kernels(Page& page, const diagnose::Statistics& statistics, size_t limit) {
  if (statistics.kernels.empty()) return;
  std::vector<std::vector<std::string>> rows = {
      {"Kernel", "Launches", "Timed", "Device time", "Min", "Median", "p99", "Max"}};
  bool estimates = false;
  for (const diagnose::KernelStatistics& kernel :
       std::span(statistics.kernels).first(std::min(limit, statistics.kernels.size()))) {
    auto& row = rows.emplace_back(
        std::vector{kernel.name, text::count(kernel.launches), text::count(kernel.timed_launches)});
    estimates |= kernel.sampled();
    const diagnose::Spread& device = kernel.device;
    for (const model::Duration time :
         {kernel.estimated_total, device.min, device.median, device.p99, device.max})
      row.push_back(kernel.timed_launches ? (kernel.sampled() ? "~" : "") + text::duration(time)
                                          : "-");
  }
  if (statistics.kernels.size() > limit)
    rows.push_back({fmt::format("and {} more", text::count(statistics.kernels.size() - limit))});
  page.blank();
  page.table("lrrrrrrr", rows, "");
  if (estimates)
    page.paragraph("~ is an estimate from the timed launches; --timing=all times every one.", "",
                   Style::dim);
}

void write_calls(Page& page, const diagnose::Statistics& statistics) {
  if (statistics.calls.empty()) return;
  std::vector<std::vector<std::string>> rows = {
      {"Call", "Count", "Failed", "Total", "Mean", "Max"}};
  for (const diagnose::CallStatistics& call : statistics.calls)
    rows.push_back({std::string(trace::name_of(call.api)), text::count(call.count),
                    call.failed ? text::count(call.failed) : "", text::duration(call.total),
                    text::duration(call.total / call.count), text::duration(call.max)});
  page.blank();
  page.table("lrrrrr", rows, "");
}

void write_missing(Page& page, const model::Run& run) {
  if (run.complete()) return;
  const std::string dropped =
      run.dropped_records ? fmt::format(" Records dropped: {}.", text::count(run.dropped_records))
                          : "";
  page.paragraph(
      fmt::format("The trace is incomplete: {}.{}", text::join(run.missing, "; "), dropped), "",
      Style::yellow);
}

void write_brief_summary(Page& page, const Model& model, const Diagnosis& diagnosis) {
  if (model.checks.asked) return write_check_summary(page, model, diagnosis, true);
  write_head(page, model, diagnosis);
  write_brief_accounting(page, model, diagnosis.accounting);
  write_findings(page, model, diagnosis, brief_limits, brief_lines);
  write_kernels(page, diagnosis.statistics, brief_limits.kernels);
  write_pointer_to_profile(page, model, diagnosis);
  write_foot(page, model, diagnosis, true);
}

void write_part_summary(Page& page, const Model& model, const Diagnosis& diagnosis) {
  page.heading(run_headline(model, diagnosis.statistics));
  write_missing(page, model.run);
  if (diagnosis.statistics.calls.empty()) return;
  if (!model.checks.asked) write_brief_accounting(page, model, diagnosis.accounting);
  write_findings(page, model, diagnosis, full_limits, SIZE_MAX);
  if (model.checks.asked) return write_coverage(page, Coverage(model));
  write_kernels(page, diagnosis.statistics, full_limits.kernels);
}

void write_full_summary(Page& page, const Model& model, const Diagnosis& diagnosis) {
  if (model.checks.asked) return write_check_summary(page, model, diagnosis, false);
  write_head(page, model, diagnosis);
  write_accounting(page, model, diagnosis.accounting);
  write_findings(page, model, diagnosis, full_limits, SIZE_MAX);
  write_kernels(page, diagnosis.statistics, full_limits.kernels);
  write_pointer_to_profile(page, model, diagnosis);
  write_calls(page, diagnosis.statistics);
  write_system(page, model);
  write_foot(page, model, diagnosis, false);
}

}  // namespace clwhy::report
