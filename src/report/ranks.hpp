// One report on the traces of many ranks.
#pragma once

#include "diagnose/compare/job.hpp"
#include "report/no_source.hpp"
#include "report/page.hpp"

namespace clwhy::report {

using AnalyseTrace = std::function<diagnose::Analysis(const std::string& path)>;

struct JobReport {
  diagnose::MergedJob job;
  std::vector<std::string> unreadable;  // a message for each trace that is left out
  Source source{};
  bool checked = false;               // some rank ran under `clwhy check`
  std::set<std::string> not_checked;  // in any rank; see Coverage
  // One for each rule and place, whichever ranks have it, and the same as JSON.
  std::vector<diagnose::Suppressed> suppressed;
  std::vector<std::string> suppressed_details;
};

// Reads the traces on several threads, but only as many at once as fit in about a gigabyte. Throws
// if none can be read. `progress` is told the number that are done, by one thread at a time.
JobReport read_job(const std::vector<std::string>& paths, const AnalyseTrace& analyse,
                   Source source, const std::function<void(size_t)>& progress);

// "rank 3"; the file's name where there is no rank, and both where two traces have the same one.
std::string rank_name(const diagnose::MergedJob& job, size_t index);
// "all 4 ranks", "ranks 0-2 and 7".
std::string ranks_text(const diagnose::MergedJob& job, const std::vector<size_t>& ranks);
std::string job_headline(const diagnose::MergedJob& job);
// Sentences: which ranks failed or were left out, and which was the slowest.
std::vector<std::string> job_troubles(const JobReport& report);
// Why the job's traces are incomplete, a clause each.
std::vector<std::string> job_missing(const JobReport& report);
std::string balance_text(const diagnose::MergedJob& job);

void write_job(Page& page, const JobReport& report);

// The keys of a single trace's JSON. Those that cannot be summed are the slowest rank's, whose
// trace is read again.
std::string job_json_text(const JobReport& report, const AnalyseTrace& analyse);
std::string finding_json_text(const model::Model& model, const diagnose::Finding& finding);

}  // namespace clwhy::report
