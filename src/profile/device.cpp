#include "profile/device.hpp"

#include <fmt/core.h>

#include <sstream>

#include "opencl/vendors.hpp"
#include "probe/measure.hpp"
#include "probe/session.hpp"
#include "text/words.hpp"

namespace clwhy::profile {
namespace {

constexpr cl_device_info capability_major = 0x4000, capability_minor = 0x4001;  // NVIDIA's

constexpr cl_device_info asked_numbers[] = {CL_DEVICE_TYPE,
                                            CL_DEVICE_VENDOR_ID,
                                            CL_DEVICE_MAX_COMPUTE_UNITS,
                                            CL_DEVICE_MAX_CLOCK_FREQUENCY,
                                            CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE,
                                            CL_DEVICE_LOCAL_MEM_TYPE,
                                            CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT,
                                            CL_DEVICE_ADDRESS_BITS,
                                            capability_major,
                                            capability_minor};
constexpr cl_device_info asked_texts[] = {CL_DEVICE_NAME, CL_DEVICE_VERSION, CL_DRIVER_VERSION,
                                          CL_DEVICE_OPENCL_C_VERSION, CL_DEVICE_EXTENSIONS};

// From NVIDIA's table of compute capabilities. No query tells.
UnitLimits unit_of_nvidia(uint64_t capability) {
  constexpr uint64_t registers = 65536, kib = 1024;
  switch (capability) {
    case 50:
    case 53:
    case 60:
    case 62: return {2048, 32, registers, 64 * kib};
    case 52:
    case 61:
    case 70:
    case 72: return {2048, 32, registers, 96 * kib};
    case 75: return {1024, 16, registers, 64 * kib};
    case 80: return {2048, 32, registers, 164 * kib};
    case 86: return {1536, 16, registers, 100 * kib};
    case 87: return {1536, 16, registers, 164 * kib};
    case 89:
    case 120: return {1536, 24, registers, 100 * kib};
    case 90:
    case 100: return {2048, 32, registers, 228 * kib};
    default: return {};
  }
}

}  // namespace

Traits traits_of(const model::Properties& device, uint64_t multiple) {
  constexpr uint64_t usual_vector = 8, usual_warp = 32, usual_line = 64, most_lanes = 128;
  const auto number = [&](cl_device_info name, uint64_t otherwise) {
    return device.number(name) ? device.number(name) : otherwise;
  };
  const uint64_t vendor = device.number(CL_DEVICE_VENDOR_ID);
  Traits traits{.name = std::string(text::trim(device.text(CL_DEVICE_NAME))),
                .is_cpu = (device.number(CL_DEVICE_TYPE) &
                           (CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)) == CL_DEVICE_TYPE_CPU,
                .fetch_bytes = number(CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE, usual_line),
                .compute_units = number(CL_DEVICE_MAX_COMPUTE_UNITS, 1),
                .megahertz = number(CL_DEVICE_MAX_CLOCK_FREQUENCY, 1000)};
  if (traits.is_cpu) {
    // A runtime that vectorizes by itself says that it prefers scalars.
    const uint64_t width = device.number(CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT);
    traits.lanes = std::min(width > 1 ? width : usual_vector, most_lanes);
    return traits;
  }
  traits.lanes = std::min(multiple > 1 ? multiple : usual_warp, most_lanes);
  if (device.number(CL_DEVICE_LOCAL_MEM_TYPE) == CL_LOCAL && vendor != opencl::intel_id)
    traits.banks = 32;
  if (vendor == opencl::intel_id) traits.banks = 16;
  if (vendor == opencl::amd_id) traits.unit = {.local_bytes = 64 << 10};
  if (vendor == opencl::nvidia_id) {
    traits.is_nvidia = true;
    traits.lanes = usual_warp;
    traits.fetch_bytes = 32;
    traits.unit =
        unit_of_nvidia(10 * device.number(capability_major) + device.number(capability_minor));
  }
  return traits;
}

model::Properties ask_properties(const experiment::Target& target) {
  std::istringstream lines(experiment::ask_device(
      target, [](const experiment::Cl& cl, const experiment::Device& device) {
        const probe::DeviceQueries queries{{cl.library}, device.id};
        std::string answer;
        for (const cl_device_info name : asked_texts) answer += queries.text(name) + '\0';
        for (const cl_device_info name : asked_numbers)
          answer += fmt::format("{} ", name == CL_DEVICE_TYPE ? queries.number<cl_ulong>(name)
                                                              : queries.number<cl_uint>(name));
        return answer;
      }));
  model::Properties properties;
  for (const cl_device_info name : asked_texts)
    std::getline(lines, properties.values[{name, 0}].text, '\0');
  for (const cl_device_info name : asked_numbers) lines >> properties.values[{name, 0}].number;
  return properties;
}

std::optional<probe::Ceilings> local_ceilings(const experiment::Target& target, bool remeasure,
                                              const probe::DeviceIdentity* only,
                                              const std::function<void()>& before_asking) {
  const auto cached = [&](const probe::DeviceIdentity& identity) {
    return remeasure ? std::nullopt : probe::find_ceilings(probe::cached_lines(), identity);
  };
  if (auto ceilings = only ? cached(*only) : std::nullopt) return ceilings;
  if (before_asking) before_asking();
  return probe::parse_ceilings(experiment::ask_device(
      target, [&](const experiment::Cl& cl, const experiment::Device& device) {
        const probe::DeviceIdentity identity = probe::identify(cl.library, device.id);
        if (only && !only->matches(identity)) return std::string();
        auto ceilings = cached(identity);
        if (!ceilings) {
          ceilings = probe::measure_ceilings(cl.library, device.id);
          probe::store_in_cache(*ceilings);
        }
        return probe::to_line(*ceilings);
      }));
}

probe::DeviceIdentity identity_of(const model::Properties& device) {
  return {device.text(CL_DEVICE_NAME), device.text(CL_DRIVER_VERSION),
          device.number(CL_DEVICE_MAX_COMPUTE_UNITS)};
}

probe::DeviceIdentity recorded_identity(const Subject& subject) {
  return subject.device ? identity_of(subject.device->properties) : probe::DeviceIdentity();
}

std::optional<probe::Ceilings> carried_ceilings(const Subject& subject) {
  return probe::find_ceilings(subject.model.run.all_facts(probe::ceilings_fact),
                              recorded_identity(subject));
}

}  // namespace clwhy::profile
