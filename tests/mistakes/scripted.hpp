// What the tests of made-up runs share.
#pragma once

#include <gtest/gtest.h>

#include "diagnose/rule.hpp"
#include "support/scripted_run.hpp"

namespace clwhy::test {

using Ending = trace::run_end::How;
using Verdicts = std::vector<std::string>;

inline std::vector<diagnose::Finding> mistakes_in(const model::Model& model) {
  std::vector<diagnose::Finding> findings;
  for (const diagnose::Family* family : diagnose::families())
    if (family->title == "The program is wrong") family->find(model, findings);
  return findings;
}

inline std::vector<diagnose::Finding> mistakes_in(ScriptedRun& run, Ending how = Ending::exited,
                                                  uint64_t code = 0) {
  if (how == Ending::exited && code == 0) run.record(Kind::process_end, {});
  return mistakes_in(run.load({}, how, code));
}

// "error likely race", and the cause if there is one.
inline Verdicts verdicts(ScriptedRun& run, Ending how = Ending::exited, uint64_t code = 0) {
  Verdicts all;
  for (const diagnose::Finding& finding : mistakes_in(run, how, code)) {
    std::string& words = all.emplace_back(name_of(finding.severity));
    words.append(" ").append(name_of(finding.confidence)).append(" ").append(finding.rule);
    for (const auto& [key, value] : finding.evidence)
      if (key == "cause") words.append(" ").append(std::get<std::string>(value));
  }
  return all;
}

// Its parameters are a0, a1 and so on. Without a body, it reads each buffer whose type starts with
// "const ", and writes the others.
inline Handle declared_kernel(ScriptedRun& run, const std::string& name,
                              const std::vector<std::string>& types, const std::string& body = "") {
  std::string parameters, uses;
  for (size_t i = 0; i < types.size(); i++) {
    const std::string own = " a" + std::to_string(i);
    const bool is_buffer = types[i].ends_with('*');
    parameters += std::string(i ? ", " : "") + (is_buffer ? "global " : "") + types[i] + own;
    if (is_buffer)
      uses += types[i].starts_with("const ") ? "(void)(*" + own + " + 1);" : "*" + own + " = 0;";
  }
  const Handle kernel = run.kernel(name, body.empty() ? uses : body, parameters);
  run.property(Type::kernel, kernel, CL_KERNEL_NUM_ARGS, types.size());
  return kernel;
}

}  // namespace clwhy::test
