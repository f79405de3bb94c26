// The run's kernels as clang reads them, and places in their source as the user knows them.
#pragma once

#include <string>
#include <vector>

#include "kernel/analysis.hpp"
#include "model/builds.hpp"
#include "model/kernel_site.hpp"

namespace clwhy::model {

kernel::Device device_for_compiler(const Device& device);

// What the driver compiled for the program's latest good build, up to the call `last`. A binary
// that the run built itself counts as its source. Empty if the trace has no source.
std::vector<Compilation> source_compilations(const Model& model, ObjectId program,
                                             CallId last = {});
kernel::Sources sources_of(const Model& model, ObjectId program, CallId last = {});  // one for each

// Fills in Function::facts. Returns chunks that keep the helper's new answers in the trace.
std::vector<std::string> add_kernel_facts(Model& model);

// Looks on this machine for the .cl files that the programs were read from, and fills in
// Program::files. Returns chunks that keep them in the trace.
std::vector<std::string> add_source_files(Model& model);

// `line` counts in the program's own text, or in a header of its build, regardless of #line.
KernelSite kernel_site(const Model& model, ObjectId program, uint32_t line, uint32_t column = 0,
                       const std::string& header = "", CallId last = {});
KernelSite kernel_site(const Model& model, const Function& function,
                       const kernel::Position& position);
// For a place in preprocessed text, to which #line has been applied. Its file is empty if it lies
// in the source's own text. The function may be null.
KernelSite named_site(const Model& model, const Function* function, uint32_t unit, KernelSite site);

}  // namespace clwhy::model
