#include "report/html/content.hpp"

#include "diagnose/kernel_profile.hpp"
#include "diagnose/rule.hpp"
#include "diagnose/suppressions.hpp"
#include "model/describe.hpp"
#include "report/coverage.hpp"
#include "report/html/excerpt.hpp"
#include "report/html/source_profile.hpp"
#include "report/html/tuning.hpp"
#include "report/json.hpp"
#include "report/system.hpp"

namespace clwhy::report {
namespace {

std::vector<viewer::Part> page_parts(const diagnose::Parts& parts) {
  return viewer::list(parts.ranked(), [&](diagnose::Part part) -> viewer::Part {
    return {.key = key_of(part), .label = label_of(part), .ns = parts[part]};
  });
}

viewer::Accounting page_accounting(const model::Model& model,
                                   const diagnose::Accounting& accounting) {
  const auto phase = [](const diagnose::Phase& it) -> viewer::Phase {
    return {
        .name = it.name, .count = it.count, .ns = it.parts.total(), .parts = page_parts(it.parts)};
  };
  const auto gap = [](const diagnose::Gap& it) -> viewer::Gap {
    return {
        .begin = it.begin, .end = it.end, .next = it.next_in_words, .host = page_parts(it.host)};
  };
  const auto device = [&](const diagnose::DeviceUse& it) -> viewer::DeviceUse {
    return {.name = it.device ? model.device(it.device).name : "unknown device",
            .first = it.first,
            .last = it.last,
            .busy = it.busy,
            .idle = it.idle,
            .estimated = it.estimated,
            .gaps = viewer::list(it.gaps, gap)};
  };
  return {.estimated = accounting.estimated,
          .parts = page_parts(accounting.parts),
          .phases = viewer::list(accounting.phases, phase),
          .devices = viewer::list(accounting.devices, device)};
}

viewer::Nullable<viewer::Coverage> page_coverage(const model::Model& model) {
  if (!model.checks.asked) return {};
  const Coverage coverage(model);
  const auto kernel = [](const Coverage::Kernel& it) -> viewer::CheckedKernel {
    return {.name = it.name, .launches = it.launches, .checked = it.checked_launches};
  };
  return viewer::Coverage{.checked = coverage.checked,
                          .notChecked = coverage.not_checked,
                          .kernels = viewer::list(coverage.kernels, kernel)};
}

viewer::Finding page_finding(const model::Model& model, const diagnose::Finding& finding,
                             Source source) {
  const auto occurrence = [](const diagnose::Occurrence& it) -> viewer::Occurrence {
    return {.call = it.call,
            .command = it.command,
            .other = it.other,
            .late = it.change == diagnose::Change::command_sooner,
            .stalled = it.change == diagnose::Change::call_stops_waiting,
            .cost = it.cost};
  };
  const diagnose::Rule& rule = diagnose::rule_of(finding);
  return {.rule = finding.rule,
          .severity = name_of(finding.severity),
          .confidence = name_of(finding.confidence),
          .headline = finding.headline,
          .explanation = finding.explanation,
          .remedy = finding.remedy,
          .gain = finding.gain,
          .background = full_text(rule),
          .relation = name_of(rule.relation),
          .place = finding.call ? model::describe_site(model, finding.call) : "",
          .kernelPlace = finding.kernel_site ? describe_site(*finding.kernel_site) : "",
          .excerpt = source == Source::shown ? page_excerpt(model, finding)
                                             : viewer::Nullable<viewer::Excerpt>(),
          .kernels = finding.kernels,
          .count = finding.count,
          .cost_ns = finding.cost,
          .minor = finding.minor,
          .evidence = finding_json(model, finding).at("evidence"),
          .occurrences = viewer::list(shown_occurrences(finding), occurrence)};
}

viewer::Nullable<viewer::Waterfall> page_waterfall(const std::optional<diagnose::Waterfall>& it) {
  if (!it) return {};
  std::vector<viewer::Part> stages;
  for (size_t i = 0; i < diagnose::stage_count; i++) {
    const auto stage = static_cast<diagnose::Stage>(i);
    stages.push_back({.key = key_of(stage), .label = label_of(stage), .ns = (*it)[stage]});
  }
  return viewer::Waterfall{.stages = stages,
                           .behindOthers = it->behind_others,
                           .unflushed = it->unflushed,
                           .compiling = it->compiling,
                           .driver = it->driver};
}

viewer::Shape page_shape(const model::Model& model, const diagnose::ShapeProfile& profile) {
  const model::Shape& shape = model.shapes[profile.shape];
  const opencl::WorkSize& size = shape.size;
  return {.global = opencl::to_string(size.global, size.dimensions),
          .local = size.local ? opencl::to_string(*size.local, size.dimensions) : "",
          .function = shape.function,
          .launches = profile.launches,
          .timed = profile.timed_launches,
          .median = profile.run.median,
          .max = profile.run.max,
          .groups = profile.work_groups,
          .computeUnits = profile.compute_units,
          .localBytes = profile.local_bytes,
          .privateBytes = profile.private_bytes};
}

viewer::Profile page_profile(const model::Model& model, const diagnose::KernelProfile& profile) {
  const auto bin = [](const diagnose::HistogramBin& it) -> viewer::Bin {
    return {.from = it.from, .to = it.to, .count = it.count};
  };
  const auto outlier = [](const diagnose::Outlier& it) -> viewer::Outlier {
    return {.command = it.launch,
            .number = it.number,
            .took = it.took,
            .usual = it.usual,
            .cause = it.cause};
  };
  const auto feed = [&](const diagnose::Feed& it) -> viewer::Feed {
    return {.memory = model::describe_object(model, it.memory),
            .kind = model::kind_name(it.kind),
            .inward = it.inward,
            .count = it.count,
            .bytes = it.bytes,
            .timedBytes = it.timed_bytes,
            .ns = it.time};
  };
  return {
      .name = profile.name,
      .verdict = profile.verdict,
      .clockCheck = profile.clock_check,
      .trusted = profile.stamps_trusted,
      .first = page_waterfall(profile.first),
      .steady = page_waterfall(profile.steady),
      .steadyLaunches = profile.steady_launches,
      .histogram = viewer::list(profile.histogram, bin),
      .outliers = viewer::list(profile.outliers, outlier),
      .outlierCount = profile.outlier_count,
      .shapes = viewer::list(profile.shapes, [&](const auto& it) { return page_shape(model, it); }),
      .feeds = viewer::list(profile.feeds, feed)};
}

viewer::CallTotals page_call(const diagnose::CallStatistics& it) {
  return {.name = trace::name_of(it.api),
          .count = it.count,
          .failed = it.failed,
          .total = it.total,
          .max = it.max};
}

viewer::Kernel page_kernel(const diagnose::KernelStatistics& it) {
  const diagnose::Spread& ns = it.device;
  return {.name = it.name,
          .launches = it.launches,
          .timed_launches = it.timed_launches,
          .device_ns =
              {.total = ns.total, .min = ns.min, .median = ns.median, .p99 = ns.p99, .max = ns.max},
          .estimated = it.sampled(),
          .estimated_total_ns = it.estimated_total};
}

viewer::Device page_device(const DeviceFacts& it) {
  return {.name = it.name,
          .type = it.type,
          .platform = it.platform,
          .version = it.version,
          .driver = it.driver,
          .used = it.used,
          .clock_error_ns = it.clock_error ? viewer::Plain(*it.clock_error) : viewer::Plain()};
}

viewer::Nullable<viewer::Job> page_job(const JobReport* report) {
  if (!report) return {};
  const diagnose::MergedJob& job = report->job;
  const auto rank = [&](const diagnose::Rank& it) -> viewer::Rank {
    return {.name = rank_name(job, &it - job.ranks.data()),
            .trace = it.path,
            .host = it.host,
            .wall = it.wall,
            .calls = it.call_time,
            .device = it.device_time,
            .launches = it.launches,
            .parts = page_parts(it.parts)};
  };
  std::vector<viewer::JobFinding> findings;
  for (const diagnose::MergedFinding& merged : job.findings)
    if (const diagnose::Finding& it = merged.placed.finding; !it.minor)
      findings.push_back(
          {.severity = name_of(it.severity),
           .headline = it.headline,
           .explanation = it.kernel_site && !it.kernel_site->text.empty()
                              ? quote_line(*it.kernel_site) + "\n" + it.explanation
                              : it.explanation,
           .remedy = it.remedy,
           .place = it.kernel_site ? describe_site(*it.kernel_site) : merged.placed.site,
           .ranks = ranks_text(job, merged.ranks),
           .worst = merged.worst});
  return viewer::Job{.headline = job_headline(job),
                     .troubles = job_troubles(*report),
                     .balance = balance_text(job),
                     .drawn = rank_to_draw(job),
                     .slowest = job.slowest,
                     .ranks = viewer::list(job.ranks, rank),
                     .findings = findings,
                     .suppressed = describe_suppressed(report->suppressed)};
}

}  // namespace

std::string page_content(const model::Model& model, const diagnose::Diagnosis& diagnosis,
                         const Detail& detail, const HtmlOptions& options) {
  const diagnose::Statistics& statistics = diagnosis.statistics;
  const auto finding = [&](const diagnose::Finding& it) {
    return page_finding(model, it, options.source);
  };
  const auto profile = [&](const diagnose::KernelProfile& it) { return page_profile(model, it); };
  const auto tuning = [&](const std::string& it) { return read_tuning(model, it, options.source); };
  return to_line(viewer::Content{
      .job = page_job(options.job),
      .coverage = page_coverage(model),
      .headline = run_headline(model, statistics),
      .from = model.run.from,
      .wall = model.run.wall(),
      .long_run = diagnosis.windows.has_value(),
      .kept_from = model.run.kept_from,
      .missing = model.run.missing,
      .dropped = model.run.dropped_records,
      .hints = model.devices.empty() ? model.run.all_facts("hint") : std::vector<std::string>(),
      .spans = detail.spans(),
      .grain = detail.grain(),
      .overhead = statistics.overhead,
      .system = system_rows(model),
      .devices = viewer::list(device_facts(model), page_device),
      .accounting = page_accounting(model, diagnosis.accounting),
      .findings = viewer::list(diagnosis.findings, finding),
      .suppressed = describe_suppressed(diagnosis.suppressed),
      .calls = viewer::list(statistics.calls, page_call),
      .kernels = viewer::list(statistics.kernels, page_kernel),
      .profiles = viewer::list(diagnosis.windows ? std::vector<diagnose::KernelProfile>()
                                                 : diagnose::profile_kernels(model, diagnosis),
                               profile),
      .tunings = viewer::list(options.tuning_paths, tuning),
      .sourceProfiles = viewer::list(options.profiles, page_source_profile)});
}

}  // namespace clwhy::report
