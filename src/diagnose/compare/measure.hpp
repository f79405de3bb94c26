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
  // Had each event taken as long as the quicker of its group. A busy processor only adds time, and
  // seldom to all, so this is steady where the total is not.
  Band steady;
  Band total;

  void add(const Measure& other);
};

struct Conditions {
  bool on_processor = true;  // which other programs share, unlike a GPU
  double slowdown = 1;       // of the run's threads, from waiting for a core
};

// `samples` stand for `count` events.
Measure measure_of(const Samples& samples, uint64_t count, const Conditions& conditions);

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
