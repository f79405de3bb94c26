// The words of the details pane: arguments, call stacks and kernel sources.
#pragma once

#include <vector>

#include "model/model.hpp"
#include "report/html/pack.hpp"
#include "report/no_source.hpp"

namespace clwhy::report {

class Particulars {
 public:
  // Packs every site, and every function with its source.
  Particulars(const model::Model& model, Source source, Pack& pack);

  // These give strings of the pack.
  uint32_t subject(const model::Call& call);
  uint32_t work(model::CommandId id);

  model::FunctionId function(model::CommandId id) const;
  // The launch's `arguments.set`; -1 for another command.
  int32_t arguments(model::CommandId id);
  // A call's arguments and evidence, where the model has them. Calls must come in order.
  void add_notes(model::CallId id);

 private:
  void pack_sites();
  void pack_functions();

  const model::Model& model_;
  Source source_;
  Pack& pack_;
  PackedTable notes_ = pack_.table(viewer::tables::notes);
  PackedTable arguments_ = pack_.table(viewer::tables::arguments);
  std::vector<uint32_t> objects_, shapes_;  // strings, or 0 until they are needed
  std::vector<int32_t> sets_;               // by ArgumentsId
  int32_t set_count_ = 0;
};

}  // namespace clwhy::report
