// The memory that a command reads and writes.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <unordered_map>
#include <vector>

#include "model/model.hpp"
#include "opencl/source_scan.hpp"

namespace clwhy::model {

// Rows of bytes. Without gaps between them it is a single row, and the pitches are zero.
struct Region {
  uint64_t begin = 0;
  std::array<uint64_t, 3> extent{0, 1, 1};
  uint64_t row_pitch = 0, slice_pitch = 0;

  static Region of(const Endpoint& side, const std::array<uint64_t, 3>& extent);
  uint64_t end() const {
    return begin + (extent[2] - 1) * slice_pitch + (extent[1] - 1) * row_pitch + extent[0];
  }
  bool solid() const { return extent[1] == 1 && extent[2] == 1; }
  // May say no for a region with gaps that does hold the other.
  bool holds(const Region& other) const {
    return solid() ? begin <= other.begin && other.end() <= end() : *this == other;
  }
  // Exact. Adds the number of rows that it compared to `work`.
  bool overlaps(const Region& other, int64_t& work) const;
  auto operator<=>(const Region&) const = default;
};

// One set of addresses: a buffer or allocation with everything inside it, or a process's own
// memory, which includes its CL_MEM_USE_HOST_PTR objects.
struct Space {
  ObjectId root;
  ProcessId process;  // where there is no root
  // Counts from 0, without gaps.
  size_t index(const Model& model) const {
    return root ? model.processes.size() + model.objects[root].detail : process.index();
  }
};

struct Access {
  enum class Mode : uint8_t {
    read,
    write,
    maybe_write,  // a kernel's argument whose qualifiers are unknown
  };
  Space space;
  Region region;    // a kernel may touch only part of it
  ObjectId memory;  // as the command named it; none for a plain host pointer
  Mode mode{};
  int32_t argument = -1;  // of a launch

  bool writes() const { return mode != Mode::read; }
};

// A kernel's parameters as the driver declares them, or failing that as its source does.
class Declarations {
 public:
  struct Parameter {
    std::string name, type;  // the type without qualifiers or `*`; either may be empty
    opencl::Parameter::Kind kind{};
    Access::Mode mode = Access::Mode::maybe_write;
    uint32_t type_bytes = 0;  // of a built-in scalar or vector type, else 0

    bool is_floating() const { return type.starts_with("float") || type.starts_with("double"); }
  };
  explicit Declarations(const Model& model)
      : model_(model), functions_(model.functions.size()), only_loaded_(model.functions.size()) {}
  const Parameter& of(FunctionId function, size_t index);
  // By value, and so perhaps an offset or a length. True if the parameters are unknown.
  bool takes_integers(FunctionId function);
  // Whether the source shows that it never writes an array of numbers, whatever its qualifiers.
  bool only_loads(FunctionId function, size_t index);
  // Whether its program's source mentions any atomic function.
  bool uses_atomics(FunctionId function);
  const opencl::SourceScan& scan_of(ObjectId program, const std::string& options);

 private:
  const std::vector<Parameter>& all_of(FunctionId function);
  std::vector<Parameter> read(const Function& function);

  const Model& model_;
  std::vector<std::optional<std::vector<Parameter>>> functions_;
  std::map<std::pair<ObjectId, std::string>, opencl::SourceScan> scans_;
  std::unordered_map<ObjectId, bool> atomics_;
  std::vector<std::optional<std::vector<bool>>> only_loaded_;  // by function
};

// Replaces `accesses`. A map for writing counts as a write, and so does its unmap. Left out are
// pipes and SVM with atomics, which exist to be shared, and commands whose effect is unknown.
void list_accesses(const Model& model, Declarations& declarations, CommandId command,
                   std::vector<Access>& accesses);

}  // namespace clwhy::model
