#include "cli/summary.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>

#include "cli/status_line.hpp"
#include "cli/whole_trace.hpp"
#include "report/ranks_summary.hpp"
#include "report/summary.hpp"
#include "text/units.hpp"

namespace clwhy::cli {

model::Model load_trace(const std::string& path, model::LoadOptions options,
                        Incomplete incomplete) {
  using namespace std::chrono_literals;
  StatusLine status;
  options.progress = [&, quiet_until = std::chrono::steady_clock::now() + 400ms](double fraction) {
    if (std::chrono::steady_clock::now() > quiet_until)
      status.show(fmt::format("reading the trace: {:.0f}%", fraction * 100));
  };
  model::Model model = load_whole(path, options);
  status.show("");
  report::Page page(stderr);
  if (incomplete == Incomplete::say_so) report::write_missing(page, model.run);
  page.print();
  return model;
}

int gate_status(std::string_view option, bool tripped, bool complete) {
  if (!complete)
    report::say(fmt::format("clwhy: {} cannot pass, since a trace is incomplete", option));
  return tripped || !complete ? mismatch : success;
}

std::unique_ptr<report::OutputFile> open_output(const Arguments& arguments,
                                                const std::string& path) {
  auto file = std::make_unique<report::OutputFile>(path);
  for (const std::string_view key : {"TRACE", "--tuning"})
    if (const auto inputs = arguments.values.find(key); inputs != arguments.values.end())
      for (const std::string& input : inputs->second)
        if (os::is_same_file(input, path))
          throw text::BadInput(
              fmt::format("{} is an input, and would be lost: name another file to write", path));
  return file;
}

bool print_run_summary(const std::string& trace_path, uint64_t most_calls) {
  const model::Model model =
      load_trace(trace_path, {.most_calls = most_calls, .annotate = true}, Incomplete::in_page);
  report::Page page(stderr);
  const diagnose::Diagnosis diagnosis = diagnose::diagnose(model);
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
