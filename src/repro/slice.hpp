// Cuts steps out of a script, so that what remains is still a program.
#pragma once

#include "repro/goal.hpp"

namespace clwhy::repro {

using Selection = std::vector<bool>;  // by step

// Drops what no reader needs: references that only raise and lower a count, and queries.
Script tidied(Script script, const Goal& goal);

// The wanted and the pinned steps, with the objects, builds, arguments and data that they need.
// Waits and releases stay only if something else keeps their objects.
Script sliced(const Script& script, const Selection& wanted, const Goal& goal);

// Whether a slice holds the step only if asked to. The others follow from these.
bool is_optional(const Step& step, const Goal& goal);

// Lets the goal's commands be timed, and waits for the work that is left at the end.
Script completed(Script script, const Goal& goal);

}  // namespace clwhy::repro
