#include "diagnose/rules/wrong/hang.hpp"

#include "cli/summary.hpp"
#include "cli/suppressions.hpp"
#include "cli/whole_trace.hpp"
#include "report/findings.hpp"

namespace clwhy::cli {

void print_hang(const std::string& trace_path, std::chrono::nanoseconds limit) {
  constexpr size_t most_shown = 5;
  model::Loader loader(trace_path, with_names({}));
  const model::Model model = diagnose::load_end(loader);
  // The call that set this off may have returned since, and a younger one is no hang yet.
  std::vector<diagnose::Finding> findings = diagnose::explain_blocked_calls(model, limit * 3 / 4);
  std::erase_if(findings,
                [&](const auto& it) { return suppressions().match(model, it).has_value(); });
  if (findings.empty()) return;
  report::Page page(stderr);
  page.blank();
  page.paragraph(
      "clwhy: a call has not returned. The program is left running; Ctrl-C ends it and keeps the "
      "trace.");
  for (size_t i = 0; i < findings.size() && i < most_shown; i++)
    report::write_finding(page, model, findings[i], i + 1);
  page.blank();
  page.print();
}

}  // namespace clwhy::cli
