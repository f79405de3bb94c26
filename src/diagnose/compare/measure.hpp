// How long something took in one run, and how far another run of the same work could differ.
#pragma once

#include <optional>

#include "diagnose/compare/samples.hpp"

namespace clwhy::diagnose {

// In nanoseconds.
struct Band {
  double low = 0, value = 0, high = 0;
  void add(const Band& other);
};

// Sums over groups of like events, such as the launches of one shape, or the calls from one line.
struct Measure {
  uint64_t count = 0;
  bool timed = false;
  model::Duration lacked_cores{};  // taken out of the bands, for launches on a CPU
  double work = 0;                 // work-items or bytes, which no noise touches
  // Had each event taken as long as a typical one of its group, which outliers do not move.
  Band steady;
  Band total;
  model::Duration elapsed{};  // the total, with that and with outliers

  void add(const Measure& other);
};

struct Conditions {
  // Which event is typical. A busy processor only adds time, and seldom to all, so there it is a
  // quick one.
  double quantile = 0.5;
  // How far the typical event and the total may stray from run to run, as a fraction to either
  // side, however many samples there are.
  double drift = 0, total_drift = 0;
  // Disturbances are rare, so the events' spread is that of their work, and the same in each run.
  bool calm = false;
  double slowdown = 1;  // the run may be slower by this factor, from lacking cores
};

// `samples` stand for `count` events.
Measure measure_of(const Samples& samples, uint64_t count, const Conditions& conditions);

// How far most events lie from the median, as a fraction of it. Those that are so far off that
// they must have done other work do not count.
double unsteadiness(const Samples& samples);

enum class Verdict : uint8_t { same, slower, faster, added, removed, untimed };
std::string_view name_of(Verdict verdict);

struct Difference {
  Verdict verdict = Verdict::same;
  model::Duration before{}, after{};  // the figures that the verdict rests on
  double noise = 0;                   // the fraction that a change had to exceed

  std::optional<double> fraction() const;
};

// A change of less than `least` is never one.
Difference difference_of(const Measure& before, const Measure& after, model::Duration least);

}  // namespace clwhy::diagnose
