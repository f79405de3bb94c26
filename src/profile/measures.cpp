// The model only has to rank a kernel's parts. Its weights are those of common hardware, in slots:
// the time for which a compute unit is busy with one simple instruction.
#include "profile/measures.hpp"

#include <numeric>

#include <cmath>
#include <limits>
#include "model/kernels.hpp"

namespace clwhy::profile {
namespace {

using kernel::Operation;
using trace::Space;

struct Weights {
  double slots_per_cycle, float_operation, integer_operation, division, function, barrier;
  double access, fetch, bank_pass, atomic, contended_atomic;
  double bytes_per_unit_cycle, double_ratio;  // where no ceilings are known
};
constexpr Weights gpu_weights{4, 0.6, 0.5, 10, 25, 24, 4, 2, 4, 16, 8, 8, 16};
constexpr Weights cpu_weights{2, 1, 0.3, 8, 40, 2, 1, 16, 0, 30, 60, 3, 1};

class CostModel {
 public:
  explicit CostModel(const Measures& measures)
      : m_(measures),
        traits_(measures.traits),
        weights_(traits_.is_cpu ? cpu_weights : gpu_weights),
        cycle_ns_(1e3 / static_cast<double>(traits_.megahertz * traits_.compute_units)),
        slot_ns_(cycle_ns_ / weights_.slots_per_cycle),
        byte_ns_(cycle_ns_ / weights_.bytes_per_unit_cycle),
        double_ratio_(weights_.double_ratio) {
    const probe::Ceilings ceilings = measures.ceilings.value_or(probe::Ceilings());
    if (ceilings.bytes_per_second) byte_ns_ = 1e9 / static_cast<double>(ceilings.bytes_per_second);
    if (ceilings.double_flops_per_second && measures.runs_in_lanes())
      double_ratio_ = std::max(1.0, static_cast<double>(ceilings.peak_flops_per_second) /
                                        static_cast<double>(ceilings.double_flops_per_second));
    object_bytes_.resize(m_.outline.objects.size());
    for (const Outline::Access& access : m_.outline.accesses)
      object_bytes_[access.object] += bytes_moved(access);
  }

  Cost of(const Outline::Work& work) const {
    const auto& count = work.operations;
    const double each = issues(work.region) * slot_ns_;
    // A CPU's vectors rarely reach the functions.
    const double calls = traits_.is_cpu ? m_.counts.executions[work.region] * slot_ns_ : each;
    return {each * (weights_.float_operation *
                        (count[Operation::floats] + double_ratio_ * count[Operation::doubles]) +
                    weights_.integer_operation *
                        (count[Operation::integers] + count[Operation::comparisons])),
            each * (weights_.division * count[Operation::divisions] +
                    weights_.barrier * count[Operation::barriers]) +
                calls * weights_.function * count[Operation::functions]};
  }

  Cost of(const Outline::Access& access, const AccessPattern& pattern) const {
    const double times = access.touch == trace::Touch::update ? 2 : 1;
    const double each = times * issues(access.region) * slot_ns_;
    Cost cost{each * weights_.access};
    if (access.space == Space::local) {
      cost.avoidable =
          each * weights_.bank_pass * (pattern.bank_passes - pattern.least_bank_passes);
    } else {
      cost.avoidable =
          times * m_.runs(access) * wasted_fetches(access, pattern) * weights_.fetch * slot_ns_;
      if (object_bytes_[access.object] > 0)
        cost.memory =
            footprint(access) * byte_ns_ * bytes_moved(access) / object_bytes_[access.object];
    }
    if (access.touch == trace::Touch::atomic) cost.avoidable += atomic_ns(access, pattern);
    return cost;
  }

 private:
  double issues(uint32_t region) const {
    return m_.counts.executions[region] /
           (m_.runs_in_lanes() ? m_.patterns.active_lanes[region] : 1);
  }
  double bytes_moved(const Outline::Access& access) const {
    return m_.runs(access) * bytes_of(m_.subject, m_.outline, access);
  }
  double footprint(const Outline::Access& access) const {
    const double marked =
        m_.counts.distinct_read[access.object] + m_.counts.distinct_written[access.object];
    return marked > 0 ? marked
                      : std::min(object_bytes_[access.object],
                                 static_cast<double>(m_.outline.objects[access.object].size));
  }

  // For each execution by a work-item. A CPU's first cache holds a small object whatever the order.
  double wasted_fetches(const Outline::Access& access, const AccessPattern& pattern) const {
    constexpr double first_cache_bytes = 32 << 10;
    if (!pattern.requests || (traits_.is_cpu && footprint(access) < first_cache_bytes)) return 0;
    const auto fetch = static_cast<double>(traits_.fetch_bytes);
    const double in_lanes =
        (pattern.fetches - std::ceil(pattern.lanes * access.bytes / fetch)) / pattern.lanes;
    const double alone = access.bytes / fetch * (1 / pattern.used_share - 1);
    return std::max({0.0, m_.runs_in_lanes() ? in_lanes : 0, traits_.is_cpu ? alone : 0});
  }

