// clwhy top
#include "report/top.hpp"

#include <thread>

#include "cli/command.hpp"
#include "cli/suppressions.hpp"
#include "cli/whole_trace.hpp"
#include "os/terminal.hpp"
#include "record/collect/recovery.hpp"
#include "record/collect/trace_file.hpp"
#include "text/units.hpp"
#include "trace/ticks.hpp"

namespace clwhy::cli {
namespace {

using TopClock = std::chrono::steady_clock;

// Reads what is added to a trace, also when `--keep-last` or a new run replaces the file.
class Follower {
 public:
  explicit Follower(std::string path) : path_(std::move(path)) {}

  void look() {
    // Asked first, so that no records are missed of a run that ends meanwhile.
    const bool is_live = collect::is_being_recorded(path_);
    const int64_t now_ns = static_cast<int64_t>(os::monotonic_ns());
    before_ = std::exchange(latest_, std::nullopt);
    if (!loader_ || !loader_->frames.grow()) open();
    report::Snapshot& snapshot = latest_.emplace();
    diagnose::Tally tally = survey_->advance();
    tally.merge(survey_->total);
    snapshot.bytes_to_device = tally.bytes_to_device;
    snapshot.bytes_to_host = tally.bytes_to_host;
    snapshot.live_buffers = tally.ending ? tally.ending->live_buffers : 0;
    snapshot.live_bytes = tally.ending ? tally.ending->live_bytes : 0;
    snapshot.analysis = diagnose::analysis_of(*loader_, std::move(tally));
    suppressions().apply(snapshot.analysis);
    const model::Run& run = snapshot.analysis.model.run;
    snapshot.is_live = is_live;
    snapshot.now = run.end;
    // Nothing is written while the program makes no calls.
    const model::Time now{model::Duration(now_ns - run.start_monotonic_ns)};
    if (is_live && now - run.end > std::chrono::milliseconds(400)) snapshot.now = now;
    if (!is_live || (before_ && before_->now >= snapshot.now)) before_.reset();
  }

  bool is_live() const { return latest_->is_live; }
  report::Page page() const {
    report::Page page(stdout);
    report::write_top(page, *latest_, before_ ? &*before_ : nullptr);
    return page;
  }

 private:
  void open() {
    const std::optional<uint32_t> run = collect::run_of_trace(path_);
    loader_ = std::make_unique<model::Loader>(path_, loader_ ? loader_->options : with_names({}));
    const auto& beginning = loader_->frames.beginning();
    if (std::exchange(run_, run) != run) {
      before_.reset();
    } else if (survey_ && (!beginning || beginning->checkpoint.position.record <=
                                             survey_->frontier.position.record)) {
      return survey_->use(*loader_);
    }
    survey_.emplace(*loader_, diagnose::SurveyOptions());
  }

  std::string path_;
  std::optional<uint32_t> run_;
  std::unique_ptr<model::Loader> loader_;
  std::optional<diagnose::Survey> survey_;
  std::optional<report::Snapshot> latest_, before_;
};

void follow_on_screen(Follower& follower, model::Duration interval) {
  const os::FullScreen screen;
  for (auto next = TopClock::now() + interval; follower.is_live();) {
    screen.show(follower.page().text());
    if (const char key = screen.wait_for_key(next - TopClock::now()); key == 'q' || key == 'Q')
      return;
    if (TopClock::now() < next) continue;
    next = TopClock::now() + interval;
    follower.look();
  }
}

int run_top(const Arguments& arguments) {
  const model::Duration interval = text::parse_duration(arguments.get("--interval", "1s"), "s");
  if (interval < std::chrono::milliseconds(250))
    throw text::BadInput("--interval takes 250ms or more, which is how often a trace is written");
  Follower follower(arguments.get("TRACE"));
  const bool once = arguments.has("--once");
  try {
    follower.look();
    if (follower.is_live() && !once && os::is_terminal(stdout))
      follow_on_screen(follower, interval);
    else
      while (follower.is_live()) {
        std::this_thread::sleep_for(interval);
        follower.look();
        if (once || !follower.is_live()) break;
        follower.page().print();
        fputc('\n', stdout);
        fflush(stdout);
      }
  } catch (const diagnose::IsChecked&) {
    throw text::BadInput(
        "this run is checked, so its times are not the program's; `clwhy report` gives its "
        "findings so far");
  }
  follower.page().print();
  return success;
}

}  // namespace

Command top_command() {
  return {"top",
          "Watch a program while it is being recorded",
          "Shows the rates of calls, launches and transfers, how busy each device is, calls that "
          "are stuck, and the findings so far. It only reads the trace, and ends with the run, or "
          "on q. Without a terminal it prints one screen after another.",
          {{"TRACE", "", "The trace that `clwhy run` is writing"},
           {"--interval", "TIME", "The time between screens (default 1s)"},
           {"--once", "", "Print one screen, after one interval"}},
          {"clwhy top app.clwhy", "clwhy top app.clwhy --once"},
          run_top};
}

}  // namespace clwhy::cli
