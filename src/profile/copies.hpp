// Has the helper write copies of one launch's kernel, for the device here.
#pragma once

#include "experiment/launch/bench.hpp"
#include "kernel/outline.hpp"
#include "profile/device.hpp"

namespace clwhy::profile {

using experiment::Inputs;
using kernel::Outline;

// What the device here has said, which holds for all kernels.
struct LocalDevice {
  model::Properties properties;
  std::map<std::string, kernel::Macros> macros;  // by build options
};

class Copies {
 public:
  // Throws an error whose message is a clause, if the kernel has no source or cannot be read.
  Copies(const Subject& subject, const Inputs& inputs, experiment::Target target,
         LocalDevice& device);

  const Outline& outline() const { return counting_.outline; }
  const std::string& counting_text() const { return counting_.text; }
  const std::string& options() const { return options_; }
  std::string what_if_text(const kernel::WhatIf& what_if) const;  // throws likewise
  // After a failed build: whether the driver defines a macro that was taken to be undefined. The
  // counting copy has then been written again.
  bool reconsider();

  // Runs `work` in a child process, on a bench of its own. Throws what that throws.
  os::ChildResult on_bench(
      const std::function<void(const experiment::Cl&, experiment::Bench&)>& work,
      const os::ChildOptions& options) const;

  const Subject& subject;
  const Inputs& inputs;
  const experiment::Target target;

 private:
  kernel::OutlineReply ask(const kernel::WhatIf& what_if) const;
  bool learn_macros(std::vector<std::string> names);
  void write_counting_copy();

  LocalDevice& device_;
  kernel::Source source_;
  kernel::OutlineRequest request_;
  kernel::OutlineReply counting_;
  std::string options_;
};

// The buffer that a copy takes last. For a child process.
class ExtraBuffer {
 public:
  ExtraBuffer(const experiment::Cl& cl, experiment::Bench& bench, uint64_t size);

  void pass_to(const experiment::Built& copy, size_t index) const;
  void write(uint64_t offset, const void* from, uint64_t size) const;
  void read(uint64_t offset, void* into, uint64_t size) const;

 private:
  const experiment::Cl& cl_;
  cl_command_queue queue_;
  experiment::Owned<cl_mem> memory_;
};

// Gives the launch's inputs back to all that it may have changed.
void restore_inputs(experiment::Bench& bench, const Subject& subject);
// The store that holds an object, if that is an argument.
std::optional<size_t> store_of(const Subject& subject, const Outline::Object& object);
// Whether another argument lies in that store too.
bool shares_store(const Subject& subject, const Outline::Object& object);
// Whether the object is all of that store, and nothing else reaches it.
bool has_own_store(const Subject& subject, const Outline::Object& object);

}  // namespace clwhy::profile
