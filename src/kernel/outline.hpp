// What `clwhy profile` asks of the helper: a kernel's outline, and copies of the kernel.
//
// The counting copy computes what the kernel does, and counts as it goes. A what-if is the kernel
// with one cost taken away; it is only timed, and its results may be wrong. Each copy takes the
// kernel's arguments and then one buffer of uint.
#pragma once

#include "kernel/twin.hpp"

namespace clwhy::kernel {

// Each lane of a vector counts, and a multiply-add is two.
struct Operation {
  enum Kind : uint8_t {
    floats,
    doubles,
    integers,
    comparisons,
    divisions,  // and square roots; they count for their type as well
    functions,  // such as sin and exp
    atomics,
    barriers,
    count
  };
};

// Its parts refer to each other by index.
struct Outline {
  static constexpr int32_t none = -1;

  // Code that runs from its start to its end, but for the regions within it.
  struct Region {
    enum Kind : uint8_t {
      function,
      rest,  // follows a jump or a label
      arm,   // of a branch
      loop,  // its body
      test,  // a loop's condition or step
      copy,  // counts the elements of an async copy
    };
    Kind kind{};
    int32_t parent = none;          // a function's is the region of its first call
    uint32_t scope = 0;             // the innermost loop or function, which may be itself
    uint32_t line = 0, column = 0;  // of the statement that decides whether it runs
    bool indexes_private = false;   // a loop that indexes a private array by a variable
  };
  // What one line does in one region.
  struct Work {
    uint32_t region = 0, line = 0;
    std::array<uint32_t, Operation::count> operations{};
    bool is_removable = false;  // by WhatIf::cheapen
  };
  struct Access {
    uint32_t region = 0, line = 0, column = 0;
    std::string expression;
    trace::Touch touch{};
    trace::Space space{};
    uint32_t bytes = 0;         // 0 for a pixel
    int32_t object = none;      // the first that it may reach
    int32_t kept_in = none;     // the outermost loop in which a private variable can stand for it
    bool has_address = false;   // the counting copy logs it
    bool is_removable = false;  // by WhatIf::cheapen
    bool uses_result = false;   // of an atomic
  };
  // A buffer, an image or a local or constant array.
  struct Object {
    std::string name;
    uint32_t argument = 0;  // from 1
    uint64_t size = 0;
    uint64_t row_bytes = 0;  // of an array of arrays
    // Nonzero if a what-if can move its contents about, in pieces of this size.
    uint32_t granule = 0;
    uint32_t sample_shift = 0;  // one of 1 << this sectors is marked when it is touched
  };
  // Arithmetic that is in double precision, though no double was declared for it.
  struct Promotion {
    uint32_t region = 0, line = 0, column = 0;
    std::string cause;  // a literal, or a function's name
    bool is_function = false;
  };

  std::vector<TwinPlace> lines;
  std::vector<Region> regions;  // the first is the kernel
  std::vector<Work> work;
  std::vector<Access> accesses;
  std::vector<Object> objects;
  std::vector<Promotion> promotions;
  std::vector<std::string> gaps;  // what is not counted, a clause each
  bool sees_groups = false;       // its results may depend on the local size
  bool has_barriers = false, has_linear_ids = false;
  bool groups_interact = false;  // by atomics or volatile memory
  bool has_vectors = false;      // it does arithmetic on vector types
};

struct WhatIf {
  enum Kind : uint8_t {
    none,
    untouched,         // for a change to the launch or to the options
    keep,              // the accesses that are kept in these loops use private variables
    transpose,         // these objects are stored by columns; `figure` is a row's bytes
    swap_dimensions,   // 0 and 1
    swizzle,           // each row of banks in these objects is shuffled; `figure` is its bytes
    copy_per_group,    // each group uses one of `figure` copies of an object, in the buffer
    sum_privately,     // the same, and an atomic that only sums is a plain update
    single_precision,  // there are no promotions
    sort_items,        // the buffer says which work-item each one stands for
    unroll,            // the loops that index private arrays
    cheapen,           // on these lines, accesses stay in a cache and costly operations go
  };
  static constexpr uint64_t cheapen_bytes = 1 << 18;  // of the buffer
  // Copies lie this far apart, so that none shares a cache line with another.
  static uint64_t copy_bytes(uint64_t size) { return (size + 255) / 128 * 128; }

  Kind kind = none;
  std::vector<uint32_t> subjects;
  uint64_t figure = 0;
};

// The counting copy's buffer. helper/profile/counting.cl is the other side.
struct CountingLayout {
  // The first words. Groups are numbered in a line, and one is chosen from each 1 << shift.
  enum Word : uint8_t {
    count_shift,  // the first and the last group are counted besides, in slot 0
    log_shift,
    skip_unlogged,  // nonzero: the other groups do not run
    key_region,     // from 1: each work-item stores its count of it in the log, by its linear id
    log_capacity,
    log_used,
    local_size,  // three words, which the copy writes
    header_words = 16
  };
  static constexpr uint32_t slots = 64, table_bytes = 1 << 17, sector_bytes = 32;
  // Iterations are logged in runs of this many.
  static constexpr uint32_t window = 8;

  struct Total {
    uint32_t low, high, most;  // `most` is in one work-item
  };
  struct Entry {
    uint32_t item;  // the group, among the logged ones, and below it 16 bits of local id
    uint32_t when;  // the same for all work-items in the same iterations of all loops
    uint64_t bits;

    uint64_t address() const { return bits & ((uint64_t{1} << 48) - 1); }
    uint32_t probe() const { return bits >> 48; }  // a region, or after those an access
  };

  explicit CountingLayout(const Outline& outline)
      : totals((header_words + outline.regions.size()) * 4),
        tables(totals + slots * outline.regions.size() * sizeof(Total)),
        log((tables + 2 * outline.objects.size() * table_bytes + 15) / 16 * 16) {}

  // Offsets in bytes. After the header comes each region's chance of being logged, in 2^-31. Each
  // object has a table of the sectors that were read, and one of those written.
  uint64_t totals, tables, log;
};

struct OutlineRequest {
  std::string kernel;
  Macros macros;
  std::vector<Source> linked;
  std::vector<uint64_t> argument_sizes;       // of what each points at
  std::array<uint64_t, 3> global{}, local{};  // `local` is zero unless all groups have that size
  bool is_for_cpu = false;
  WhatIf what_if;  // without one, the copy counts
};

struct OutlineReply {
  std::string obstacle;
  std::vector<std::string> assumed;  // as in Twin
  std::string text;
  Outline outline;
};

OutlineReply ask_outline(const Source& source, const OutlineRequest& request);  // see ask_helper

}  // namespace clwhy::kernel
