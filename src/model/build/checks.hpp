// Reads one process's records of `clwhy check`.
#pragma once

#include <unordered_map>

#include "model/build/sites.hpp"
#include "model/model.hpp"
#include "trace/record.hpp"

namespace clwhy::model::build {

class CheckRecords {
 public:
  // `open` is the call that the record's thread is in, if any. A replay has no `sites`.
  void add(Model& model, const trace::Record& record, CallId open, const Sites* sites = nullptr);

 private:
  std::unordered_map<uint64_t, size_t> by_serial_;  // those whose result has yet to come
};

}  // namespace clwhy::model::build
