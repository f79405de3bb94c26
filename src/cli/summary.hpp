// What the commands share: loading with progress, and the summaries that `run` prints.
#pragma once

#include <chrono>
#include <string>

#include "cli/command.hpp"
#include "model/load.hpp"
#include "report/export/output_file.hpp"
#include "report/no_source.hpp"

namespace clwhy::cli {

// How every command reads a trace. Shows progress on a terminal once the load proves long, and
// says on stderr what the trace lacks, unless the command's own page begins with that.
enum class Incomplete { say_so, in_page };
model::Model load_trace(const std::string& path, model::LoadOptions options = {},
                        Incomplete incomplete = Incomplete::say_so);
// The same in bounded memory, for what needs only the findings and totals.
diagnose::Analysis analyse_trace(model::Loader& loader, Incomplete incomplete,
                                 report::Source source = report::Source::shown,
                                 diagnose::SurveyOptions options = {});

// The exit status of a gate such as --fail-on. It passes only on traces that lack nothing.
int gate_status(std::string_view option, bool tripped, bool complete);

// The file that an option names. Throws rather than replace a trace or another of the inputs.
std::unique_ptr<report::OutputFile> open_output(const Arguments& arguments,
                                                const std::string& path);

// These print on stderr. The first returns whether there is an error among the findings.
bool print_run_summary(const std::string& trace_path);
// For a program that still runs: explains each call that is blocked at the end of the trace.
void print_hang(const std::string& trace_path, std::chrono::nanoseconds limit);

}  // namespace clwhy::cli
