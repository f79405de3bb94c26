#include "profile/counts.hpp"

#include <bit>
#include <cmath>

#include <algorithm>
#include "experiment/engine/child.hpp"

namespace clwhy::profile {
namespace {

using Layout = kernel::CountingLayout;

// Adding a work-item's counts to the totals takes atomics, so a larger launch is sampled.
constexpr uint64_t most_counted_items = 1 << 23, fewest_counted_groups = 4096;
constexpr uint64_t log_capacity = 1 << 20, wanted_entries = log_capacity / 4;
constexpr uint64_t most_logged_groups = 1 << 15;
constexpr double logged_iterations = 64, fewest_logged_iterations = 16;

uint64_t groups_of(const opencl::WorkSize& size, const opencl::Sizes& local) {
  uint64_t groups = 1;
  for (unsigned axis = 0; axis < size.dimensions; axis++)
    groups *= opencl::divide_up(size.global[axis], std::max<uint64_t>(1, local[axis]));
  return groups;
}

uint32_t count_shift(const opencl::WorkSize& size) {
  constexpr uint64_t largest_group = 4096;
  const uint64_t items = opencl::product(size.global, size.dimensions);
  const uint64_t groups = size.local ? groups_of(size, *size.local) : items / largest_group;
  const uint64_t every =
      std::min(opencl::divide_up(items, most_counted_items), groups / fewest_counted_groups);
  return every ? std::bit_width(every) - 1 : 0;
}

// Marks fall on each other as a table fills, at a known rate.
double distinct_bytes(const uint8_t* table, const Outline::Object& object) {
  constexpr double size = Layout::table_bytes;
  const auto blank = static_cast<double>(std::count(table, table + Layout::table_bytes, 0));
  const double sectors = -size * std::log(std::max(blank, 1.0) / size);
  const double bytes =
      std::ldexp(std::round(sectors), static_cast<int>(object.sample_shift)) * Layout::sector_bytes;
  return object.size ? std::min(bytes, static_cast<double>(object.size)) : bytes;
}

Counts read_counts(const Copies& copies, const char* buffer) {
  const Outline& outline = copies.outline();
  const opencl::WorkSize& size = copies.subject.size;
  const Layout layout(outline);
  const auto* header = reinterpret_cast<const uint32_t*>(buffer);
  const auto* totals = reinterpret_cast<const Layout::Total*>(buffer + layout.totals);
  const size_t regions = outline.regions.size();
  Counts counts{std::vector<double>(regions), std::vector<uint64_t>(regions)};
  std::vector<double> sampled(regions);
  for (size_t i = 0; i < Layout::slots * regions; i++) {
    (i < regions ? counts.executions : sampled)[i % regions] +=
        static_cast<double>(uint64_t{totals[i].high} << 32 | totals[i].low);
    counts.most[i % regions] = std::max<uint64_t>(counts.most[i % regions], totals[i].most);
  }
  const auto items = static_cast<double>(opencl::product(size.global, size.dimensions));
  const double counted = counts.executions[0] + sampled[0];
  const double weight = sampled[0] > 0 ? (items - counts.executions[0]) / sampled[0] : 0;
  for (size_t i = 0; i < regions; i++) counts.executions[i] += std::round(weight * sampled[i]);
  std::copy_n(header + Layout::local_size, 3, counts.local.begin());
  counts.groups = groups_of(size, counts.local);
  counts.counted_groups = std::llround(static_cast<double>(counts.groups) * counted / items);
  const auto* table = reinterpret_cast<const uint8_t*>(buffer + layout.tables);
  for (const Outline::Object& object : outline.objects)
    for (std::vector<double>* distinct : {&counts.distinct_read, &counts.distinct_written}) {
      distinct->push_back(distinct_bytes(table, object));
      table += Layout::table_bytes;
    }
  return counts;
}

// The header and the chances for a run that logs about `wanted` entries.
std::vector<uint32_t> plan_log(const Outline& outline, const Counts& counts, double wanted) {
  std::vector<uint32_t> words(Layout::header_words + outline.regions.size());
  const auto groups = static_cast<double>(counts.groups);
  double entries = 0;
  for (double iterations = logged_iterations;; iterations /= 2) {
    const auto chance = [&](uint32_t region) {
      const double runs = counts.executions[outline.regions[region].scope];
      return std::min(1.0, iterations * counts.executions[0] / std::max(1.0, runs));
    };
    entries = 0;
    for (uint32_t i = 0; i < outline.regions.size(); i++) {
      words[Layout::header_words + i] = static_cast<uint32_t>(std::ldexp(chance(i), 31));
      entries += chance(i) * counts.executions[i];
    }
    for (const Outline::Access& access : outline.accesses)
      entries += chance(access.region) * counts.executions[access.region];
    if (entries / groups <= wanted || iterations <= fewest_logged_iterations) break;
  }
  const double every =
      std::clamp(std::max(entries / wanted, groups / most_logged_groups), 1.0, groups);
  words[Layout::log_shift] =
      std::min<uint32_t>(std::ceil(std::log2(every)), std::bit_width(counts.groups) - 1);
  words[Layout::skip_unlogged] = !outline.groups_interact;
  words[Layout::log_capacity] = log_capacity;
  return words;
}

void count_and_log(const Copies& copies, const experiment::Cl& cl, experiment::Bench& bench,
                   bool with_log, char* buffer) {
  const Subject& subject = copies.subject;
  const Layout layout(copies.outline());
  const experiment::Built copy =
      bench.build_text(copies.counting_text(), copies.options(), subject.kernel);
  const ExtraBuffer extra(cl, bench, layout.log + log_capacity * sizeof(LogEntry));
  extra.pass_to(copy, subject.arguments.size());
  auto* header = reinterpret_cast<uint32_t*>(buffer);
  header[Layout::count_shift] = count_shift(subject.size);
  extra.write(0, buffer, layout.log);
  bench.run(copy, {subject.size});
  extra.read(0, buffer, layout.log);
  if (!with_log) return;

  // A log that overflows has parts of requests in it, and so is taken again with less.
  const Counts counts = read_counts(copies, buffer);
  uint32_t used = 0;
  for (const uint64_t wanted : {wanted_entries, wanted_entries / 16}) {
    const std::vector<uint32_t> plan =
        plan_log(copies.outline(), counts, static_cast<double>(wanted));
    extra.write(0, plan.data(), plan.size() * sizeof plan[0]);
    restore_inputs(bench, subject);
    bench.run(copy, {subject.size});
    extra.read(Layout::log_used * sizeof used, &used, sizeof used);
    if (used <= log_capacity) break;
  }
  header[Layout::log_used] = used <= log_capacity ? used : 0;
  extra.read(layout.log, buffer + layout.log, header[Layout::log_used] * sizeof(LogEntry));
}

}  // namespace

Counts count_launch(Copies& copies, bool with_log, model::Duration time_limit) {
  const Layout layout(copies.outline());
  const os::SharedMemory shared(layout.log + log_capacity * sizeof(LogEntry));
  os::ChildResult end;
  try {
    end = copies.on_bench(
        [&](const experiment::Cl& cl, experiment::Bench& bench) {
          count_and_log(copies, cl, bench, with_log, shared.as<char>());
        },
        {.time_limit = time_limit});
  } catch (const std::runtime_error& error) {
    if (copies.reconsider()) return count_launch(copies, with_log, time_limit);
    throw std::runtime_error(fmt::format("its counting copy failed ({})", error.what()));
  }
  if (!end.succeeded()) throw std::runtime_error("its counting copy " + end.describe());
  Counts counts = read_counts(copies, shared.as<char>());
  if (!counts.counted_groups) throw std::runtime_error("its counting copy counted nothing");
  const auto* log = reinterpret_cast<const LogEntry*>(shared.as<char>() + layout.log);
  counts.log.assign(
      log, log + std::min<uint64_t>(shared.as<uint32_t>()[Layout::log_used], log_capacity));
  return counts;
}

std::vector<uint32_t> count_by_item(const Copies& copies, const experiment::Cl& cl,
                                    experiment::Bench& bench, uint32_t region) {
  const Subject& subject = copies.subject;
  const Layout layout(copies.outline());
  std::vector<uint32_t> keys(opencl::product(subject.size.global, subject.size.dimensions));
  const experiment::Built copy =
      bench.build_text(copies.counting_text(), copies.options(), subject.kernel);
  const ExtraBuffer extra(cl, bench, layout.log + keys.size() * sizeof keys[0]);
  extra.pass_to(copy, subject.arguments.size());
  uint32_t header[Layout::header_words] = {};
  header[Layout::key_region] = region + 1;
  extra.write(0, header, sizeof header);
  restore_inputs(bench, subject);
  bench.run(copy, {subject.size});
  extra.read(layout.log, keys.data(), keys.size() * sizeof keys[0]);
  return keys;
}

double bytes_of(const Subject& subject, const Outline& outline, const Outline::Access& access) {
  if (access.space != trace::Space::image) return access.bytes;
  const std::optional<size_t> store = store_of(subject, outline.objects[access.object]);
  if (!store) return 0;
  return static_cast<double>(
      subject.model.memory(subject.arguments[outline.objects[access.object].argument - 1].object)
          .image.pixel_bytes);
}

Work work_of(const Subject& subject, const Outline& outline, const Counts& counts) {
  using kernel::Operation;
  Work work;
  for (const Outline::Work& part : outline.work) {
    const double runs = counts.executions[part.region];
    work.flops += runs * (part.operations[Operation::floats] + part.operations[Operation::doubles]);
    work.double_flops += runs * part.operations[Operation::doubles];
    work.integer_operations += runs * part.operations[Operation::integers];
    work.function_calls += runs * part.operations[Operation::functions];
  }
  // What has no address to mark, such as a pixel, is taken to be touched once.
  std::vector<double> unmarked(outline.objects.size());
  for (const Outline::Access& access : outline.accesses) {
    if (access.space == trace::Space::local) continue;
    const double bytes = counts.executions[access.region] * bytes_of(subject, outline, access);
    work.bytes += access.touch >= trace::Touch::update ? 2 * bytes : bytes;
    if (!access.has_address) unmarked[access.object] += bytes;
  }
  for (size_t i = 0; i < unmarked.size(); i++)
    work.footprint_bytes += counts.distinct_read[i] + counts.distinct_written[i] +
                            std::min(unmarked[i], static_cast<double>(outline.objects[i].size));
  return work;
}

}  // namespace clwhy::profile
