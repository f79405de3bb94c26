// All that `clwhy tune` finds out about one launch.
#pragma once

#include "profile/roofline.hpp"
#include "tune/trials.hpp"

namespace clwhy::tune {

// A count from the user, for the whole launch or for each work-item.
struct Amount {
  double value = 0;
  bool per_item = false;
};

struct Request {
  TrialOptions trials;
  std::vector<Choice> choices;
  std::optional<Amount> flops, bytes;
  bool recorded_only = false;  // judge the recorded time, and try no variants
  bool roofline = true;
  bool remeasure = false;  // ignore cached ceilings
};

struct Tuning {
  std::string device;
  bool recorded_inputs = false;  // or else made-up ones
  std::optional<Trials> trials;
  std::optional<profile::Roofline> roofline;  // on the device of the trials
  std::optional<profile::Roofline>
      recorded_roofline;  // on the device of the trace, if it is another
  std::vector<std::string> notes;
};

// Throws if the launch cannot be run as it was recorded.
Tuning tune(const Subject& subject, const Request& request, const Progress& progress);

}  // namespace clwhy::tune
