// Turns one recorded call at a time into steps, following the objects that calls create.
#pragma once

#include <set>
#include <unordered_map>

#include "experiment/script/addresses.hpp"
#include "experiment/script/script.hpp"
#include "model/model.hpp"

namespace clwhy::experiment {

// The bytes from the start of a transfer's first row to the end of its last.
uint64_t span_of(const model::Endpoint& side, const model::Transfer& transfer);

class Translator {
 public:
  Translator(const model::Model& model, model::ProcessId process, Script& script,
             Addresses& addresses);

  // Usually one step; none for a call that does not matter or cannot be replayed.
  std::vector<Step> translate(model::CallId call);

  uint32_t variable_of(model::ObjectId object) const {
    return object ? variables_[object.index()] : no_variable;
  }

 private:
  struct Source {
    model::CallId id;
    const model::Call& call;
    const model::CallDetail& detail;
  };
  // Thrown where a call turns out to be beyond replay.
  struct LeftOut {
    std::string reason;  // empty if there is nothing to tell
  };

  model::CallDetail with_released_objects(model::CallId call, model::CallDetail detail) const;
  std::vector<Step> steps_of(const Source& source);
  Step generic_step(const Source& source);
  Value argument(const Source& source, const trace::Parameter& parameter, size_t index);
  Value output(const Source& source, const trace::Parameter& parameter, uint64_t word);
  Value handle(Type type, model::ObjectId object, uint64_t word);
  Value array(const Source& source, const trace::Parameter& parameter);
  Value pointer(const Source& source, std::string_view name, uint64_t address);
  Value data(Data::Role role, std::string_view bytes);
  Value plain_bytes(std::string_view bytes);
  void set_code(const Source& source, Step& step);
  void set_kernel_argument(const Source& source, Step& step);
  void set_exec_info(const Source& source, Step& step);
  void define_result(const Source& source, Step& step);
  uint32_t define(model::ObjectId object, Variable::Kind kind = Variable::Kind::handle);
  void remember_handle(const Source& source);

  const model::Model& model_;
  Script& script_;
  Addresses& addresses_;
  unsigned pointer_bytes_;
  std::vector<uint32_t> variables_;  // by object
  std::multimap<model::CallId, model::Misuse> misuses_;
  std::unordered_map<uint64_t, model::ObjectId> passable_;  // what clSetKernelArg may be given
  std::set<std::pair<model::ObjectId, uint64_t>> lost_arguments_;  // by kernel and index
  std::unordered_map<std::string_view, uint32_t> small_data_;
  std::map<model::Hash, model::BlobId> blobs_;
};

}  // namespace clwhy::experiment
