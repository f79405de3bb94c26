// A twin is a kernel rewritten to check itself. This is what the helper is asked for, what it
// answers, and how the host and the twin talk; helper/check/runtime.cl is the other side.
//
// A twin takes the kernel's own arguments, then:
//   global Report*   zeroed
//   global ulong*    the race shadow of global memory, a word for each granule
//   ulong*           the shadow of local memory: local, or global with a part for each group
//   global ulong*    (address, size) for each SVM allocation
//   ulong4           tag, words of local shadow, allocations, whether a pointer must lie in one
// and for each pointer or sampler of its own:
//   global uchar*    a byte for each byte of the buffer, nonzero once that is written
//   long4            size (a sampler's bits), offset in the former, offset in its shadow (-1:
//   none),
//                    and how far into its allocation an SVM pointer points
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "kernel/formulas.hpp"
#include "trace/faults.hpp"

namespace clwhy::kernel {

// What the driver's compiler predefines: a name's text, or nothing if it is undefined.
using Macros = std::map<std::string, std::optional<std::string>>;

// One kernel may need several twins.
struct Variant {
  uint32_t checks = 0;
  bool aliased = false;             // two arguments share memory, and one is written
  bool shadow_in_global = false;    // local memory has no room for its own shadow
  std::array<uint64_t, 3> group{};  // if not zero, it is compiled to fit this local size
  std::vector<uint32_t> proved;     // the claims that it need not test, by rising id

  auto operator<=>(const Variant&) const = default;
};

struct TwinRequest {
  std::string kernel;
  Variant variant;
  uint32_t lanes = 0;  // the work-items that a GPU runs in lockstep; 0 for a CPU
  Macros macros;
  std::vector<Source> linked;  // the program's other sources
};

struct TwinPlace {
  uint32_t unit = 0;  // 0 for the request's source, and from 1 for the linked ones
  std::string file;   // empty for the source's own text
  uint32_t line = 0, column = 0;
  std::string text;
};

// Something that a pointer can point into.
struct TwinObject {
  enum Id : uint32_t { unknown, null, allocation, searched, first };

  std::string name, element_type;
  TwinPlace place;
  trace::Space space{};
  uint32_t argument = 0;  // from 1; 0 for a variable
  uint64_t size = 0;      // of a variable
  uint32_t element_bytes = 1;
  uint32_t shift = 4;  // a granule has 1 << shift bytes, and no access splits one
  bool is_read = false, is_written = false, is_atomic = false;
  bool is_opaque = false;   // something that the twin cannot follow may write it
  bool is_tracked = false;  // it has a race shadow
};

// When it is a fault that a group disagrees on a condition that guards barriers.
enum class Proof : uint8_t {
  direct,      // always
  if_reached,  // only if one of the barriers is then reached
  weak,        // only if a loop would have gone round again
};

struct TwinSite {
  TwinPlace place;
  std::string expression;
  trace::Touch touch{};
  uint32_t bytes = 0;
  uint32_t figure = 0;    // the alignment, an array's length, or the number of operands
  int32_t mark = -1;      // stands for it in shadow words
  uint32_t flags = 0;     // trace::fault_flag
  uint32_t barriers = 0;  // of a condition: a bit for each barrier that it guards
  uint32_t related = 0;   // and the site of the first
  Proof proof{};
  bool stores_lanes = false;  // of a vector, and not all
  uint32_t order = 0;         // rises through the kernel, with each function at its first call
};

struct Twin {
  enum class Parameter : uint8_t { value, buffer, local, image, sampler };

  std::string obstacle;  // why there is no twin, as a clause
  // Taken to be undefined, for want of an answer. The text does not build if one is defined.
  std::vector<std::string> assumed;
  std::string text;
  std::vector<Parameter> parameters;
  std::vector<TwinObject> objects;
  std::vector<TwinSite> sites;
  Indexes indexes;
  std::vector<std::string> gaps;   // what it does not check, a clause each
  uint64_t local_words = 0;        // of shadow, without that of the arguments
  bool follows_addresses = false;  // it may use pointers that the host put in memory
  uint32_t flags = 0;              // trace::fault_flag, for all its races
  bool expects_nan = false, expects_infinity = false, has_sub_group_barrier = false;
};

struct Report {
  // Kinds of entry that are no fault, after those of trace::Fault.
  enum Note : uint8_t {
    non_finite_local = 24,
    non_finite_global,
    many_barriers,
    unknown_pointer,
    garbage_used
  };
  struct Entry {
    uint32_t code, count, reach, other_site;
    uint64_t item, group;  // the linear id, group after group; the local size, 21 bits an axis
    uint64_t a, b, c, d;

    uint32_t kind() const { return code >> 27; }
    uint32_t object() const { return code >> 16 & 0x7ff; }
    uint32_t site() const { return code & 0xffff; }
  };
  static constexpr uint32_t most_objects = 0x800, most_sites = 0x10000, capacity = 31;

  uint32_t overflowed, barriers_reached, padding[14];
  Entry entries[capacity];
};
static_assert(sizeof(Report) == 2048);

// The last access to a granule.
struct ShadowWord {
  static constexpr uint32_t most_tags = 63, most_marks = 512, most_barriers = 16383;
  static constexpr uint64_t most_items = 1 << 26;
  enum State { none, read, reads, reads_by_groups, write, same_writes, count, atomic };

  uint64_t bits;

  State state() const { return static_cast<State>(bits & 7); }
  uint32_t mark() const { return bits >> 9 & (most_marks - 1); }
  uint64_t item() const { return bits >> 32 & (most_items - 1); }
};

Twin ask_twin(const Source& source, const TwinRequest& request);  // see ask_helper

}  // namespace clwhy::kernel
