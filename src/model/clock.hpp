// Maps a device's stamps onto the host's clock.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/ids.hpp"

namespace clwhy::model {

// A device's stamp was taken between two times on the host.
struct ClockBound {
  uint64_t stamp;
  Time earliest, latest;
};

// Piecewise linear, so that it follows drift.
class DeviceClock {
 public:
  class Fitter;

  bool known() const { return !knots_.empty(); }
  Time to_host(uint64_t stamp) const;
  // How far a mapped time may be from the truth, if the stamps lie where the specification says.
  Duration error() const { return error_; }
  double drift_ppm() const;

 private:
  struct Knot {
    uint64_t stamp;
    int64_t offset;  // host time less stamp, wrapping
    double slope;    // of the offset, up to the next knot
  };
  std::vector<Knot> knots_;
  Duration error_{};
};

// Takes bounds in order of host time, and keeps one summary for each short window.
class DeviceClock::Fitter {
 public:
  void add(const ClockBound& bound);
  DeviceClock finish();

 private:
  struct Window {
    uint64_t stamp;
    int64_t low, high;         // the offsets that its bounds allow, less `base_`
    int64_t disagreement = 0;  // between its bounds, where they allow none
  };
  void close_window();
  double steady_slope() const;

  std::vector<ClockBound> open_;
  std::vector<Window> windows_;
  uint64_t base_ = 0;
};

}  // namespace clwhy::model
