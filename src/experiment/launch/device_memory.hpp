// The launch's memory objects and samplers, made anew.
#pragma once

#include <map>
#include <memory>

#include "experiment/launch/handles.hpp"
#include "experiment/launch/inputs.hpp"
#include "experiment/script/relocation.hpp"

namespace clwhy::experiment {

// Under `check`, a guard would hide the true size of a buffer.
enum class Guards : uint8_t { added, none };

// A writable buffer is followed by a guard, which shows a write past its end. USM becomes
// SVM, and both become buffers on a device without it.
class DeviceMemory {
 public:
  DeviceMemory(const Cl& cl, const Device& device, cl_context context, cl_command_queue queue,
               const Subject& subject, const Inputs& inputs, Guards guards);

  // Pointers in the inputs, and in what is read, are the recording's.
  void restore(size_t store) { write(store, inputs_.of(store)); }
  void write(size_t store, std::string_view bytes);  // from its start
  void read(size_t store, std::string& bytes);
  bool overran(size_t store);

  std::string relocated(std::string_view recorded) const;
  std::vector<void*> allocations() const;

  // Null unless the argument lies in SVM here.
  void* pointer_of(const model::Argument& argument) const;
  // What stands for any other memory object, pointer or sampler.
  void* handle_of(const model::Argument& argument);

 private:
  cl_mem memory_of(model::ObjectId object);
  bool allocate(const Store& store);
  bool make_store(const Store& store);
  cl_mem keep(Owned<cl_mem> memory);
  cl_mem make_image(const model::Memory& memory, cl_mem backing);
  cl_mem make_part(cl_mem parent, cl_mem_flags flags, cl_buffer_region region);
  cl_sampler make_sampler(model::ObjectId object);
  void move_bytes(size_t store, size_t offset, size_t size, const char* from, char* into);

  const Cl& cl_;
  cl_context context_;
  cl_command_queue queue_;
  const Subject& subject_;
  const Inputs& inputs_;
  size_t guard_bytes_;
  std::vector<Owned<cl_mem>> memories_;
  std::map<model::ObjectId, std::shared_ptr<char>> allocations_;
  AddressMap addresses_;
  std::vector<Owned<cl_sampler>> samplers_;
  std::map<std::pair<model::ObjectId, uint64_t>, void*> handles_;  // by object and offset in it
  std::vector<bool> guarded_;                                      // by store
};

}  // namespace clwhy::experiment
