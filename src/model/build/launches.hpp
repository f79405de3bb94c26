// Follows each kernel object's arguments, and gives a launch its arguments and its shape.
#pragma once

#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "model/build/handles.hpp"
#include "model/build/setters.hpp"

namespace clwhy::model::build {

class Launches {
 public:
  Launches(Model& model, Handles& handles, ProcessId process);

  // The value is read at the call's entry, since the driver may die of it.
  void enter_set_argument(OpenCall& call);
  void leave_set_argument(const OpenCall& call);
  void clone(ObjectId from, ObjectId to);
  void forget(ObjectId kernel);

  ArgumentsId arguments(OpenCall& launch);
  ShapeId shape(const OpenCall& launch, ObjectId device);
  // The memory objects of a command that is no launch.
  ArgumentsId listed_memories(const OpenCall& call);

 private:
  struct KernelState {
    std::vector<Argument> values;
    ArgumentsId snapshot;  // none once a value has changed
    ShapeId last_shape;
    Setters setters;
  };
  struct ShapeHash {
    const Model* model;
    size_t operator()(ShapeId id) const;
  };
  struct ShapeEqual {
    const Model* model;
    bool operator()(ShapeId a, ShapeId b) const;
  };

  KernelState& state_of(ObjectId kernel);
  Argument read_value(OpenCall& call, const kernel::Parameter& parameter);
  Argument pointer_argument(uint64_t address) const;
  ArgumentsId store(ObjectId kernel, const std::vector<Argument>& values);

  Model& model_;
  Handles& handles_;
  ProcessId process_;
  std::unordered_map<ObjectId, KernelState> kernels_;
  std::pair<ObjectId, KernelState*> latest_;
  using Hashed = std::pair<uint64_t, ArgumentsId>;
  std::vector<Hashed> recent_ = std::vector<Hashed>(4096);  // so that repeats share a row
  std::unordered_set<ShapeId, ShapeHash, ShapeEqual> shapes_;
  std::pair<uint64_t, size_t> last_large_scalar_;  // its place in Model::large_scalars
};

}  // namespace clwhy::model::build
