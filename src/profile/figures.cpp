#include "profile/figures.hpp"

#include <numeric>

#include <algorithm>
#include <cmath>
#include "model/kernels.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::profile {
namespace {

using kernel::Operation;
using trace::Space;
using trace::Touch;

constexpr std::string_view operation_names[] = {"float",    "double",   "integer", "comparison",
                                                "division", "function", "atomic",  "barrier"};
static_assert(std::size(operation_names) == Operation::count);
constexpr double well_used = 0.6, few_conflicts = 1.5, mostly_active = 0.8, often = 16;
constexpr double small_table_bytes = 1024;  // which any device keeps at hand

// A line has run as often as the busiest statement on it. A loop's own line counts its iterations.
std::vector<Line> sum_lines(const Measures& measures) {
  const Outline& outline = measures.outline;
  std::vector<Line> lines(outline.lines.size());
  for (size_t i = 0; i < lines.size(); i++) {
    lines[i].site = measures.lines[i];
    for (const std::string_view name : operation_names) lines[i].operations.emplace_back(name, 0);
  }
  for (const Outline::Work& work : outline.work) {
    Line& line = lines[work.line];
    const double runs = measures.counts.executions[work.region];
    const Outline::Region& region = outline.regions[work.region];
    const bool is_statement =
        region.kind != Outline::Region::test && region.kind != Outline::Region::copy &&
        (region.parent < 0 || outline.regions[region.parent].kind != Outline::Region::test);
    const double outer = is_statement ? runs : measures.counts.executions[region.scope];
    line.executions = std::max(line.executions, std::min(runs, outer));
    for (size_t kind = 0; kind < Operation::count; kind++) {
      line.operations[kind].second += runs * work.operations[kind];
      if (kind != Operation::divisions) line.all_operations += runs * work.operations[kind];
    }
  }
  for (const Outline::Access& access : outline.accesses) {
    Line& line = lines[access.line];
    const double bytes = measures.runs(access) * bytes_of(measures.subject, outline, access);
    const bool is_local = access.space == Space::local;
    if (access.touch != Touch::store)
      (is_local ? line.local_bytes_loaded : line.bytes_loaded) += bytes;
    if (access.touch != Touch::load)
      (is_local ? line.local_bytes_stored : line.bytes_stored) += bytes;
  }
  return lines;
}

std::string stride_text(const std::optional<int64_t>& stride, std::string_view between) {
  if (!stride) return fmt::format("{} scatter", between);
  return *stride ? fmt::format("{} {} apart", between, distance_text(*stride))
                 : fmt::format("{} share it", between);
}

void summarize(const Measures& measures, const Outline::Access& access, Access& figures) {
  const AccessPattern& pattern = figures.pattern;
  if (!pattern.requests) return;
  std::vector<std::string> parts;
  if (pattern.item_stride || pattern.lanes > 1)
    parts.push_back(stride_text(pattern.item_stride, "work-items"));
  figures.is_remarkable = access.touch == Touch::atomic;
  if (pattern.iterates) parts.push_back(stride_text(pattern.iteration_stride, "iterations"));
  const auto remark = [&](bool holds, std::string words) {
    if (holds) parts.push_back(std::move(words));
    figures.is_remarkable |= holds;
  };
  // A value that all lanes share costs one fetch, however little of it they use.
  remark(access.space != Space::local && pattern.used_share < well_used &&
             (measures.traits.is_cpu || pattern.fetches > 1),
         fmt::format("uses {} of each {}", text::percent(pattern.used_share),
                     measures.traits.is_nvidia ? "sector" : "cache line"));
  remark(pattern.bank_ways() >= few_conflicts,
         fmt::format("{:.3g}-way bank conflicts", pattern.bank_ways()));
  remark(access.touch == Touch::atomic && pattern.same_address >= 2 && measures.runs_in_lanes(),
         fmt::format("{:.0f} at once on one address", pattern.same_address));
  remark(
      access.touch != Touch::store && access.touch != Touch::atomic &&
          figures.loads_per_value >= often &&
          (access.kept_in >= 0 || measures.counts.distinct_read[access.object] > small_table_bytes),
      fmt::format("each value of `{}` is loaded about {} times", figures.object,
                  large_number(std::stod(fmt::format("{:.2g}", figures.loads_per_value)))));
  figures.summary = text::join(parts, ", ");
}

std::vector<Access> describe_accesses(const Measures& measures) {
  constexpr std::string_view kinds[] = {"", "load", "store", "update", "atomic"};
  constexpr std::string_view spaces[] = {"", "global", "local", "constant", "private", "image"};
  const Outline& outline = measures.outline;
  std::vector<double> loaded(outline.objects.size());
  for (const Outline::Access& access : outline.accesses)
    if (access.touch != Touch::store && access.has_address)
      loaded[access.object] += measures.runs(access) * access.bytes;
  std::vector<Access> all;
  for (size_t i = 0; i < outline.accesses.size(); i++) {
    const Outline::Access& access = outline.accesses[i];
    const double distinct = measures.counts.distinct_read[access.object];
    all.push_back(
        {.line = access.line,
         .column = access.column,
         .expression = access.expression,
         .object = outline.objects[access.object].name,
         .kind = kinds[static_cast<size_t>(access.touch)],
         .space = spaces[static_cast<size_t>(access.space)],
         .bytes = bytes_of(measures.subject, outline, access),
         .executions = measures.runs(access),
         .pattern = measures.patterns.accesses[i],
         .loads_per_value = distinct > 0 ? std::max(1.0, loaded[access.object] / distinct) : 0});
    summarize(measures, access, all.back());
  }
  return all;
}

std::vector<Branch> describe_branches(const Measures& measures) {
  std::vector<Branch> all;
  const Counts& counts = measures.counts;
  for (uint32_t id = 0; id < measures.outline.regions.size(); id++) {
    const Outline::Region& region = measures.outline.regions[id];
    if (region.kind != Outline::Region::arm && region.kind != Outline::Region::loop) continue;
    Branch& branch = all.emplace_back(
        Branch{region.line, region.kind == Outline::Region::loop, counts.executions[region.parent],
               counts.executions[id], counts.most[id], active_share(measures, id)});
    if (branch.entries <= 0) continue;
    const double mean = branch.executions / branch.entries;
    branch.summary = branch.is_loop
                         ? fmt::format("{} iterations on average",
                                       mean < 10 ? fmt::format("{:.2g}", mean) : large_number(mean))
                         : fmt::format("an arm is taken {} of the time", text::percent(mean));
    branch.is_remarkable = branch.active_share < mostly_active && measures.runs_in_lanes();
    if (branch.active_share < mostly_active)
      branch.summary += fmt::format(", with {} of {} neighbouring work-items active",
                                    text::percent(branch.active_share), measures.traits.lanes);
  }
  return all;
}

// A source's text counts as a file's if the kernel's lines are in it at one same distance.
std::vector<SourceFile> find_files(const Measures& measures) {
  const model::Model& model = measures.subject.model;
  const model::Function& function = *model.function_of(measures.subject.launch);
  const kernel::Sources sources = model::sources_of(model, function.program, function.build);
  std::map<std::string, std::vector<size_t>> by_file;
  for (size_t i = 0; i < measures.lines.size(); i++) by_file[measures.lines[i].file].push_back(i);
  std::vector<SourceFile> files;
  for (const auto& [name, lines] : by_file) {
    const kernel::TwinPlace& first = measures.outline.lines[lines[0]];
    const kernel::Source& source = sources.at(first.unit);
    std::vector<std::string_view> texts{source.text};
    for (const kernel::Header& header : source.headers) texts.push_back(header.contents);
    const int64_t shift = int64_t{first.line} - measures.lines[lines[0]].line;
    SourceFile& file = files.emplace_back(SourceFile{name});
    for (const std::string_view text : texts) {
      std::vector<std::string> all = text::split(text, '\n');
      const auto is_there = [&](size_t i) {
        const auto at = static_cast<size_t>(measures.lines[i].line + shift - 1);
        return at < all.size() && all[at].starts_with(measures.lines[i].text);
      };
      if (!file.lines.empty() || !std::ranges::all_of(lines, is_there)) continue;
      file.first_line = 1 - std::min<int64_t>(shift, 0);
      file.lines.assign(all.begin() + std::max<int64_t>(shift, 0), all.end());
    }
  }
  return files;
}

}  // namespace

