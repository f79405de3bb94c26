// A recorded launch, as the helper's rewrites see it.
#pragma once

#include "kernel/tuned.hpp"
#include "model/model.hpp"

namespace clwhy::experiment {

kernel::Range range_of(const opencl::WorkSize& size);
opencl::WorkSize work_size_of(const kernel::Range& range);

kernel::Launch launch_of(const model::Model& model, model::CommandId command);

}  // namespace clwhy::experiment
