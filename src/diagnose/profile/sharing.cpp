#include "diagnose/profile/sharing.hpp"

#include <algorithm>

#include "diagnose/compare/core_shares.hpp"
#include "opencl/cl.hpp"

namespace clwhy::diagnose::profile {
namespace {

// A command shared its device if others ran beside it for this share of its run, or if it got less
// than this share of its cores. A shorter run says nothing of cores: the workers are still waking.
constexpr double min_company_share = 0.25, max_starved_share = 0.6;
constexpr model::Duration min_starved_run = std::chrono::milliseconds(2);

// By Model::devices: the first row that stands for the same hardware. Each process has its own
// rows.
std::vector<size_t> hardware_of_devices(const model::Model& model) {
  const auto is_whole_cpu = [](const model::Device& device) {
    return device.is_cpu && !device.properties.number(CL_DEVICE_PARENT_DEVICE);
  };
  std::vector<size_t> hardware;
  for (const model::Device& device : model.devices) {
    const bool has_twin = std::ranges::count_if(model.devices, [&](const model::Device& other) {
                            return other.name == device.name && other.platform == device.platform;
                          }) > 1;
    const auto same = std::ranges::find_if(model.devices, [&](const model::Device& other) {
      return &other == &device ||
             (is_whole_cpu(device) ? is_whole_cpu(other) : !has_twin && other.name == device.name);
    });
    hardware.push_back(same - model.devices.begin());
  }
  return hardware;
}

// A launch got no more processor time than its process did in a wait that covered it, whatever else
// that time went on. Zero if there was no such wait.
double most_core_share(const Graph& graph, model::CommandId id) {
  const model::Model& model = graph.model;
  const model::CallId wait = model.commands[id].completed_by;
  const model::Evidence* seen = wait ? model.evidence_of(wait) : nullptr;
  const unsigned cores = usable_cores(model, model.commands[id].shape());
  if (!seen || !cores || !seen->process_user || !seen->process_system ||
      model.calls[wait].begin > graph.schedule[id].start)
    return 0;
  return 1.0 * (*seen->process_user + *seen->process_system) / graph.schedule[id].run() / cores;
}

}  // namespace

Sharing::Sharing(const Graph& graph)
    : graph_(graph), core_shares_(core_shares(graph.model, graph.schedule)) {
  const model::Model& model = graph.model;
  const std::vector<size_t> hardware = hardware_of_devices(model);
  std::vector<model::CommandId> last_to_end(hardware.size());
  for (size_t n = 0; n < model.commands.size(); n++) {
    const model::CommandId id = graph.schedule.nth_to_start(n);
    const auto device = graph.schedule.measured(id) ? device_index(model, id) : std::nullopt;
    // A GPU has engines of its own for transfers.
    if (!device || !(model.commands[id].is_launch ||
                     (model.devices[*device].is_cpu && occupies_device(model.commands[id].kind))))
      continue;
    model::CommandId& last = last_to_end[hardware[*device]];
    const Schedule::Span span = graph.schedule[id];
    if (last && graph.schedule[last].end > span.start) {
      const model::Duration overlap = std::min(graph.schedule[last].end, span.end) -
                                      std::max(graph.schedule[last].start, span.start);
      note(id, last, overlap);
      note(last, id, overlap);
    }
    if (!last || span.end > graph.schedule[last].end) last = id;
  }
}

void Sharing::note(model::CommandId id, model::CommandId other, model::Duration overlap) {
  Company& company = company_[id];
  company.time += overlap;
  if (overlap > company.longest_time) company.longest = other, company.longest_time = overlap;
}

model::CommandId Sharing::companion(model::CommandId id) const {
  const auto found = company_.find(id);
  return found != company_.end() &&
                 found->second.time > min_company_share * graph_.schedule[id].run()
             ? found->second.longest
             : model::CommandId();
}

std::optional<double> Sharing::starved_share(model::CommandId id) const {
  if (!graph_.schedule.measured(id) || graph_.schedule[id].run() < min_starved_run)
    return std::nullopt;
  const double share =
      core_shares_[id.index()] > 0 ? core_shares_[id.index()] : most_core_share(graph_, id);
  return share > 0 && share <= max_starved_share ? std::optional(share) : std::nullopt;
}

}  // namespace clwhy::diagnose::profile
