// The most that a device can do, and how that is stored.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clwhy::probe {

// Measurements hold for one device, driver and number of compute units.
struct DeviceIdentity {
  std::string name, driver;  // CL_DEVICE_NAME, CL_DRIVER_VERSION
  uint64_t compute_units = 0;

  bool matches(const DeviceIdentity& other) const;
};

// Zero is a figure that could not be measured. A multiply-add counts as two operations.
struct Ceilings {
  DeviceIdentity device;
  uint64_t bytes_per_second = 0;       // reading global memory far larger than the caches
  uint64_t flops_per_second = 0;       // single precision, one dependent chain in each work-item
  uint64_t peak_flops_per_second = 0;  // with independent chains
  uint64_t double_flops_per_second = 0, integer_operations_per_second = 0;  // likewise
  uint64_t launch_latency_ns = 0;  // QUEUED to START on an idle queue
  uint64_t round_trip_ns = 0;      // enqueueing an empty kernel and waiting for it
  // The share of a CPU device's cores that other programs took meanwhile.
  uint64_t busy_percent = 0;
  uint64_t kernels_skipped = 0;  // for want of time; one of them may have been the fastest

  bool disturbed() const { return busy_percent >= 20; }
};

// A trace carries ceilings as facts with this key, one line each.
inline constexpr char ceilings_fact[] = "ceilings";

// One line of tab-separated key=value fields, the format's version first. Readers skip keys that
// they do not know.
std::string to_line(const Ceilings& ceilings);
// Empty for a damaged line, or one of a later, incompatible version.
std::optional<Ceilings> parse_ceilings(std::string_view line);
std::optional<Ceilings> find_ceilings(const std::vector<std::string>& lines,
                                      const DeviceIdentity& device);

// Each figure under its key.
std::vector<std::pair<std::string_view, uint64_t>> figures_of(const Ceilings& ceilings);
// "Memory bandwidth", "21.0 GB/s", and so on, for each figure that was measured.
std::vector<std::pair<std::string, std::string>> describe(const Ceilings& ceilings);
// "21.0 GB/s" for 21e9 and "B".
std::string rate_text(double per_second, std::string_view unit);

// The cache is $XDG_CACHE_HOME/clwhy/ceilings, or the same below ~/.cache. Reading it loads no
// driver.
std::vector<std::string> cached_lines();
// Replaces the device's line. False if the file cannot be written.
bool store_in_cache(const Ceilings& ceilings);

}  // namespace clwhy::probe
