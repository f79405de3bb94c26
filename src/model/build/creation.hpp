// Turns the calls that make and build objects, and the driver's answers about them, into rows.
#pragma once

#include "model/build/catalog.hpp"
#include "model/build/handles.hpp"

namespace clwhy::model::build {

class Creation {
 public:
  Creation(Model& model, Catalog& catalog, Handles& handles)
      : model_(model), catalog_(catalog), handles_(handles) {}

  // For a call that returned: adds what it made, and gives the object if there is just one. Those
  // that it returned in an array are appended to `call.listed`.
  ObjectId add_results(OpenCall& call, const trace::Record& result);
  void add_build(const OpenCall& call, ObjectId program);
  void add_build_input(const trace::Record& record);  // for the program's next build
  void set_queue_flags(ObjectId queue, uint64_t flags);
  void add_property(const trace::Record& record);

 private:
  ObjectId context_of(const OpenCall& call) const;
  void add_listed_results(OpenCall& call, const trace::Record& result);
  ObjectId add_allocation(const OpenCall& call, uint64_t address);
  void describe_queue(const OpenCall& call, ObjectId queue);
  void describe_memory(const OpenCall& call, Memory& memory);
  void describe_program(const OpenCall& call, Program& program);
  void set_queue_device(ObjectId queue, ObjectId device);
  void add_kernel_property(ObjectId kernel, uint32_t name, uint64_t qualifier,
                           Properties::Value&& value);
  void add_memory_property(ObjectId id, uint32_t name, uint64_t number);

  Model& model_;
  Catalog& catalog_;
  Handles& handles_;
  std::map<uint64_t, Program::Build> next_builds_;  // by the program's handle
};

}  // namespace clwhy::model::build
