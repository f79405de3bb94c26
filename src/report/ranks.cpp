#include "report/ranks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "report/findings.hpp"
#include "report/summary.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::report {
namespace {

using diagnose::Imbalance;
using diagnose::MergedJob;
using diagnose::Rank;

constexpr double notable_imbalance = 0.1;
constexpr size_t most_rank_rows = 16, most_job_findings = 30, most_job_kernels = 30;

bool is_numbered_once(const MergedJob& job, size_t index) {
  const std::optional<uint64_t> number = job.ranks[index].number;
  return number && !(index && job.ranks[index - 1].number == number) &&
         !(index + 1 < job.ranks.size() && job.ranks[index + 1].number == number);
}

// "2", "4-7".
std::string run_of_numbers(uint64_t first, uint64_t last) {
  return last > first ? fmt::format("{}-{}", first, last) : std::to_string(first);
}

// A pattern such as *.clwhy easily takes in an earlier job's traces, or misses another node's.
void add_doubts_about_the_set(const MergedJob& job, std::vector<std::string>& sentences) {
  constexpr size_t most_named = 6;
  std::vector<std::string> absent;
  uint64_t expected = 0, absent_count = 0;
  bool mixed = false;
  for (size_t i = 0; i < job.ranks.size(); i++) {
    mixed |= !is_numbered_once(job, i);
    const std::optional<uint64_t> number = job.ranks[i].number;
    if (!number) continue;
    if (*number > expected) {
      absent.push_back(run_of_numbers(expected, *number - 1));
      absent_count += *number - expected;
    }
    expected = *number + 1;
  }
  if (absent.size() > most_named)
    sentences.push_back(fmt::format("No trace of {}.", text::count(absent_count, "rank")));
  else if (absent_count)
    sentences.push_back(
        fmt::format("No trace of rank{} {}.", absent_count > 1 ? "s" : "", text::join_and(absent)));
  if (mixed)
    sentences.emplace_back(
        "These traces are not all from one job: some have no rank, or the same one. Each counts as "
        "a rank here; `clwhy diff` compares two runs.");
}

// "`blur`", "host code"; empty if nothing explains half of it.
std::string cause_of_imbalance(const MergedJob& job) {
  const Imbalance& whole = job.slowest_by_device ? job.device_time : job.wall;
  const auto explains = [&](model::Duration extra) { return 2 * extra > whole.max - whole.mean; };
  if (job.slowest_by_device) {
    const auto extra = [&](const Imbalance& kernel) {
      return kernel.most == job.slowest ? kernel.max - kernel.mean : model::Duration();
    };
    const auto most =
        std::max_element(job.kernels.begin(), job.kernels.end(),
                         [&](auto& a, auto& b) { return extra(a.second) < extra(b.second); });
    return most != job.kernels.end() && explains(extra(most->second)) ? "`" + most->first + "`"
                                                                      : "";
  }
  diagnose::Parts extra = job.ranks[job.slowest].parts;
  for (const Rank& rank : job.ranks)
    for (const diagnose::Part part : diagnose::all_parts)
      extra[part] -= rank.parts[part] / static_cast<int64_t>(job.ranks.size());
  return explains(extra[extra.largest()]) ? std::string(label_of(extra.largest())) : "";
}

const Imbalance& deciding_figure(const MergedJob& job) {
  return job.slowest_by_device ? job.device_time : job.wall;
}

bool is_imbalanced(const MergedJob& job) {
  return deciding_figure(job).excess() >= notable_imbalance;
}

void write_imbalance(Page& page, const MergedJob& job) {
  std::vector<std::vector<std::string>> rows = {
      {"For one rank", "Least", "Mean", "Most", "Imbalance", "Most in"}};
  const auto add = [&](const std::string& label, const Imbalance& figure) {
    if (!figure.max.count()) return;
    rows.push_back({label, text::duration(figure.min), text::duration(figure.mean),
                    text::duration(figure.max), text::percent(figure.excess()),
                    rank_name(job, figure.most)});
  };
  add("wall time", job.wall);
  add("in OpenCL calls", job.call_time);
  add("device time", job.device_time);
  const auto& kernels = job.statistics.kernels;
  for (const auto& kernel : std::span(kernels).first(std::min<size_t>(kernels.size(), 5)))
    add("  " + kernel.name, job.kernels.at(kernel.name));
  page.blank();
  page.table("lrrrrl", rows, "");
}

void write_merged_findings(Page& page, const JobReport& report) {
  const MergedJob& job = report.job;
  size_t number = 0;
  for (const diagnose::MergedFinding& merged : job.findings) {
    if (merged.placed.finding.minor || ++number > most_job_findings) continue;
    std::vector<std::string> tags = {ranks_text(job, merged.ranks)};
    if (merged.ranks.size() > 1) tags.push_back("worst in " + rank_name(job, merged.worst));
    diagnose::Finding finding = merged.placed.finding;
    if (!finding.gain.empty())
      finding.gain = fmt::format("in {}, {}", rank_name(job, merged.worst), finding.gain);
    if (finding.kernel_site) tags.push_back("from " + merged.placed.site);
    write_finding_at(page, finding,
                     finding.kernel_site ? describe_site(*finding.kernel_site) : merged.placed.site,
                     tags, number);
  }
  const std::string none = write_suppressed(page, report.suppressed);
  page.blank();
  if (!number && !report.not_checked.empty())
    page.paragraph(none + " in what was checked, which is not all.", "", Style::yellow);
  else if (!number &&
           std::ranges::all_of(job.ranks, [](auto& rank) { return rank.missing.empty(); }))
    page.paragraph(none + " that matter, in any rank.", "", Style::green);
  else if (!number)
    page.paragraph(none + " that matter, in what the traces hold.", "", Style::yellow);
  if (number > most_job_findings)
    page.paragraph(fmt::format("and {} more, which --json lists", number - most_job_findings), "",
                   Style::dim);
}

void write_rank_table(Page& page, const MergedJob& job) {
  std::vector<size_t> order(job.ranks.size());
  std::iota(order.begin(), order.end(), 0);
  const auto figure = job.slowest_by_device ? &Rank::device_time : &Rank::wall;
  std::stable_sort(order.begin(), order.end(),
                   [&](size_t a, size_t b) { return job.ranks[a].*figure > job.ranks[b].*figure; });
  std::vector<std::vector<std::string>> rows = {
      {"Slowest first", "Host", "Wall", "In calls", "Device", "Launches"}};
  for (const size_t index : std::span(order).first(std::min(order.size(), most_rank_rows))) {
    const Rank& rank = job.ranks[index];
    rows.push_back({rank_name(job, index), rank.host, text::duration(rank.wall),
                    text::duration(rank.call_time), text::duration(rank.device_time),
                    text::count(rank.launches)});
  }
  if (order.size() > most_rank_rows)
    rows.push_back({fmt::format("and {} more", order.size() - most_rank_rows)});
  page.blank();
  page.table("llrrrr", rows, "");
}

}  // namespace

