#include "report/coverage.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "model/check_notes.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::report {
namespace {

constexpr size_t most_gaps_shown = 12;

std::vector<Coverage::Kernel> cover_kernels(const model::Model& model) {
  std::unordered_map<model::CommandId, const model::CheckedCommand*> checked;
  for (const model::CheckedCommand& one : model.checks.commands) checked[one.command] = &one;
  std::vector<Coverage::Kernel> kernels(model.kernel_names.size());
  for (model::CommandId id(0); id.index() < model.commands.size(); id = id.next()) {
    const model::Function* function = model.function_of(id);
    if (!function || model.call_of(id).status != 0 || !model.covers(id)) continue;
    Coverage::Kernel& kernel = kernels[function->name_index];
    kernel.name = function->name;
    kernel.launches++;
    const model::CheckedCommand* one = checked.contains(id) ? checked[id] : nullptr;
    if (!one) {
      if (model.checks.asked != trace::checks::host)
        kernel.gaps["all of it: the checker was not at work in that call"]++;
    } else if (one->runs_unchanged) {
      kernel.gaps["all of it: " + text::join(one->gaps, "; ")]++;
    } else if (!one->has_result) {
      kernel.gaps["all of it: the launch failed, or the program ended before it did"]++;
    } else {
      kernel.checked_launches++;
      for (const std::string& gap : one->gaps) kernel.gaps[gap]++;
    }
  }
  std::erase_if(kernels, [](const Coverage::Kernel& kernel) { return !kernel.launches; });
  return kernels;
}

}  // namespace

Coverage::Coverage(const model::Model& model)
    : kernels(cover_kernels(model)), not_checked(model.checks.gaps) {
  uint64_t launches = 0, with_twin = 0;
  for (const Kernel& kernel : kernels) {
    launches += kernel.checked_launches;
    with_twin += kernel.checked_launches != 0;
    for (const auto& [gap, count] : kernel.gaps)
      not_checked.push_back(
          fmt::format("`{}` ({}), {}", kernel.name, text::count(count, "launch"), gap));
  }
  if (std::ranges::any_of(model.calls, [](const model::Call& call) {
        return call.api == trace::Api::clEnqueueCommandBufferKHR;
      }))
    not_checked.emplace_back("the kernels in command buffers");
  if (!model.run.complete()) not_checked.emplace_back("what the trace lacks");
  const std::string replayed_on = model::device_of_checked_replay(model);
  std::vector<std::string> done, left_out;
  for (const trace::checks::Name& check : trace::checks::names)
    if (check.bit == trace::checks::host && !replayed_on.empty())
      not_checked.emplace_back("the program's use of host memory, which no replay repeats");
    else if (!(model.checks.asked & check.bit))
      left_out.emplace_back(check.phrase);
    else if (check.bit != trace::checks::host)
      done.emplace_back(check.phrase);
  if (!left_out.empty())
    not_checked.push_back(text::join_and(left_out) + ", which --only left out");
  checked =
      fmt::format("Checked the program's calls{}, and {}.",
                  model.checks.asked & trace::checks::host ? " and its use of host memory" : "",
                  launches ? fmt::format("{} of {} for {}", text::count(launches, "launch"),
                                         text::count(with_twin, "kernel"), text::join_and(done))
                           : "no launch");
  if (!replayed_on.empty())
    checked += fmt::format(" The kernels ran in a replay on {}.", replayed_on);
}

void write_coverage(Page& page, const Coverage& coverage) {
  page.blank();
  page.paragraph(coverage.checked);
  if (coverage.is_whole()) return;
  page.paragraph("Not checked:", "", Style::yellow);
  const size_t shown = std::min(coverage.not_checked.size(), most_gaps_shown);
  for (const std::string& gap : std::span(coverage.not_checked).first(shown))
    page.paragraph(gap, "   ");
  if (shown < coverage.not_checked.size())
    page.paragraph(fmt::format("and {} more, which `report --json` lists",
                               coverage.not_checked.size() - shown),
                   "   ", Style::dim);
}

Json coverage_json(const model::Model& model) {
  if (!model.checks.asked) return {};
  const Coverage coverage(model);
  Json json{{"checks", Json::array()},
            {"complete", coverage.is_whole()},
            {"not_checked", coverage.not_checked},
            {"replayed_on", Json()},
            {"kernels", Json::array()}};
  if (const std::string device = model::device_of_checked_replay(model); !device.empty())
    json["replayed_on"] = device;
  for (const trace::checks::Name& check : trace::checks::names)
    if (model.checks.asked & check.bit) json["checks"].push_back(check.word);
  for (const Coverage::Kernel& kernel : coverage.kernels)
    json["kernels"].push_back({{"name", kernel.name},
                               {"launches", kernel.launches},
                               {"checked_launches", kernel.checked_launches}});
  return json;
}

}  // namespace clwhy::report
