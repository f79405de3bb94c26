// What one rank of a job says at the end of `clwhy run`.
#pragma once

#include "diagnose/diagnosis.hpp"
#include "report/page.hpp"

namespace clwhy::report {

// All ranks share a terminal, so only rank 0 gets a whole summary. The others get a line, and
// their worst finding if it is an error.
void write_rank_summary(Page& page, const model::Model& model,
                        const diagnose::Diagnosis& diagnosis);

}  // namespace clwhy::report
