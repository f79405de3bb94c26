// Estimates a launch's operations and bytes, by running some of its work-groups on Oclgrind.
#pragma once

#include "oclgrind/counts.hpp"
#include "tune/inputs.hpp"
#include "tune/recipe.hpp"

namespace clwhy::replay::tune {

// Throws text::BadInput, whose message is a clause that says why there are no counts.
counting::Counts count_work(const Subject& subject, const Inputs& inputs, const Recipe& recorded);

}  // namespace clwhy::replay::tune