std::string distance_text(int64_t bytes) {
  constexpr int64_t kibibyte = 1024;
  return bytes % kibibyte ? text::count(std::abs(bytes), "byte") : text::bytes(std::abs(bytes));
}

double active_share(const Measures& measures, uint32_t region) {
  const std::vector<double>& active = measures.patterns.active_lanes;
  return std::min(1.0, active[region] / active[measures.outline.regions[region].parent]);
}

void add_figures(const Measures& measures, const std::map<uint32_t, double>& savings,
                 Profile& profile) {
  std::vector<Line> lines = sum_lines(measures);
  const std::vector<double> shares = line_shares(measures, savings);
  std::vector<bool> has_code(lines.size());
  for (const Outline::Work& work : measures.outline.work) has_code[work.line] = true;
  std::vector<size_t> order(lines.size()), place(lines.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {},
                    [&](size_t i) { return std::tie(lines[i].site.file, lines[i].site.line); });
  for (const size_t i : order) {
    place[i] = profile.lines.size() - (has_code[i] || profile.lines.empty() ? 0 : 1);
    if (!has_code[i]) continue;
    lines[i].share = shares[i];
    lines[i].is_calibrated = savings.contains(i);
    profile.lines.push_back(std::move(lines[i]));
  }
  profile.accesses = describe_accesses(measures);
  profile.branches = describe_branches(measures);
  for (Access& access : profile.accesses) access.line = place[access.line];
  for (Branch& branch : profile.branches) branch.line = place[branch.line];
  std::ranges::stable_sort(profile.accesses, {},
                           [](const Access& it) { return std::pair(it.line, it.column); });
  profile.files = find_files(measures);
}

}  // namespace clwhy::profile
