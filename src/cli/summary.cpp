#include "cli/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "cli/status_line.hpp"
#include "cli/suppressions.hpp"
#include "cli/whole_trace.hpp"
#include "report/ranks_summary.hpp"
#include "report/summary.hpp"
#include "text/units.hpp"

namespace clwhy::cli {

namespace {

class ReadingProgress {
 public:
  explicit ReadingProgress(model::Loader& loader) : loader_(loader) {
    using namespace std::chrono_literals;
    loader.options.progress = [this, quiet_until = std::chrono::steady_clock::now() +
                                                   400ms](double fraction) {
      if (std::chrono::steady_clock::now() > quiet_until)
        status_.show(fmt::format("reading the trace: {:.0f}%", fraction * 100));
    };
    if (loader.options.until <= loader.kept_from())
      throw text::BadInput(fmt::format("--to is too early: the trace keeps the calls from {} on",
                                       text::moment(loader.kept_from().time_since_epoch())));
  }
  ReadingProgress(const ReadingProgress&) = delete;
  ~ReadingProgress() { loader_.options.progress = {}; }

  void finish(const model::Run& run, Incomplete incomplete) {
    status_.show("");
    const model::Time asked = loader_.options.from;
    if (asked > model::Time() && !run.is_cut && asked >= run.end)
      throw text::BadInput(fmt::format("--from is too late: the trace ends at {}",
                                       text::moment(run.end.time_since_epoch())));
    loader_.save_notes();
    report::Page page(stderr);
    if (asked < run.from)
      page.paragraph(fmt::format("The trace keeps the calls from {} on.",
                                 text::moment(run.from.time_since_epoch())),
                     "", report::Style::yellow);
    if (incomplete == Incomplete::say_so) report::write_missing(page, run);
    page.print();
  }

 private:
  model::Loader& loader_;
  StatusLine status_;
};

}  // namespace

model::Model load_trace(const std::string& path, model::LoadOptions options,
                        Incomplete incomplete) {
  model::Loader loader = open_whole(path, std::move(options));
  ReadingProgress progress(loader);
  model::Model model = loader.load_part();
  progress.finish(model.run, incomplete);
  return model;
}

diagnose::Analysis analyse_trace(model::Loader& loader, Incomplete incomplete,
                                 report::Source source, diagnose::SurveyOptions options) {
  ReadingProgress progress(loader);
  diagnose::Analysis analysis = report::analyse_for(source, loader, std::move(options));
  suppressions().apply(analysis);
  progress.finish(analysis.model.run, incomplete);
  return analysis;
}

int gate_status(std::string_view option, bool tripped, bool complete) {
  if (!complete)
    report::say(fmt::format("clwhy: {} cannot pass, since a trace is incomplete", option));
  return tripped || !complete ? mismatch : success;
}

std::unique_ptr<report::OutputFile> open_output(const Arguments& arguments,
                                                const std::string& path) {
  auto file = std::make_unique<report::OutputFile>(path);
  for (const std::string_view key : {"TRACE", "--tuning", "--suppressions"})
    if (const auto inputs = arguments.values.find(key); inputs != arguments.values.end())
      for (const std::string& input : inputs->second)
        if (os::is_same_file(input, path))
          throw text::BadInput(
              fmt::format("{} is an input, and would be lost: name another file to write", path));
  return file;
}

bool print_run_summary(const std::string& trace_path) {
  model::Loader loader = open_whole(trace_path, {.annotate = true});
  const diagnose::Analysis analysis = analyse_trace(loader, Incomplete::in_page);
  const model::Model& model = analysis.model;
  const diagnose::Diagnosis& diagnosis = analysis.diagnosis;
  report::Page page(stderr);
  if (model.run.fact("rank").empty()) {
    report::write_brief_summary(page, model, diagnosis);
    fputc('\n', stderr);
  } else {
    report::write_rank_summary(page, model, diagnosis);
  }
  page.print();
  return std::ranges::count(diagnosis.findings, diagnose::Severity::error,
                            &diagnose::Finding::severity);
}

}  // namespace clwhy::cli
