// Takes a script's data out.
#pragma once

#include <set>

#include "model/model.hpp"
#include "repro/names.hpp"

namespace clwhy::repro {

using ScalarSlots = std::set<std::pair<model::FunctionId, uint64_t>>;  // a parameter's index

// The parameters to which the script gives anything but zero.
ScalarSlots scalar_slots(const model::Model& model, const Script& script);

// No buffer contents and no checksums.
Script without_contents(Script script);

// Zeros for every fill pattern, specialization constant and scalar argument but those `kept`.
Script with_zeros(const model::Model& model, Script script, const ScalarSlots& kept);

}  // namespace clwhy::repro
