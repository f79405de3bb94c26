// A run in Perfetto's protobuf format.
#pragma once

#include "diagnose/diagnosis.hpp"
#include "report/export/output_file.hpp"

namespace clwhy::report {

void write_perfetto(const model::Model& model, const diagnose::Diagnosis& diagnosis,
                    OutputFile& file);

}  // namespace clwhy::report
