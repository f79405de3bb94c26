// The recorded launches of the kernel that is tuned, as conditions see them.
#pragma once

#include "experiment/launch/subject.hpp"
#include "kernel/tuned.hpp"

namespace clwhy::tune {

kernel::Range range_of(const opencl::WorkSize& size);
opencl::WorkSize work_size_of(const kernel::Range& range);

kernel::Launch launch_of(const model::Model& model, model::CommandId command);

// Those of the same name and source, which a patch would change too, in order.
std::vector<model::CommandId> launches_like(const experiment::Subject& subject);

// The subject, and the few others that a condition must also meet in order to hold for all.
std::vector<kernel::Launch> telling_launches(const experiment::Subject& subject);

}  // namespace clwhy::tune
