#include "check/host/mappings.hpp"

namespace clwhy::check::host {

bool Mappings::outlasts_unmap(const Call& map) {
  if (!map.is_handle("src")) return true;
  if (map.has("region")) return false;
  const Driver& driver = map.driver;
  auto buffer = map.get<cl_mem>("src");
  if (auto* parent =
          ask<cl_mem, Api::clGetMemObjectInfo>(driver, buffer, CL_MEM_ASSOCIATED_MEMOBJECT))
    buffer = parent;
  const auto context = ask<cl_context, Api::clGetMemObjectInfo>(driver, buffer, CL_MEM_CONTEXT);
  const auto device = ask<cl_device_id, Api::clGetCommandQueueInfo>(
      driver, map.get<cl_command_queue>("queue"), CL_QUEUE_DEVICE);
  if (ask<cl_mem_flags, Api::clGetMemObjectInfo>(driver, buffer, CL_MEM_FLAGS) &
          CL_MEM_USE_HOST_PTR ||
      ask<cl_uint, Api::clGetContextInfo>(driver, context, CL_CONTEXT_NUM_DEVICES) != 1 ||
      !(ask<cl_device_type, Api::clGetDeviceInfo>(driver, device, CL_DEVICE_TYPE) &
        CL_DEVICE_TYPE_CPU))
    return false;
  const std::string platform = ask_text<Api::clGetPlatformInfo>(
      driver, ask<cl_platform_id, Api::clGetDeviceInfo>(driver, device, CL_DEVICE_PLATFORM),
      CL_PLATFORM_NAME);
  return platform == "Portable Computing Language" || platform.starts_with("Intel(R)");
}

bool Mappings::add_mapping(const Call& map, const Region& region, bool outlasts_unmap) {
  for (const HostRole role : {HostRole::unmapped, HostRole::mapping, HostRole::source})
    claims_.end(claims_.overlapping(region.begin, region.end(), role));
  const uint64_t memory = map.is_handle("src") ? map.get("src") : 0;
  if (!memory && !is_private(region.begin)) return false;
  const bool is_first = !is_mapped(region);
  mappings_.insert({{memory, region.begin}, {region, outlasts_unmap}});
  if (memory) ever_mapped_[memory].add(region.begin, region.end());
  return is_first;
}

bool Mappings::is_mapped(const Region& region) const {
  return std::ranges::any_of(mappings_, [&](const auto& mapping) {
    return mapping.second.region.overlaps(region.begin, region.end());
  });
}

void Mappings::before_unmap(const Call& unmap) {
  const auto [first, last] = mappings_.equal_range({unmap.get("dst"), unmap.get("pointer")});
  for (auto at = first; at != last; ++at)
    claims_.end(claims_.overlapping(at->second.region.begin, at->second.region.end()));
}

void Mappings::after_unmap(const Call& unmap, bool may_be_held_back) {
  const auto [first, last] = mappings_.equal_range({unmap.get("dst"), unmap.get("pointer")});
  if (first == last) return;
  // Of several at one address, nothing says which is meant. The longest stays.
  const auto shortest = std::min_element(first, last, [](const auto& a, const auto& b) {
    return a.second.region.end() < b.second.region.end();
  });
  const Mapping mapping = shortest->second;
  mappings_.erase(shortest);
  if (mapping.outlasts_unmap && !may_be_held_back && !is_mapped(mapping.region))
    claims_.open(HostRole::unmapped, mapping.region);
  else
    claims_.note_gap(Gap::foreign_mapping);
}

void Mappings::before_release(uint64_t memory) {
  const auto found = ever_mapped_.find(memory);
  if (found == ever_mapped_.end()) return;
  found->second.for_each(0, UINT64_MAX, [&](uint64_t begin, uint64_t end) {
    claims_.end(claims_.overlapping(begin, end));
  });
  ever_mapped_.erase(found);
  mappings_.erase(mappings_.lower_bound({memory, 0}), mappings_.lower_bound({memory + 1, 0}));
}

void Mappings::add_allocation(uint64_t address, uint64_t size, bool is_private) {
  allocations_[address] = {address + size, is_private};
  claims_.note_written_by_commands(address, address + size);
}

void Mappings::before_free(uint64_t address) {
  const auto found = allocations_.find(address);
  if (found == allocations_.end()) return;
  claims_.end(claims_.overlapping(address, found->second.end));
  mappings_.erase(mappings_.lower_bound({0, address}),
                  mappings_.lower_bound({0, found->second.end}));
  allocations_.erase(found);
}

bool Mappings::is_private(uint64_t address) const {
  const auto after = allocations_.upper_bound(address);
  return after != allocations_.begin() && address < std::prev(after)->second.end &&
         std::prev(after)->second.is_private;
}

}  // namespace clwhy::check::host
