// `clwhy explain TRACE KERNEL`, for the terminal and as JSON.
#pragma once

#include "diagnose/kernel_profile.hpp"
#include "report/json.hpp"
#include "report/page.hpp"

namespace clwhy::report {

void write_kernel(Page& page, const model::Model& model, const diagnose::Diagnosis& diagnosis,
                  const diagnose::KernelProfile& profile,
                  const std::optional<diagnose::Measured>& measured);

Json profile_json(const model::Model& model, const diagnose::KernelProfile& profile);
std::string kernel_json_text(const model::Model& model, const diagnose::Diagnosis& diagnosis,
                             const diagnose::KernelProfile& profile,
                             const std::optional<diagnose::Measured>& measured);

}  // namespace clwhy::report
