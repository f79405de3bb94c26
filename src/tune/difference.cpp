#include "tune/difference.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "experiment/engine/deviation.hpp"

namespace clwhy::tune {

Standard::Standard(const experiment::Subject& subject, const experiment::Inputs& inputs,
                   std::vector<std::string> changed)
    : subject_(subject),
      inputs_(inputs),
      changed_(std::move(changed)),
      expected_(subject.stores.size()) {
  changed_.resize(expected_.size());
}

std::string_view Standard::input(size_t store) const {
  return changed_[store].empty() ? inputs_.of(store) : changed_[store];
}

void Standard::load(experiment::DeviceMemory& memory, bool only_outputs) const {
  for (size_t i = 0; i < expected_.size(); i++)
    if (!only_outputs || (has_output_ ? !expected_[i].empty() : !subject_.stores[i].read_only))
      memory.write(i, input(i));
}

void Standard::refuse_overruns(experiment::DeviceMemory& memory) const {
  for (size_t i = 0; i < expected_.size(); i++)
    if (memory.overran(i))
      throw experiment::DriverRefused("writes past the end of " + subject_.stores[i].name);
}

void Standard::take_output(experiment::DeviceMemory& memory) {
  refuse_overruns(memory);
  for (size_t i = 0; i < expected_.size(); i++) {
    memory.read(i, found_);
    if (found_ != input(i)) expected_[i] = found_;
  }
  has_output_ = true;
}

bool Standard::changes_nothing() const {
  return std::ranges::all_of(expected_, &std::string::empty);
}

std::optional<std::string> Standard::difference(experiment::DeviceMemory& memory, double tolerance,
                                                double& largest_error) {
  refuse_overruns(memory);
  for (size_t i = 0; i < expected_.size(); i++) {
    const experiment::Store& store = subject_.stores[i];
    if (store.read_only && expected_[i].empty()) continue;
    memory.read(i, found_);
    const std::string_view found = found_,
                           expected = expected_[i].empty() ? input(i) : expected_[i];
    if (expected == found) continue;
    const std::string differs = "output differs in " + store.name;
    if (!store.float_bytes) return differs;
    const size_t rest = expected.size() / store.float_bytes * store.float_bytes;
    if (expected.substr(rest) != found.substr(rest)) return differs;
    const experiment::Deviation deviation = experiment::deviation_between(
        {experiment::Element::Kind::real, store.float_bytes}, expected, found);
    if (tolerance > 0 && deviation.largest <= tolerance)
      largest_error = std::max(largest_error, deviation.largest);
    else if (deviation.largest == 0)
      return differs + ", only in the bits of a NaN or the sign of a zero (see --tolerance)";
    else if (deviation.within_rounding())
      return fmt::format("{}, by {:.1e} at most (see --tolerance)", differs, deviation.largest);
    else
      return differs;
  }
  return std::nullopt;
}

}  // namespace clwhy::tune
