// clwhy python-follow: started by a program that is being recorded, it reports on that program's
// calls piece by piece, such as for each test or cell.
//
// Each line on stdin is a JSON request, and gets one line in reply: the JSON report on the calls
// since the request before, or without "run" if there were none. A request may have
//   "title"   what to call the program; asks for "summary", the report as text
//   "names"   what to call source files, by their paths
//   "html"    a file for the page
//   "skip"    true: nothing is wanted of these calls
//   "id"      is given back
// An empty line ends it.
#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "cli/suppressions.hpp"
#include "cli/whole_trace.hpp"
#include "model/parts/window.hpp"
#include "os/clock.hpp"
#include "os/memory.hpp"
#include "os/paths.hpp"
#include "os/process.hpp"
#include "record/drain/pool.hpp"
#include "report/html/html.hpp"
#include "report/json.hpp"
#include "report/summary.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::cli {
namespace {

using report::Json;

// Has the collector write all that has been published by now, and waits for that.
void flush_pool(const drain::Pool& pool) {
  constexpr uint64_t patience_ns = 20'000'000;
  using trace::Chunk;
  trace::PoolHeader& header = pool.header();
  const uint64_t end_ticket = header.next_ticket;
  for (Chunk& chunk : std::span(pool.chunks(), pool.chunk_count())) {
    const uint32_t size = __atomic_load_n(&chunk.published, __ATOMIC_ACQUIRE) & Chunk::size_mask;
    for (;;) {
      const uint32_t freed = header.freed;
      if ((chunk.state & Chunk::phase_mask) < Chunk::open || chunk.ticket >= end_ticket ||
          __atomic_load_n(&chunk.drained, __ATOMIC_ACQUIRE) >= size)
        break;
      if (!pool.collector_lives()) throw std::runtime_error("the clwhy that recorded is gone");
      os::announce_change(header.wanted);
      os::wait_for_change(header.freed, freed, patience_ns);
    }
  }
  if (header.write_error) os::fail("cannot write the trace", header.write_error);
  if (header.closed) throw std::runtime_error("the recording has ended");
}

class PieceReader {
 public:
  PieceReader() {
    const std::string path = os::environment_value(trace::pool_variable);
    if (!pool_.open(path.c_str(), os::variable(drain::key_variable)))
      throw text::BadInput("the program that started this is not being recorded by clwhy");
  }

  Json answer(const Json& request) {
    const auto now_ns = static_cast<int64_t>(os::monotonic_ns());
    flush_pool(pool_);
    Json reply = {{"id", request.value("id", Json())}, {"trace", pool_.header().trace_path}};
    const int64_t from_ns = std::exchange(asked_ns_, now_ns);
    if (!has_grown()) return reply;
    model::Model model = read_piece(from_ns, now_ns);
    if (request.value("skip", false)) return reply;
    rename(model, request);
    const diagnose::Diagnosis diagnosis = diagnose_and_suppress(model);
    if (diagnosis.statistics.calls.empty() && diagnosis.findings.empty()) return reply;
    reply.update(report::report_json(model, diagnosis));
    if (request.contains("title")) {
      report::Page page(stdout);
      report::write_part_summary(page, model, diagnosis);
      reply["summary"] = page.text();
    }
    if (request.contains("html")) {
      report::OutputFile file(request["html"]);
      report::write_html(model, diagnosis, {}, file);
      file.commit();
    }
    return reply;
  }

 private:
  bool has_grown() {
    const uint64_t size = loader_ ? loader_->frames.size() : 0;
    if (loader_ && loader_->frames.grow()) return loader_->frames.size() != size;
    model::LoadOptions options = with_names(report::html_load_options());
    options.annotate = true;
    loader_ = std::make_unique<model::Loader>(pool_.header().trace_path, std::move(options));
    return true;
  }

  // Each piece is read from the latest checkpoint, which is moved up now and then.
  model::Model read_piece(int64_t from_ns, int64_t now_ns) {
    constexpr size_t most_calls_read_again = 2000;
    const model::Time from = loader_->options.from =
        model::Time(model::Duration(from_ns - start_ns_));
    if (std::exchange(may_move_up_, false)) {
      start_ = model::checkpoint_at(*loader_, from, std::move(start_));
      known_faults_ = 0;
    }
    model::Model model = loader_->load_from(start_);
    model::Run& run = model.run;
    start_ns_ = run.start_monotonic_ns;
    run.until = model::Time(model::Duration(now_ns - start_ns_));
    run.end = std::max(run.end, run.until);
    // A result may come after its launch's piece, and is new then. No checkpoint can wait for one.
    std::vector<model::KernelFault>& faults = model.checks.faults;
    const size_t known = std::min(std::exchange(known_faults_, faults.size()), faults.size());
    faults.erase(faults.begin(), faults.begin() + static_cast<ptrdiff_t>(known));
    const size_t calls = model.calls.size() - model.past.calls;
    may_move_up_ = calls > most_calls_read_again &&
                   (calls > 10 * most_calls_read_again ||
                    std::ranges::all_of(model.checks.commands, [](const auto& it) {
                      return it.has_result || it.runs_unchanged;
                    }));
    return model;
  }

  static void rename(model::Model& model, const Json& request) {
    const Json names = request.value("names", Json::object());
    for (const model::SiteId id : model.sites.ids())
      if (std::string& file = model.sites[id].shown.file; names.contains(file)) file = names[file];
    if (!request.contains("title")) return;
    std::erase_if(model.run.facts, [](const auto& fact) { return fact.first == "argument"; });
    model.run.facts.emplace_back("argument", request["title"]);
  }

  drain::Pool pool_;
  std::unique_ptr<model::Loader> loader_;
  trace::Checkpoint start_;
  int64_t start_ns_ = 0,
          asked_ns_ = 0;  // of the run and the latest request, on the monotonic clock
  size_t known_faults_ = 0;
  bool may_move_up_ = false;
};

int follow_for_python(const Arguments& /*arguments*/) {
  PieceReader reader;
  std::string line;
  for (int c = 0; (c = getchar()) != EOF;) {
    line += static_cast<char>(c);
    if (c != '\n') continue;
    if (text::trim(line).empty()) break;
    puts(report::to_line(reader.answer(Json::parse(std::exchange(line, {})))).c_str());
    fflush(stdout);
  }
  return success;
}

}  // namespace

Command python_follow_command() {
  return with_suppression_options({.name = "python-follow",
                                   .summary = "Report piece by piece, for the Python package",
                                   .run = follow_for_python});
}

}  // namespace clwhy::cli
