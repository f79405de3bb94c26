// What is known of kernels' parameters, from the driver or else from the source.
#pragma once

#include <map>

#include "experiment/script/script.hpp"
#include "model/model.hpp"
#include "opencl/source_scan.hpp"

namespace clwhy::experiment {

class Parameters {
 public:
  explicit Parameters(const model::Model& model) : model_(model) {}

  // Of unknown kind if nothing tells.
  opencl::Parameter at(model::FunctionId function, size_t index);
  opencl::ScannedKernel scanned(model::FunctionId function);

 private:
  const model::Model& model_;
  std::map<std::pair<model::ObjectId, std::string>, opencl::SourceScan> scans_;  // with options
};

// "float4" for `float4`, "uint" for `unsigned int`; empty for anything that the program defined.
std::string built_in_number_type(std::string_view type);

// Of the kernel in this variable; none for any other variable, or no_variable.
model::FunctionId function_in(const model::Model& model, const Script& script, uint32_t variable);

}  // namespace clwhy::experiment
