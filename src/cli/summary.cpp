#include "cli/summary.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>

#include "cli/whole_trace.hpp"
#include "report/ranks_summary.hpp"
#include "report/summary.hpp"

namespace clwhy::cli {

model::Model load_trace(const std::string& path, model::LoadOptions options) {
  using namespace std::chrono_literals;
  auto next_update = std::chrono::steady_clock::now() + 400ms;
  bool shown = false;
  if (isatty(STDERR_FILENO))
    options.progress = [&](double fraction) {
      if (std::chrono::steady_clock::now() < next_update) return;
      next_update = std::chrono::steady_clock::now() + 100ms;
      shown = true;
      fmt::print(stderr, "\rReading the trace: {:.0f}%", fraction * 100);
    };
  model::Model model = load_whole(path, options);
  if (shown) fmt::print(stderr, "\r{:24}\r", "");
  return model;
}

void warn_if_incomplete(const model::Model& model) {
  report::Page page(stderr);
  report::write_missing(page, model.run);
  page.print();
}

void print_run_summary(const std::string& trace_path, uint64_t most_calls) {
  const model::Model model = load_trace(trace_path, {.most_calls = most_calls});
  report::Page page(stderr);
  const diagnose::Diagnosis diagnosis = diagnose::diagnose(model);
  if (model.run.fact("rank").empty()) {
    report::write_brief_summary(page, model, diagnosis);
    fputc('\n', stderr);
  } else {
    report::write_rank_summary(page, model, diagnosis);
  }
  page.print();
}

}  // namespace clwhy::cli