std::string rank_name(const MergedJob& job, size_t index) {
  const Rank& rank = job.ranks[index];
  if (!rank.number) return rank.path;
  return fmt::format("rank {}", *rank.number) +
         (is_numbered_once(job, index) ? "" : " (" + rank.path + ")");
}

std::string ranks_text(const MergedJob& job, const std::vector<size_t>& ranks) {
  if (ranks.size() == 1) return rank_name(job, ranks[0]);
  if (ranks.size() == job.ranks.size()) return fmt::format("all {} ranks", ranks.size());
  std::vector<std::string> runs;
  const auto number = [&](size_t i) { return job.ranks[ranks[i]].number.value_or(0); };
  for (size_t first = 0, last = 0; first < ranks.size(); first = ++last) {
    while (last + 1 < ranks.size() && number(last + 1) == number(last) + 1) last++;
    runs.push_back(run_of_numbers(number(first), number(last)));
  }
  const bool numbered =
      std::all_of(ranks.begin(), ranks.end(), [&](size_t i) { return is_numbered_once(job, i); });
  return numbered && runs.size() <= 6
             ? "ranks " + text::join_and(runs)
             : fmt::format("{} of {} ranks", ranks.size(), job.ranks.size());
}

std::vector<std::string> job_troubles(const JobReport& report) {
  const MergedJob& job = report.job;
  using How = trace::run_end::How;
  std::map<std::string, std::vector<size_t>> troubles;
  for (size_t i = 0; i < job.ranks.size(); i++) {
    const Rank& rank = job.ranks[i];
    if (rank.how == How::signalled)
      troubles[fmt::format("Ended by signal {}", rank.code)].push_back(i);
    if (rank.how == How::exited && rank.code)
      troubles[fmt::format("Exited {}", rank.code)].push_back(i);
    if (!rank.missing.empty()) troubles["Incomplete trace"].push_back(i);
  }
  std::vector<std::string> sentences;
  sentences.reserve(troubles.size() + report.unreadable.size());
  for (const auto& [trouble, ranks] : troubles)
    sentences.push_back(fmt::format("{}: {}.", trouble, ranks_text(job, ranks)));
  add_doubts_about_the_set(job, sentences);
  if (report.checked)
    sentences.emplace_back("Kernels were checked, so the times are not the program's own.");
  constexpr size_t most_gaps = 12;
  size_t gaps = 0;
  for (const std::string& gap : report.not_checked)
    if (++gaps <= most_gaps)
      sentences.push_back("Not checked: " + gap + (gap.ends_with('.') ? "" : "."));
  if (gaps > most_gaps)
    sentences.push_back(fmt::format("Not checked: {} more, which --json lists.", gaps - most_gaps));
  for (const std::string& message : report.unreadable) sentences.push_back("Left out: " + message);
  return sentences;
}

