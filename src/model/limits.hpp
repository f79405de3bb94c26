// Keeps a model's times small enough that analyses can add them up without overflow.
#pragma once

#include "model/model.hpp"

namespace clwhy::model {

// Of each kind of time, added up over threads or commands: 9 years, or a 32nd of what a Duration
// holds. Waits in queues and processes' CPU times have no such bound, and are summed in doubles.
constexpr Duration most_in_all{int64_t{1} << 58};

// Throws trace::Unreadable if the threads' times go past it. A driver can give any stamps in a run
// that is otherwise sound, so those past it are only left out, and `run.missing` says so.
void enforce_limits(Model& model);

}  // namespace clwhy::model
