#include "report/accounting.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "model/describe.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::report {
namespace {

using diagnose::Accounting;
using diagnose::Part;
using model::Duration;
using model::Model;

double fraction_of(Duration part, Duration whole) {
  return whole.count() > 0 ? 1.0 * part / whole : 0;
}

// "kernels 80%, host code 15%": at most `limit` parts, of a twentieth or more.
std::string main_parts(const diagnose::Parts& parts, size_t limit) {
  std::vector<std::string> words;
  for (const Part part : parts.ranked())
    if (words.size() < limit && parts[part] * 20 >= parts.total())
      words.push_back(fmt::format("{} {}", label_of(part),
                                  text::percent(fraction_of(parts[part], parts.total()))));
  return text::join(words, ", ");
}

bool mostly_estimated(const Accounting& accounting) {
  return accounting.estimated * 100 >= accounting.wall;
}

void write_estimate_note(Page& page, const Accounting& accounting) {
  if (!mostly_estimated(accounting)) return;
  page.paragraph(
      fmt::format("~ is an estimate: {} is in untimed commands, placed by the waits around them.",
                  text::duration(accounting.estimated)),
      "  ", Style::dim);
}

std::string part_time(const Accounting& accounting, Part part) {
  const bool from_commands =
      part == Part::kernels || part == Part::transfers || part == Part::latency;
  return (from_commands && mostly_estimated(accounting) ? "~" : "") +
         text::duration(accounting.parts[part]);
}

std::string use_in_words(const Model& model, const Accounting& accounting,
                         const diagnose::DeviceUse& use) {
  const std::string device =
      accounting.devices.size() > 1 ? model.device(use.device).name : "The device";
  if (use.estimated && use.first == use.last)
    return device + " has no busy time to show, since no command was timed.";
  return fmt::format("{} was busy for {}{} and idle for {} between its first command and its last.",
                     device, use.estimated ? "about " : "", text::duration(use.busy),
                     text::duration(use.idle));
}

bool is_large(const diagnose::Gap& gap, const Accounting& accounting) {
  return (gap.end - gap.begin) * 50 >= accounting.wall;
}

void write_phases(Page& page, const Accounting& accounting, size_t limit) {
  if (accounting.phases.empty()) return;
  std::vector<const diagnose::Phase*> shown;
  for (const diagnose::Phase& phase : accounting.phases) shown.push_back(&phase);
  std::stable_sort(shown.begin(), shown.end(), [](const auto* a, const auto* b) {
    return a->parts.total() > b->parts.total();
  });
  shown.resize(std::min(limit, shown.size()));
  std::sort(shown.begin(), shown.end());
  std::vector<std::vector<std::string>> rows = {{"Phase", "Count", "Time", "Mostly"}};
  for (const diagnose::Phase* phase : shown)
    rows.push_back({std::string(2 * std::min(phase->depth, 4U), ' ') + phase->name,
                    text::count(phase->count), text::duration(phase->parts.total()),
                    main_parts(phase->parts, 3)});
  if (accounting.phases.size() > limit)
    rows.push_back({fmt::format("and {} more", text::count(accounting.phases.size() - limit))});
  page.table("lrrl", rows);
}

void write_gaps(Page& page, const Model& model, const Accounting& accounting,
                const diagnose::DeviceUse& use) {
  constexpr size_t gaps_shown = 5;
  std::vector<std::vector<std::string>> rows = {{"Idle for", "At", "Until", "Meanwhile"}};
  for (const diagnose::Gap& gap : use.gaps) {
    if (rows.size() > gaps_shown || !is_large(gap, accounting)) break;
    std::string meanwhile = main_parts(gap.host, 2);
    const diagnose::Part largest = gap.host.largest();
    if (gap.longest_call && largest != Part::host && largest != Part::launch_compile &&
        gap.longest_call_took * 2 >= gap.end - gap.begin)
      meanwhile =
          fmt::format("{}, in {}", main_parts(gap.host, 1), trace::name_of(*gap.longest_call));
    rows.push_back({text::duration(gap.end - gap.begin),
                    text::duration(gap.begin.time_since_epoch()),
                    describe_site(model, gap.next_site), meanwhile});
  }
  if (rows.size() > 1) page.table("rrll", rows);
}

}  // namespace

std::string bar(double share, size_t width) {
  static constexpr const char* partial[] = {"", "▏", "▎", "▍", "▌", "▋", "▊", "▉"};
  const auto eighths = static_cast<size_t>(
      std::lround(std::clamp(share, 0.0, 1.0) * 8 * static_cast<double>(width)));
  std::string drawn;
  for (size_t i = 0; i < eighths / 8; i++) drawn += "█";
  return drawn + partial[eighths == 0 && share > 0 ? 1 : eighths % 8];
}

void write_brief_accounting(Page& page, const Model& model, const Accounting& accounting) {
  if (model.calls.empty()) return;
  // Each part stays on one line, and small ones are left to `report`.
  std::vector<std::string> items;
  Duration rest{};
  for (const Part part : accounting.parts.ranked()) {
    if (accounting.parts[part] * 100 < accounting.wall)
      rest += accounting.parts[part];
    else
      items.push_back(
          fmt::format("{} {} ({})", label_of(part), part_time(accounting, part),
                      text::percent(fraction_of(accounting.parts[part], accounting.wall))));
  }
  if (rest.count() > 0) items.push_back("the rest " + text::duration(rest));
  page.blank();
  std::string_view label = "Time: ";
  for (size_t next = 0; next < items.size(); label = "      ") {
    std::string line = items[next++];
    while (next < items.size() &&
           label.size() + text::width(line + items[next]) + 3 <= page.columns())
      line += " · " + items[next++];
    page.line({{std::string(label), Style::bold}, {line}});
  }
  for (const diagnose::DeviceUse& use :
       std::span(accounting.devices).first(std::min<size_t>(2, accounting.devices.size())))
    page.paragraph(use_in_words(model, accounting, use), "      ", Style::dim);
  write_phases(page, accounting, 4);
}

void write_accounting(Page& page, const Model& model, const Accounting& accounting) {
  if (model.calls.empty()) return;
  std::vector<std::vector<std::string>> rows = {{"Where the time went", "Time", "Share", ""}};
  for (const Part part : accounting.parts.ranked()) {
    const double share = fraction_of(accounting.parts[part], accounting.wall);
    rows.push_back({std::string(label_of(part)), part_time(accounting, part), text::percent(share),
                    bar(share, 30)});
  }
  page.blank();
  page.table("lrrl", rows, "");
  write_estimate_note(page, accounting);
  page.blank();
  write_phases(page, accounting, 30);
  for (const diagnose::DeviceUse& use : accounting.devices) {
    page.blank();
    page.paragraph(use_in_words(model, accounting, use));
    write_gaps(page, model, accounting, use);
  }
}

}  // namespace clwhy::report
