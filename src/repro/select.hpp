// Chooses, from the trace alone, the parts of a run that a goal may need.
#pragma once

#include "experiment/script/from_model.hpp"
#include "repro/slice.hpp"

namespace clwhy::repro {

// The smallest guess first; each later one holds more. Never empty.
std::vector<Selection> candidate_selections(const model::Model& model, const Script& script,
                                            const Goal& goal);

}  // namespace clwhy::repro
