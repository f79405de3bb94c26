#include "cli/apply.hpp"

#include <fmt/core.h>

#include <cstring>
#include <map>

#include "cli/check.hpp"
#include "cli/run.hpp"
#include "kernel/protocol.hpp"
#include "kernel/tuned.hpp"
#include "os/paths.hpp"
#include "os/process.hpp"
#include "report/page.hpp"
#include "text/units.hpp"
#include "trace/applied.hpp"
#include "trace/reader.hpp"

namespace clwhy::cli {
namespace {

kernel::Tuned read_tuned(const std::string& path) {
  constexpr int deepest = 32;
  const std::unique_ptr<FILE, int (*)(FILE*)> file(fopen(path.c_str(), "rb"), fclose);
  if (!file) throw text::BadInput(fmt::format("cannot read {}: {}", path, strerror(errno)));
  kernel::Json tuning;
  try {
    tuning = kernel::Json::parse(file.get(), [](int depth, auto, const kernel::Json&) {
      return depth < deepest ? true : throw std::runtime_error("it nests too deeply");
    });
    if (!tuning.at("best").is_null() && !tuning.value("apply", kernel::Json()).is_null())
      return tuning["apply"];
  } catch (const std::exception& error) {
    throw text::BadInput(
        fmt::format("{} is not the output of `clwhy tune --json`: {}", path, error.what()));
  }
  throw text::BadInput(fmt::format(
      "{} has nothing to apply: {}", path,
      tuning["best"].is_null() ? "`tune` found no gain"
      : tuning.contains("apply")
          ? "its change is to a header, or to a program that is not built from one source"
          : "it is from an older clwhy; run `tune` again"));
}

// By kernel, and then by the reason for which the original ran; that is empty for the tuned one.
struct AppliedCounts : trace::Sink {
  void on_record(const trace::Record& record) override {
    namespace applied = trace::applied_launch;
    if (record.kind == applied::kind)
      launches[std::string(record.payload.text(applied::kernel))]
              [std::string(record.payload.text(applied::reason))]++;
  }
  std::map<std::string, std::map<std::string, uint64_t>> launches;
};

}  // namespace

AppliedTunings::AppliedTunings(const std::vector<std::string>& paths)
    : file_(os::temporary_stream()) {
  kernel::Json all = kernel::Json::array();
  for (const std::string& path : paths) {
    const kernel::Tuned tuned = read_tuned(path);
    kernels_.push_back(tuned.kernel);
    all.push_back(tuned);
  }
  if (!file_ || fputs(all.dump().c_str(), file_.get()) < 0 || fflush(file_.get()))
    os::fail("cannot make a temporary file");
  os::set_variable(trace::apply_variable, os::path_of_stream(file_.get()).c_str());
  switch_checks_on(trace::apply_bit);
  switch_binary_caches_off();
}

void AppliedTunings::print_summary(const std::string& trace_path) const {
  AppliedCounts counts;
  for (const std::string& kernel : kernels_) counts.launches[kernel];
  trace::read(trace_path, counts);
  report::Page page(stderr);
  page.heading("Tuned kernels");
  for (auto& [kernel, reasons] : counts.launches) {
    uint64_t all = 0;
    for (const auto& [reason, count] : reasons) all += count;
    const uint64_t tuned = reasons[""];
    page.paragraph(all ? fmt::format("`{}`: {} ran the tuned kernel, and {} the original.", kernel,
                                     text::count(tuned, "launch"), text::count(all - tuned))
                       : fmt::format("`{}` was never launched.", kernel),
                   "  ", all && tuned == all ? report::Style::green : report::Style::yellow);
    for (const auto& [reason, count] : reasons)
      if (!reason.empty())
        page.paragraph(fmt::format("{}: {}.", text::count(count, "launch"), reason), "    ");
  }
  fputc('\n', stderr);
  page.print();
}

}  // namespace clwhy::cli
