// OpenCL's objects. A handle that the driver reuses becomes a new object.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kernel/facts.hpp"
#include "model/clock.hpp"
#include "model/ids.hpp"
#include "trace/api.hpp"

namespace clwhy::model {

using trace::Type;

struct Object {
  uint64_t handle = 0;  // the address, for SVM and USM
  CallId created;       // none if it was first seen in use, or in a query's answer
  CallId released;      // the call that dropped the program's last reference
  ObjectId context;
  uint32_t detail = 0;  // the row in its type's table; an event's command, a cmdbuf's queue
  int32_t references = 1;
  Type type{};  // SVM and USM allocations are `mem`
};

// The driver's answers to the recorder's queries, by CL_* name. Absent ones are zero or empty.
class Properties {
 public:
  struct Value {
    uint64_t number = 0;
    std::string text;
    std::vector<uint64_t> list;
  };
  using Key = std::pair<uint32_t, uint32_t>;  // the name, and a device's or an argument's index

  const Value* find(uint32_t name, uint32_t qualifier = 0) const {
    const auto found = values.find({name, qualifier});
    return found == values.end() ? nullptr : &found->second;
  }
  const Value& get(uint32_t name, uint32_t qualifier = 0) const {
    static const Value absent;
    const Value* found = find(name, qualifier);
    return found ? *found : absent;
  }
  uint64_t number(uint32_t name, uint32_t qualifier = 0) const {
    return get(name, qualifier).number;
  }
  const std::string& text(uint32_t name, uint32_t qualifier = 0) const {
    return get(name, qualifier).text;
  }

  std::map<Key, Value> values;
};

struct Platform {
  Properties properties;
};

struct Device {
  ObjectId object, platform;
  std::string name;
  bool is_cpu = false;
  bool used = false;  // a queue was made on it
  Properties properties;
  DeviceClock clock;
};

struct Context {
  std::vector<ObjectId> devices;
};

struct Queue {
  ObjectId object, device;  // the device may be none in a damaged trace
  uint64_t flags = 0;       // as the program asked
  bool out_of_order = false, profiling = false;
};

struct Memory {
  enum class Form : uint8_t {
    buffer,
    sub_buffer,
    image,
    pipe,
    svm,
    usm_host,
    usm_device,
    usm_shared
  };
  struct Image {
    uint32_t type = 0, channel_order = 0, channel_type = 0, pixel_bytes = 0;
    uint64_t width = 0, height = 0, depth = 0;  // at least 1; an array's layers are its last axis
  };
  ObjectId object;
  Form form{};
  bool shared = false;  // with GL, EGL or other foreign memory
  uint64_t flags = 0, size = 0;
  uint64_t host = 0;  // the host pointer that it was made from
  ObjectId parent;    // of a sub-buffer or a buffer-backed image
  uint64_t offset = 0;
  Image image;
  CommandId first_use;  // of it, or of anything inside it
};

struct Program {
  // A file that a build may have included, as it was then.
  struct Header {
    std::string path;  // absolute, without "." or ".."; if embedded, the name that it was given
    BlobId blob;
    bool embedded = false;  // given to clCompileProgram
  };
  struct Build {
    CallId call;
    std::string options;
    std::string directory;  // the working directory
    std::vector<Header> headers;
    std::vector<std::string> missing_headers;  // why `headers` may lack some, a clause each
    // False for code that is not source, and in traces from before headers were stored. `headers`
    // then has only the embedded ones.
    bool headers_recorded = false;
  };
  // Some lines of its source that were read from a file.
  struct File {
    std::string path;
    uint32_t from = 0, lines = 0;
    uint32_t first_line = 0;  // in the file
    bool holds(uint32_t line) const { return line >= from && line - from < lines; }
  };
  enum class Origin : uint8_t { source, binary, il, built_in, linked, unknown };
  ObjectId object;
  Origin origin = Origin::unknown;
  std::vector<BlobId> code;      // one source or IL, or a binary for each device
  std::vector<ObjectId> inputs;  // of a link
  std::vector<Build> builds;
  std::vector<kernel::LineDirective> line_directives;
  // For a binary that the run itself read from a program: that program, and its build's call.
  ObjectId built_from;
  CallId built_by;
  Properties properties;  // qualified by a device's id: Model::build_log()
};

// A kernel function of one program, shared by the kernel objects made from it. A program that is
// built again with other options or headers has new functions, since their parameters may differ.
struct Function {
  std::string name;
  uint32_t name_index = 0;  // in Model::kernel_names, which joins functions of one name
  ObjectId program;
  std::string options;  // of the build that it comes from
  CallId build;         // that build's call; see model/builds.hpp
  std::optional<uint32_t> parameter_count;
  // From its source, or else from the driver. All is unknown of one that was never given an
  // argument or launched.
  kernel::Kernel facts;
  // For each argument that was set, a bit for each Argument::Form that it was guessed to have.
  std::vector<uint8_t> given;
  Properties properties;  // work-group values: Model::work_group_value()

  const kernel::Parameter& parameter(size_t index) const { return facts.parameter(index); }
};

}  // namespace clwhy::model