  // Those on one sector take turns, whichever compute unit they come from.
  double atomic_ns(const Outline::Access& access, const AccessPattern& pattern) const {
    const double sectors =
        std::max(1.0, footprint(access) / 2 / kernel::CountingLayout::sector_bytes);
    const double alone =
        weights_.atomic * slot_ns_ *
        (traits_.is_cpu ? m_.runs(access) : issues(access.region) * pattern.same_address);
    if (access.space == Space::local) return alone;
    return alone + m_.runs(access) * weights_.contended_atomic * slot_ns_ *
                       std::min(1.0, static_cast<double>(traits_.compute_units) / sectors);
  }

  const Measures& m_;
  const Traits& traits_;
  const Weights& weights_;
  double cycle_ns_, slot_ns_, byte_ns_, double_ratio_;
  std::vector<double> object_bytes_;
};

Costs model_costs(const Measures& measures) {
  const CostModel model(measures);
  const Outline& outline = measures.outline;
  Costs costs{.total = std::numeric_limits<double>::min()};
  for (const Outline::Work& work : outline.work)
    costs.total += costs.work.emplace_back(model.of(work)).all();
  for (size_t i = 0; i < outline.accesses.size(); i++)
    costs.total +=
        costs.accesses.emplace_back(model.of(outline.accesses[i], measures.patterns.accesses[i]))
            .all();
  return costs;
}

// By line, as parts of the model's time.
struct LineCosts {
  std::vector<double> fixed, removable;
};

LineCosts costs_by_line(const Measures& measures) {
  const Outline& outline = measures.outline;
  LineCosts lines{std::vector<double>(outline.lines.size()),
                  std::vector<double>(outline.lines.size())};
  const auto add = [&](const auto& part, const Cost& cost) {
    lines.fixed[part.line] += cost.plain / measures.costs.total;
    (part.is_removable ? lines.removable : lines.fixed)[part.line] +=
        (cost.all() - cost.plain) / measures.costs.total;
  };
  for (size_t i = 0; i < outline.work.size(); i++) add(outline.work[i], measures.costs.work[i]);
  for (size_t i = 0; i < outline.accesses.size(); i++)
    add(outline.accesses[i], measures.costs.accesses[i]);
  return lines;
}

}  // namespace

bool Measures::is_in_loop(uint32_t region) const {
  for (int32_t at = static_cast<int32_t>(region); at >= 0; at = outline.regions[at].parent)
    if (outline.regions[at].kind == Outline::Region::loop) return true;
  return false;
}

bool Measures::lies_within(uint32_t region, uint32_t outer) const {
  for (int32_t at = static_cast<int32_t>(region); at >= 0; at = outline.regions[at].parent)
    if (at == static_cast<int32_t>(outer)) return true;
  return false;
}

double Measures::gain_without(double cost) const {
  constexpr double least_left = 0.1;
  return 1 / std::max(least_left, 1 - cost / costs.total);
}

double Measures::cost_within(uint32_t region) const {
  double sum = 0;
  for (size_t i = 0; i < outline.work.size(); i++)
    if (lies_within(outline.work[i].region, region)) sum += costs.work[i].all();
  for (size_t i = 0; i < outline.accesses.size(); i++)
    if (lies_within(outline.accesses[i].region, region))
      sum += costs.accesses[i].plain + costs.accesses[i].avoidable;
  return sum;
}

Measures measures_of(const Subject& subject, const Outline& outline, const Traits& traits,
                     Counts counts, const CompilerFacts& compiler,
                     const std::optional<probe::Ceilings>& ceilings) {
  Measures measures{.subject = subject,
                    .outline = outline,
                    .traits = traits,
                    .counts = std::move(counts),
                    .compiler = compiler,
                    .ceilings = ceilings};
  measures.patterns = find_patterns(outline, measures.counts, traits);
  measures.occupancy =
      occupancy_of(traits, compiler, measures.group_size(), measures.counts.groups);
  for (const kernel::TwinPlace& line : outline.lines)
    measures.lines.push_back(model::named_site(subject.model,
                                               subject.model.function_of(subject.launch), line.unit,
                                               {line.file, line.line, 0, line.text}));
  measures.costs = model_costs(measures);
  return measures;
}

std::vector<double> removable_shares(const Measures& measures) {
  return costs_by_line(measures).removable;
}

// A measured saving replaces the model's figure. Where the model proved too high, so is it taken to
// be for the like costs of other lines. All that could not be removed shares the time that is left.
std::vector<double> line_shares(const Measures& measures,
                                const std::map<uint32_t, double>& savings) {
  constexpr double most_saved = 0.97;
  auto [fixed, removable] = costs_by_line(measures);
  double modelled = 0, measured = 0;
  for (const auto& [line, saving] : savings) {
    modelled += removable[line];
    measured += saving;
  }
  for (double& share : removable) share *= modelled > measured ? measured / modelled : 1;
  for (const auto& [line, saving] : savings) removable[line] = saving;
  const double all_removable = std::reduce(removable.begin(), removable.end());
  const double all_fixed = std::reduce(fixed.begin(), fixed.end());
  const double kept = std::min(all_removable, savings.empty() ? 1 : most_saved);
  std::vector<double> shares(fixed.size());
  for (size_t i = 0; i < shares.size(); i++)
    shares[i] = (all_removable > 0 ? removable[i] * kept / all_removable : 0) +
                (all_fixed > 0 ? fixed[i] * (1 - kept) / all_fixed : 0);
  return shares;
}

}  // namespace clwhy::profile
