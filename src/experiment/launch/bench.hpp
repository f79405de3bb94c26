// Builds and times variants of one launch, in a context of its own. Failures throw DriverRefused.
#pragma once

#include "experiment/launch/device_memory.hpp"
#include "opencl/work_size.hpp"

namespace clwhy::experiment {

struct Built {
  Owned<cl_kernel> kernel;
  opencl::Limits limits;
  std::string log;
};

struct LaunchTime {
  double span_ns = 0;     // from the first launch's start to the last one's end
  double running_ns = 0;  // without the gaps between them, in which a driver may compile
};

Owned<cl_context> context_on(const Cl& cl, const Device& device);

class Bench {
 public:
  Bench(const Cl& cl, const Device& device, const Subject& subject, const Inputs& inputs,
        Guards guards = Guards::added);

  // From the subject's units, changed or not.
  Built build(const std::vector<BuildInput>& units);
  // From source that includes nothing. The caller sets any arguments that follow the subject's.
  Built build_text(const std::string& code, const std::string& options, const std::string& name);
  // Enqueues each of the sizes. Local-memory arguments grow by `local_scale`, and `further` ones
  // follow the subject's.
  LaunchTime run(const Built& built, const std::vector<opencl::WorkSize>& launches,
                 uint64_t local_scale = 1, const std::vector<uint32_t>& further = {});
  DeviceMemory& memory() { return memory_; }
  cl_context context() const { return context_.get(); }
  cl_command_queue queue() const { return queue_.get(); }

 private:
  Owned<cl_program> make_program(const std::string& code);
  BuildInput prepare(const BuildInput& unit) const;
  Owned<cl_program> build_whole(const BuildInput& unit);
  Owned<cl_program> compile_and_link(const std::vector<BuildInput>& units);
  void require_built(cl_int status, cl_program program) const;
  Built kernel_of(cl_program program, const std::string& name) const;
  opencl::Limits limits_of(cl_kernel kernel) const;
  void set_arguments(cl_kernel kernel, uint64_t local_scale);

  const Cl& cl_;
  const Device& device_;
  const Subject& subject_;
  Owned<cl_context> context_;
  Owned<cl_command_queue> queue_;
  DeviceMemory memory_;
};

}  // namespace clwhy::experiment
