// Tells rounding from wrong results, by the samples that a capture keeps of its reads.
#pragma once

#include <map>

#include "experiment/engine/deviation.hpp"
#include "experiment/engine/playback.hpp"

namespace clwhy::experiment {

// Between two contents of this memory, by the type that it has when the command `before` begins.
Deviation deviation_in(const model::Model& model, model::ObjectId memory, model::CommandId before,
                       std::string_view expected, std::string_view found);
std::string format_element(Element element, double value);

// By step, for the differing checks that have a sample. `at` counts from the start of the read.
std::map<size_t, Deviation> deviations_of_reads(const model::Model& model, const Script& script,
                                                const Outcome& outcome);

// Of several reads: the counts add up, and the rest is the worse one's.
Deviation combined(const Deviation& one, const Deviation& other);

// A sentence or two, which say whether rounding explains it.
std::string describe_deviation(const Deviation& deviation);

}  // namespace clwhy::experiment
