// The recorded launches of the kernel that is tuned, as conditions see them.
#pragma once

#include "experiment/launch/description.hpp"
#include "experiment/launch/subject.hpp"

namespace clwhy::tune {

using experiment::launch_of;
using experiment::range_of;
using experiment::work_size_of;

// Those of the same name and source, which a patch would change too, in order.
std::vector<model::CommandId> launches_like(const experiment::Subject& subject);

// The subject, and the few others that a condition must also meet in order to hold for all.
std::vector<kernel::Launch> telling_launches(const experiment::Subject& subject);

}  // namespace clwhy::tune
