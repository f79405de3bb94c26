// Bad handles, which the model notes whatever the driver made of them. Three rules share them out.
#pragma once

#include "diagnose/rules/wrong/wording.hpp"

namespace clwhy::diagnose::wrong {

// Reports, for each call not yet explained, the first of its misuses that `wanted` selects.
void report_misuses(Inquiry& inquiry, const Rule& rule, bool (*wanted)(Inquiry&, const Misuse&),
                    void (*describe)(Inquiry&, Finding&, const Misuse&));

// Those of the calls from `first` to `last`.
std::span<const Misuse> misuses_between(const Model& model, CallId first, CallId last);
const trace::Parameter& parameter_of(const Model& model, const Misuse& misuse);
bool is_in_wait_list(const Model& model, const Misuse& misuse);
// "entry 2 of the wait list", "the queue", "the value for argument 1 (`out`)".
std::string name_misused(Inquiry& inquiry, const Misuse& misuse);
// For any problem but `released`.
Cause cause_of_misuse(Inquiry& inquiry, const Misuse& misuse);

}  // namespace clwhy::diagnose::wrong
