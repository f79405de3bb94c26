// The program's programs and kernels: their sources, and the arguments that were set.
#pragma once

#include <map>
#include <mutex>
#include <optional>

#include <tuple>
#include "check/call.hpp"
#include "check/proofs.hpp"
#include "kernel/twin.hpp"

namespace clwhy::check {

struct BuiltTwin;

// What one build made its kernels from.
struct Code {
  std::vector<kernel::Source> units;  // none if the source is not known
  std::string link_options;
  std::string obstacle;  // why there are no units, as a clause

  std::mutex building;
  std::map<std::tuple<cl_device_id, std::string, kernel::Variant>, std::shared_ptr<BuiltTwin>>
      twins;

  // Each set of claims needs a twin of its own, so a kernel keeps to those of its first large
  // launch, and to the part of them that held when they first failed.
  struct Proofs {
    std::vector<std::vector<uint32_t>> sets;
    std::optional<LaunchValues> latest;
    std::vector<uint32_t> for_latest;
  };
  std::map<std::pair<cl_device_id, std::string>, Proofs> proofs;
};

struct Program {
  std::optional<std::string> text;
  std::vector<kernel::Header> headers;  // for its coming build
  std::shared_ptr<Code> code = std::make_shared<Code>();
};

struct Kernel {
  struct Argument {
    uint64_t size = 0;
    std::optional<std::string> bytes;
    // For a pointer, the function that set it and the address.
    cl_int (*set_pointer)(cl_kernel, cl_uint, const void*) = nullptr;
    uint64_t address = 0;

    uint64_t handle() const;  // what the bytes are, if they may be a handle
  };

  std::string name;
  std::shared_ptr<Code> code;
  std::map<cl_uint, Argument> arguments;
  std::map<cl_uint, std::string> execution_info;
};

void before_program_call(Call& call);
void after_program_call(Call& call);
void add_header(uint64_t program, kernel::Header header);

}  // namespace clwhy::check
