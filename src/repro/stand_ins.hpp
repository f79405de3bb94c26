// Replaces a script's kernels by ones that take the same arguments and as long, and tell nothing
// else.
#pragma once

#include "experiment/script/from_model.hpp"
#include "repro/goal.hpp"

namespace clwhy::repro {

// Whether the script has a program from a binary or IL that the trace did not store.
bool lacks_code(const Script& script);

class StandIns {
 public:
  StandIns(const model::Model& model, const Goal& goal, model::ObjectId device);

  // The result holds none of the program's sources, binaries, names or options.
  Script apply(Script script);

  // Learns the device's pace from a recording of the latest result. True if it changed.
  bool calibrate(const model::Model& replayed);

 private:
  struct Use;
  // Programs of the same code and options must stay equal, and so share their stand-ins.
  model::ObjectId first_like(model::ObjectId program) const;
  model::FunctionId first_like(model::FunctionId function) const;
  std::map<model::FunctionId, Use> survey(const Script& script) const;
  model::Duration duration_of(const Use& use, bool hangs) const;
  std::string kernel_text(model::FunctionId function, const Use& use, bool hangs);

  const model::Model& model_;
  const Goal& goal_;
  model::ObjectId device_;
  double ns_per_round_;
  std::map<model::ObjectId, model::ObjectId> first_programs_;
  std::vector<model::FunctionId> first_functions_;
  model::FunctionId printing_;              // by the finding, even if its source is unknown
  std::map<std::string, uint64_t> rounds_;  // of the latest stand-ins, by name
};

}  // namespace clwhy::repro
