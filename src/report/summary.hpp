// The summary of a run, on a terminal.
#pragma once

#include "diagnose/diagnosis.hpp"
#include "report/page.hpp"

namespace clwhy::report {

// One screen, for the end of `clwhy run`.
void write_brief_summary(Page& page, const model::Model& model,
                         const diagnose::Diagnosis& diagnosis);

// For a notebook's cell, which no command can name.
void write_part_summary(Page& page, const model::Model& model,
                        const diagnose::Diagnosis& diagnosis);

// Every finding that matters, the kernel and call tables, and the system.
void write_full_summary(Page& page, const model::Model& model,
                        const diagnose::Diagnosis& diagnosis);

void write_kernels(Page& page, const diagnose::Statistics& statistics, size_t limit);
void write_calls(Page& page, const diagnose::Statistics& statistics);

// Says what the trace lacks, if anything.
void write_missing(Page& page, const model::Run& run);

}  // namespace clwhy::report
