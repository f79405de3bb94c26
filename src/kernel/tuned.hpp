// A tuned kernel as data: its source, how its launch changes, and the conditions under which it
// computes what the original does. `tune --json` prints this, and `run --apply` tests it at each
// launch, so the keys are public.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "kernel/source.hpp"

namespace clwhy::kernel {

using Extent = std::array<uint64_t, 3>;

// Sizes past `dimensions` are 1, and offsets 0.
struct Range {
  uint32_t dimensions = 1;
  Extent global{1, 1, 1}, offset{};
  std::optional<Extent> local;

  auto operator<=>(const Range&) const = default;
};

// As much of a launch as a condition can ask about.
struct Launch {
  struct Argument {
    static constexpr uint64_t unknown_memory = UINT64_MAX;

    uint64_t value = 0;   // of a scalar: see scalar_value(); of local memory, its size
    uint64_t memory = 0;  // stands for the allocation that it lies in; 0 if it is no memory
    uint64_t begin = 0, size = 0;
    uint64_t pointer = 0;  // how far into those bytes an SVM pointer points
  };
  Range range;
  std::vector<Argument> arguments;
};

// Up to 8 bytes as an unsigned number, or else a hash of them.
uint64_t scalar_value(std::string_view bytes);

struct Condition {
  enum class Kind : uint8_t {
    unknown,          // from a later version; it never holds
    separate,         // the first argument of `of` overlaps none of the others
    same_memory,      // the two arguments start at the same byte
    argument_is,      // its value is `value`
    bytes_at_most,    // the buffer has at most `value` bytes
    dimensions,       // the launch has `value` of them
    offset_is,        // these five are about the one dimension in `of`
    global_is,        //
    global_multiple,  //
    global_at_most,   //
    local_is,         // 0 stands for no local size
  };
  Kind kind{};
  std::vector<uint32_t> of;
  uint64_t value = 0;
  std::string text;  // a clause: "`c` does not overlap `a` or `b`"

  bool holds(const Launch& launch) const;
  bool operator==(const Condition&) const = default;
};

// From the program's launch to the tuned kernel's.
struct LaunchChange {
  // By the program's dimensions: how many work-items become one, and whether the tuned kernel takes
  // the program's global size as a further `uint` argument. It may then be rounded up.
  Extent divisor{1, 1, 1};
  std::array<bool, 3> guarded{};
  std::array<uint32_t, 3> order{0, 1, 2};  // the program's dimension that each becomes
  std::optional<Extent> local;

  Range applied_to(const Range& range) const;
  std::vector<uint32_t> further_arguments(const Range& range) const;
};

struct Tuned {
  static constexpr uint32_t current_version = 1;

  uint32_t version = current_version;
  std::string kernel, device;
  std::string original;  // the fingerprint of what was tuned
  std::string source, options;
  std::vector<Condition> conditions;
  LaunchChange change;
  // In the place of the program's launch, before `change`, where it must have just one size. Of
  // several, the first is the main launch and the others are its tails, and `change` is not used.
  std::vector<Range> ranges;
  uint64_t local_scale = 1;  // by which the local-memory arguments grow

  const Condition* broken_by(const Launch& launch) const;
  std::vector<Range> ranges_for(const Range& range) const;
  std::vector<uint32_t> further_arguments(const Range& range) const;
};

// Of the text, the options and the headers' contents.
std::string fingerprint(const Source& source);

}  // namespace clwhy::kernel
