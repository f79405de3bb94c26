#include "consume.hpp"

#include <algorithm>
#include <filesystem>

#include "diagnose/rules/wrong/hang.hpp"
#include "experiment/launch/subject.hpp"
#include "experiment/script/from_model.hpp"
#include "memory_file.hpp"
#include "report/diff.hpp"
#include "report/explain_kernel.hpp"
#include "report/export/csv.hpp"
#include "report/export/perfetto.hpp"
#include "report/export/sqlite_file.hpp"
#include "report/findings.hpp"
#include "report/html/html.hpp"
#include "report/ranks.hpp"
#include "report/summary.hpp"
#include "repro/readme.hpp"
#include "symbols/symbolize.hpp"
#include "text/units.hpp"
#include "trace/file.hpp"

namespace clwhy::fuzz {
namespace {

void require(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(std::string("broken promise: ") + promise);
}

template <class Step>
void unless_refused(Step step) {
  try {
    step();
  } catch (const text::BadInput& refusal) {
    require(*refusal.what(), "a refusal names its cause");
  }
}

struct Analysis {
  const model::Model& model;
  const diagnose::Diagnosis& diagnosis;
  report::Page& page;
  uint32_t choice;  // follows from the trace, so that a failure repeats
};

void summarize(const Analysis& run) {
  report::write_brief_summary(run.page, run.model, run.diagnosis);
  report::write_full_summary(run.page, run.model, run.diagnosis);
  report::report_json_text(run.model, run.diagnosis);
  for (const diagnose::Finding& finding : diagnose::explain_blocked_calls(run.model, {}))
    report::write_finding(run.page, run.model, finding, 1);
}

void explain(const Analysis& run) {
  for (const diagnose::Finding& finding : run.diagnosis.findings) {
    const diagnose::Rule& rule = *diagnose::find_rule(finding.rule);
    report::write_rule(run.page, run.model, run.diagnosis, rule);
    report::rule_json_text(run.model, run.diagnosis, rule);
  }
  for (const auto& profile : diagnose::profile_kernels(run.model, run.diagnosis)) {
    const auto measured = match_measured(profile, std::chrono::milliseconds(18));
    report::write_kernel(run.page, run.model, run.diagnosis, profile, measured);
    report::kernel_json_text(run.model, run.diagnosis, profile, measured);
    unless_refused([&] { experiment::find_subject(run.model, profile.name, std::nullopt); });
  }
}

void compare(const Analysis& run) {
  const report::DiffSide side = report::diff_side(run.model, diagnose::diagnose(run.model));
  const report::Diff diff = report::make_diff(
      run.choice % 2 ? side : report::diff_side({}, diagnose::diagnose({})), side, 0.1);
  report::write_diff(run.page, diff);
  report::diff_json_text(diff);
}

void merge_ranks(const Analysis& run) {
  const report::AnalyseTrace load = [&](const std::string& path) {
    model::Loader loader(path, {});
    diagnose::SurveyOptions options{.threads = 1, .has_overview = true};
    if (run.choice % 2) options.pace = {64, 16, false};
    return report::analyse_for(report::Source::left_out, loader, options);
  };
  const auto job = report::read_job({run.model.run.path, run.model.run.path}, load,
                                    report::Source::left_out, [](size_t) {});
  report::write_job(run.page, job);
  report::job_json_text(job, load);
}

void write_page(const Analysis& run) {
  report::OutputFile nowhere("/dev/null");
  report::HtmlOptions options;
  if (run.choice % 2) options.span_limit = 1000;
  report::write_html(run.model, run.diagnosis, options, nowhere);
}

void export_tables(const Analysis& run) {
  report::OutputFile nowhere("/dev/null");
  report::write_perfetto(run.model, run.diagnosis, nowhere);
  report::TableSource source(run.model);
  const std::vector<report::DataTable> tables = report::data_tables(source);
  for (const report::DataTable& table : tables) report::write_csv(table, nowhere);
  if (run.choice % 8) return;
  report::OutputFile never_committed(std::filesystem::temp_directory_path() / "clwhy-fuzz.db");
  report::write_sqlite(tables, never_committed);
}

void reproduce_goal(const Analysis& run, repro::Goal goal) {
  const repro::ReduceOptions options{
      .no_data = (run.choice & 1) != 0, .no_source = (run.choice & 2) != 0, .check = false};
  const repro::Reduction reduction = repro::reduce(run.model, goal, options);
  const repro::Labels labels =
      repro::make_labels(run.model, reduction.script, goal, options.no_source);
  repro::write_readme({run.model, goal, options, reduction,
                       repro::write_c_program(reduction.script, labels, goal, "device")});
}

void reproduce(const Analysis& run) {
  const auto& findings = run.diagnosis.findings;
  const auto& kernels = run.diagnosis.statistics.kernels;
  const size_t which = run.choice / 4;
  unless_refused([&] { reproduce_goal(run, repro::goal_of_run(run.model, findings)); });
  unless_refused([&] {
    if (findings.empty()) return;
    reproduce_goal(run, repro::goal_of_finding(run.model, findings[which % findings.size()]));
  });
  unless_refused([&] {
    if (kernels.empty()) return;
    reproduce_goal(run, repro::goal_of_kernel(run.model, kernels[which % kernels.size()].name));
  });
}

void find_symbols(const Analysis& run) {
  if (run.choice % 16 == 0) symbols::symbolize(run.model.run.path);
}

// Each trace gets the summary and one of these, which makes for several times as many tries.
struct Use {
  void (*run)(const Analysis&);
  bool keeps_details;
};
constexpr Use uses[] = {{explain, false},      {compare, false},       {merge_ranks, false},
                        {write_page, true},    {export_tables, false}, {reproduce, true},
                        {find_symbols, false}, {reproduce, true}};

void check_accounting(const diagnose::Accounting& accounting) {
  model::Duration sum{};
  for (const diagnose::Part part : diagnose::all_parts) {
    require(accounting.parts[part].count() >= 0, "no part of the run is negative");
    sum += accounting.parts[part];
  }
  require(sum == accounting.wall, "the parts add up to the run's time");
}

bool is_control(unsigned char byte) { return (byte < ' ' && byte != '\n') || byte == 0x7F; }

}  // namespace

void consume(std::string_view trace) {
  const MemoryFile file(trace), terminal;
  const uint32_t checksum = trace::crc32_of(trace.data(), trace.size());
  const Use& use = uses[checksum % std::size(uses)];
  model::Model model;
  try {
    model = model::load(
        file.path(), use.keeps_details ? experiment::script_load_options() : model::LoadOptions());
  } catch (const trace::Unreadable&) {
    return;
  }
  const diagnose::Diagnosis diagnosis = diagnose::diagnose(model);
  check_accounting(diagnosis.accounting);
  report::Page page(terminal.stream());
  const Analysis run{model, diagnosis, page, checksum >> 8};
  summarize(run);
  use.run(run);
  page.print();
  const std::string shown = terminal.contents();
  require(std::none_of(shown.begin(), shown.end(), is_control), "no text steers the terminal");
}

}  // namespace clwhy::fuzz
