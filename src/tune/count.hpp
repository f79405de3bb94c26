// Estimates a launch's operations and bytes, by running some of its work-groups on Oclgrind.
#pragma once

#include "experiment/launch/inputs.hpp"
#include "oclgrind/counts.hpp"
#include "tune/recipe.hpp"

namespace clwhy::tune {

// Throws an error whose message is a clause that says why there are no counts.
counting::Counts count_work(const Subject& subject, const Inputs& inputs, const Recipe& recorded);

}  // namespace clwhy::tune
