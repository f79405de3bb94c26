// What changed between two runs, as opposed to what merely varied.
#pragma once

#include "diagnose/compare/digest.hpp"

namespace clwhy::diagnose {

struct ComparedRow {
  std::string name;
  Measure before, after;
  Difference difference;
};

struct ComparedPart {
  Part part{};
  Difference difference;
};

struct Comparison {
  // Its verdict rests on `explained`, the growth of the parts that changed.
  Difference wall;
  model::Duration explained{};
  // The earlier run, without start-up and building unless they changed: they would hide the rest.
  model::Duration working{};
  Difference transfers;
  std::vector<ComparedPart> parts;
  std::vector<ComparedRow> kernels, calls;  // the largest change first, then the most time
  std::vector<PlacedFinding> came, went;
  bool newly_fails = false;  // the program ended well before, and does not now
};

Comparison compare(const Digest& before, const Digest& after);

// A clause for each thing that is certainly worse by more than `threshold`, a fraction.
std::vector<std::string> regressions(const Comparison& comparison, double threshold);

}  // namespace clwhy::diagnose
