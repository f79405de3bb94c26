// What a comparison needs of a run, so that its model can be freed before the next is loaded.
#pragma once

#include <map>
#include <string>

#include "diagnose/compare/measure.hpp"
#include "diagnose/diagnosis.hpp"

namespace clwhy::diagnose {

// A finding that no longer needs its model: it has no occurrences, and its `call` means nothing.
struct PlacedFinding {
  Finding finding;
  std::string call;  // "clFinish"; empty for the whole run
  model::Frame frame;
  std::string site;  // "app.cpp:88"
};
PlacedFinding place_finding(const model::Model& model, const Finding& finding);

struct Digest {
  model::Run run;
  Parts parts;
  double slowdown = 1;  // of its threads, from waiting for a core
  std::map<std::string, Measure> kernels;
  std::map<model::Api, Measure> calls;
  Measure transfers, waits;  // on devices; in the calls that wait for them
  Measure host, ends;        // between calls; before the first and after the last
  std::vector<PlacedFinding> findings;
};

Digest digest_of(const model::Model& model, const Diagnosis& diagnosis);

}  // namespace clwhy::diagnose
