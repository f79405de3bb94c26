#include "cli/part.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "cli/whole_trace.hpp"
#include "experiment/script/from_model.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::cli {
namespace {

model::Time time_option(const Arguments& arguments, std::string_view key, model::Time otherwise) {
  if (!arguments.has(key)) return otherwise;
  try {
    return model::Time(text::parse_duration(arguments.get(key), "s"));
  } catch (const text::BadInput& error) {
    throw text::BadInput(fmt::format(
        "{} takes a time since the start of the run, like 90s or 1500ms: {}", key, error.what()));
  }
}

size_t index_of_finding(const std::vector<diagnose::Finding>& findings, const std::string& typed) {
  const std::string word = text::lower_case(text::trim(typed));
  size_t number = 0;
  const bool is_number = std::from_chars(word.data(), word.data() + word.size(), number).ptr ==
                         word.data() + word.size();
  if (is_number && number >= 1 && number <= findings.size()) return number - 1;
  for (size_t i = 0; i < findings.size(); i++)
    if (findings[i].rule == word) return i;
  if (findings.empty())
    throw text::BadInput("the trace has no findings; leave out --finding for the whole run");
  throw text::BadInput(
      fmt::format("there is no finding `{}`: the trace has {}, which `clwhy report` lists", typed,
                  text::count(findings.size(), "finding")));
}

// The same finding in another model of the run: of that rule and line, and nearest in time.
std::optional<size_t> counterpart(const model::Model& model, const diagnose::Finding& wanted,
                                  const Replayable& other) {
  const auto distance = [&](const diagnose::Finding& it) {
    if (!it.call || !wanted.call)
      return std::tuple(it.rule != wanted.rule, !it.call != !wanted.call, model::Duration());
    const model::Call &a = model.calls[wanted.call], &b = other.model.calls[it.call];
    const model::Frame &line = model.sites[a.site].shown,
                       &other_line = other.model.sites[b.site].shown;
    return std::tuple(it.rule != wanted.rule,
                      line.line != other_line.line || line.file != other_line.file,
                      abs(a.begin - b.begin));
  };
  const auto nearest = std::ranges::min_element(other.findings, {}, distance);
  if (nearest == other.findings.end() || nearest->rule != wanted.rule) return std::nullopt;
  return nearest - other.findings.begin();
}

}  // namespace

Command with_part_options(Command command) {
  command.options.push_back(
      {"--from", "TIME", "Only the part of the run from this time on, such as 90s"});
  command.options.push_back({"--to", "TIME", "Only the part of the run before this time"});
  return command;
}

model::LoadOptions with_part(const Arguments& arguments, model::LoadOptions options) {
  options.from = time_option(arguments, "--from", options.from);
  options.until = time_option(arguments, "--to", options.until);
  if (options.until <= options.from) throw text::BadInput("--to must be later than --from");
  return options;
}

Replayable load_for_finding(const Arguments& arguments, Incomplete incomplete) {
  model::Loader loader =
      open_whole(arguments.get("TRACE"), with_part(arguments, experiment::script_load_options()));
  diagnose::Analysis analysis = analyse_trace(loader, incomplete);
  std::vector<diagnose::Finding>& findings = analysis.diagnosis.findings;
  const size_t chosen = index_of_finding(findings, arguments.get("--finding"));
  if (!analysis.diagnosis.windows) return {std::move(analysis.model), std::move(findings), chosen};

  // Only the whole run has all the data that its kernels were given.
  const bool takes_all = analysis.model.run.fact("capture") == "on" &&
                         analysis.diagnosis.statistics.call_count() <= experiment::max_calls;
  Replayable near{takes_all ? loader.load_part() : diagnose::load_around(loader, analysis, chosen)};
  near.findings = diagnose::diagnose(near.model).findings;
  const std::optional<size_t> found = counterpart(analysis.model, findings[chosen], near);
  if (!found)
    throw text::BadInput(
        fmt::format("finding {} ({}) shows only over a long stretch of the run; --from and --to "
                    "choose one of up to {}",
                    chosen + 1, findings[chosen].rule,
                    text::count(diagnose::most_calls_of_a_part_at_once, "call")));
  near.chosen = *found;
  return near;
}

}  // namespace clwhy::cli