std::vector<std::string> job_missing(const JobReport& report) {
  std::vector<std::string> missing = report.unreadable;
  for (size_t i = 0; i < report.job.ranks.size(); i++)
    for (const std::string& clause : report.job.ranks[i].missing)
      missing.push_back(rank_name(report.job, i) + ": " + clause);
  return missing;
}

std::string balance_text(const MergedJob& job) {
  const Imbalance& figure = deciding_figure(job);
  const Rank& rank = job.ranks[job.slowest];
  const std::string cause = is_imbalanced(job) ? cause_of_imbalance(job) : "";
  return fmt::format("{}: the slowest is {}{}, with {} of {} time, {} above the mean.{}",
                     is_imbalanced(job) ? "Imbalanced" : "Balanced", rank_name(job, job.slowest),
                     rank.host.empty() ? "" : " on " + rank.host, text::duration(figure.max),
                     job.slowest_by_device ? "device" : "wall", text::percent(figure.excess()),
                     cause.empty() ? "" : " Most of the difference is in " + cause + ".");
}

std::string job_headline(const MergedJob& job) {
  std::set<std::string> hosts;
  for (const Rank& rank : job.ranks) hosts.insert(rank.host);
  return fmt::format("{} on {} · the longest ran for {} · {}",
                     text::count(job.ranks.size(), "rank"), text::count(hosts.size(), "host"),
                     text::duration(job.wall.max), text::count(job.statistics.launches, "launch"));
}

void write_job(Page& page, const JobReport& report) {
  const MergedJob& job = report.job;
  page.heading(job_headline(job));
  for (const std::string& trouble : job_troubles(report))
    page.paragraph(trouble, "", Style::yellow);
  page.blank();
  page.paragraph(balance_text(job), "", is_imbalanced(job) ? Style::yellow : Style::green);
  write_imbalance(page, job);
  write_merged_findings(page, report);
  write_rank_table(page, job);
  write_kernels(page, job.statistics, most_job_kernels);
  write_calls(page, job.statistics);
  page.blank();
  page.line(
      {{"Next: ", Style::dim}, {"clwhy report " + text::shell_word(job.ranks[job.slowest].path)}});
}

}  // namespace clwhy::report
