#include "report/top.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "model/describe.hpp"
#include "report/accounting.hpp"
#include "report/findings.hpp"
#include "report/system.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::report {
namespace {

using namespace std::chrono_literals;

class TopScreen {
 public:
  TopScreen(Page& page, const Snapshot& latest, const Snapshot& before)
      : page_(page),
        latest_(latest),
        before_(before),
        span_(std::max<model::Duration>(latest.now - before.now, 1ns)) {}

  void write() {
    write_state();
    write_flow();
    write_open_calls();
    write_rows("Kernel", "Launches/s", &diagnose::Statistics::kernels,
               [](const diagnose::KernelStatistics& it) {
                 return Row{it.name, it.launches, it.estimated_total};
               });
    write_rows("Call", "Calls/s", &diagnose::Statistics::calls,
               [](const diagnose::CallStatistics& it) {
                 return Row{std::string(trace::name_of(it.api)), it.count, it.total};
               });
    write_latest_findings();
  }

 private:
  static constexpr size_t most_rows = 4;
  struct Row {
    std::string name;
    uint64_t count = 0;
    model::Duration time{};
  };

  double per_second(uint64_t now, uint64_t then) const {
    return static_cast<double>(now - std::min(now, then)) /
           std::chrono::duration<double>(span_).count();
  }
  std::string rate(uint64_t now, uint64_t then) const {
    const double value = per_second(now, then);
    return value > 0 && value < 10 ? fmt::format("{:.1f}", value)
                                   : text::count(std::llround(value));
  }
  double share(model::Duration time) const { return std::max(0.0, 1.0 * time / span_); }

  void write_state() {
    const model::Run& run = model_.run;
    const std::vector<std::string> words = run.all_facts("argument");
    if (latest_.is_live)
      page_.heading(fmt::format("{} · running for {} · {}",
                                words.empty() ? "The program" : text::base_name(words[0]),
                                text::duration(latest_.now.time_since_epoch()),
                                text::count(now_.statistics.call_count(), "call")));
    else
      page_.heading(run_headline(model_, now_.statistics));
    const auto bytes = [&](uint64_t Snapshot::*field) {
      return text::bytes(std::llround(per_second(latest_.*field, before_.*field)));
    };
    page_.line(
        {{before_.now > model::Time() ? "Last " + text::duration(span_) + ": " : "Whole run: ",
          Style::dim},
         {fmt::format("{} calls/s, {} launches/s, {}/s up, {}/s down",
                      rate(now_.statistics.call_count(), then_.statistics.call_count()),
                      rate(now_.statistics.launches, then_.statistics.launches),
                      bytes(&Snapshot::bytes_to_device), bytes(&Snapshot::bytes_to_host))}});
    page_.line({{"Memory: ", Style::dim},
                {fmt::format("{} in {}", text::bytes(latest_.live_bytes),
                             text::count(latest_.live_buffers, "buffer"))}});
  }

  void write_flow() {
    constexpr size_t bar_width = 20, most_parts = 3;
    for (const diagnose::DeviceUse& use : now_.accounting.devices) {
      model::Duration busy = use.busy;
      for (const diagnose::DeviceUse& old : then_.accounting.devices)
        if (before_.analysis.model.number_of(old.device) == model_.number_of(use.device))
          busy -= old.busy;
      const double part = std::min(share(busy), 1.0);
      const std::string drawn = bar(part, bar_width);
      page_.line({{"Busy: ", Style::dim},
                  {drawn + std::string(bar_width - std::min(bar_width, text::width(drawn)), ' '),
                   Style::green},
                  {fmt::format(" {}{} {}", use.estimated ? "~" : "", text::percent(part),
                               model_.device(use.device).name)}});
    }
    diagnose::Parts gained;
    for (const diagnose::Part part : now_.accounting.parts.ranked())
      gained[part] =
          std::max(now_.accounting.parts[part] - then_.accounting.parts[part], model::Duration());
    std::vector<std::string> parts;
    for (const diagnose::Part part : gained.ranked())
      if (parts.size() < most_parts)
        parts.push_back(fmt::format("{} {}", text::percent(1.0 * gained[part] / gained.total()),
                                    label_of(part)));
    if (!parts.empty()) page_.line({{"Time: ", Style::dim}, {text::join(parts, ", ")}});
  }

  void write_open_calls() {
    constexpr model::Duration longer_than_a_pass = 1s;
    size_t shown = 0;
    for (const model::CallId id : model_.unreturned_calls)
      if (const model::Call& call = model_.calls[id];
          latest_.is_live && latest_.now - call.begin >= longer_than_a_pass && shown++ < most_rows)
        page_.line({{fmt::format("Thread {} has been in {} for {}, at {}",
                                 model_.threads[call.thread].number, call.name(),
                                 text::duration(latest_.now - call.begin),
                                 model::describe_site(model_, id)),
                     Style::yellow}});
  }

  template <class Table, class ToRow>
  void write_rows(const char* title, const char* rate_title, Table diagnose::Statistics::*table,
                  ToRow to_row) {
    std::map<std::string, Row> earlier;
    for (const auto& each : then_.statistics.*table) earlier[to_row(each).name] = to_row(each);
    std::vector<Row> rows;
    for (const auto& each : now_.statistics.*table) rows.push_back(to_row(each));
    if (rows.empty()) return;
    const auto gained = [&](const Row& row) {
      const Row& old = earlier[row.name];
      return row.count > old.count ? std::pair(std::max(row.time - old.time, model::Duration()),
                                               row.count - old.count)
                                   : std::pair(model::Duration(), uint64_t{0});
    };
    std::ranges::stable_sort(rows, std::greater(), gained);
    std::vector<std::vector<std::string>> cells = {{title, rate_title, "Time", "Mean", "In all"}};
    for (const Row& row : std::span(rows).first(std::min(rows.size(), most_rows))) {
      const auto [time, count] = gained(row);
      cells.push_back({row.name, rate(count, 0), time.count() ? text::percent(share(time)) : "-",
                       time.count() ? text::duration(time / count) : "-", text::count(row.count)});
    }
    page_.blank();
    page_.table("lrrrr", cells, "");
  }

  void write_latest_findings() {
    constexpr size_t most = 10;
    page_.blank();
    size_t number = 0;
    for (const diagnose::Finding& finding : now_.findings)
      if (!finding.minor && number < most) write_finding_headline(page_, model_, finding, ++number);
    const std::string none = write_suppressed(page_, now_.suppressed);
    if (!number) page_.line({{none + (latest_.is_live ? " so far." : "."), Style::green}});
  }

  Page& page_;
  const Snapshot &latest_, &before_;
  const model::Model& model_ = latest_.analysis.model;
  const diagnose::Diagnosis &now_ = latest_.analysis.diagnosis, &then_ = before_.analysis.diagnosis;
  model::Duration span_;
};

}  // namespace

void write_top(Page& page, const Snapshot& latest, const Snapshot* before) {
  const Snapshot start;
  TopScreen(page, latest, before ? *before : start).write();
}

}  // namespace clwhy::report
