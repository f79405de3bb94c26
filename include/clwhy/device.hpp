#pragma once

#include <clwhy/fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace clwhy {

class Device {
 public:
  /// Every available device of every platform, in the loader's order.
  static std::vector<Device> all();

  /// The best device that matches: "gpu", "cpu" or "accelerator"; "PLATFORM:DEVICE" indices; an
  /// index into `all()`; or part of the device's, vendor's or platform's name, in any letter case.
  /// An empty choice defers to CLWHY_DEVICE, and then matches any device. Best is a GPU with its
  /// own memory, then any GPU, an accelerator, a CPU; among those, a match in the platform's name.
  static Device choose(std::string_view choice = {});

  /// Does not retain: a sub-device must outlive the contexts made from it.
  static Device wrap(cl_device_id device) noexcept { return Device(device); }
  cl_device_id get() const noexcept { return id_; }

  std::string name() const;
  std::string vendor() const;
  std::string platform_name() const;
  std::string driver_version() const;
  bool is_cpu() const;
  bool is_gpu() const;
  unsigned compute_units() const;
  bool has_extension(std::string_view extension) const;

  friend bool operator==(Device a, Device b) noexcept { return a.id_ == b.id_; }
  friend bool operator!=(Device a, Device b) noexcept { return a.id_ != b.id_; }

 private:
  explicit Device(cl_device_id id) noexcept : id_(id) {}
  cl_device_id id_;
};

}  // namespace clwhy
