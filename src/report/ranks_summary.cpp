#include "report/ranks_summary.hpp"

#include <fmt/core.h>

#include "report/findings.hpp"
#include "report/summary.hpp"
#include "report/system.hpp"
#include "text/words.hpp"

namespace clwhy::report {
namespace {

// "app.rank*.clwhy" for "app.rank0.clwhy".
std::string pattern_for_all_ranks(const std::string& path) {
  constexpr std::string_view own = ".rank0";
  const size_t at = path.rfind(own);
  if (at == std::string::npos) return "TRACE...";
  const std::string end = path.substr(at + own.size());
  return text::shell_word(path.substr(0, at)) + ".rank*" +
         (end.empty() ? "" : text::shell_word(end));
}

}  // namespace

void write_rank_summary(Page& page, const model::Model& model,
                        const diagnose::Diagnosis& diagnosis) {
  const std::string rank = model.run.fact("rank");
  if (rank == "0") {
    write_brief_summary(page, model, diagnosis);
    page.line({{"That was rank 0. For the whole job: ", Style::dim},
               {"clwhy report " + pattern_for_all_ranks(model.run.path)}});
    return;
  }
  page.line(
      {{fmt::format("Rank {}: ", rank), Style::dim}, {run_headline(model, diagnosis.statistics)}});
  write_missing(page, model.run);
  const auto& findings = diagnosis.findings;
  if (!findings.empty() && findings[0].severity == diagnose::Severity::error)
    write_finding_headline(page, model, findings[0], 1);
}

}  // namespace clwhy::report
