// What `clwhy check` writes into a trace. The values of these enums are stored.
#pragma once

#include <cstdint>

namespace clwhy::trace {

// Bits: what is checked.
namespace checks {
enum : uint32_t { bounds = 1, uninitialized = 2, races = 4, nan = 8, host = 16, all = 31 };
// From the launcher to the program: "BITS:PATH OF THE CHECKER", and the most bytes for a shadow.
inline constexpr char variable[] = "CLWHY_CHECK", shadow_variable[] = "CLWHY_SHADOW_LIMIT";
inline constexpr char kernels_variable[] = "CLWHY_CHECK_KERNELS";  // names, with commas

struct Name {
  uint32_t bit;
  const char *word, *phrase;  // for --only, and for a sentence
};
inline constexpr Name names[] = {{bounds, "bounds", "bounds"},
                                 {uninitialized, "uninitialized", "unwritten reads"},
                                 {races, "races", "races"},
                                 {nan, "nan", "NaN"},
                                 {host, "host", "host memory"}};
}  // namespace checks

enum class Space : uint8_t { unknown, global, local, constant, private_, image };

enum class Touch : uint8_t { none, load, store, update, atomic };

// Each says what the words a to d of its record hold. Offsets are bytes from the start of the
// object as the kernel sees it, and may be negative.
enum class Fault : uint8_t {
  outside = 1,        // offset; the bytes that the object would need for every work-item
  misaligned = 2,     // offset; the alignment that the type needs
  index = 3,          // the index; the length of the array, which is part of the object
  pixel = 4,          // x and y, 32 bits each; width and height, likewise; z; depth
  unwritten = 5,      // offset
  race = 6,           // offset; the other access, as a Touch; 1 if they store different lanes
  same_value = 7,     // offset: several work-items stored one value
  lockstep_race = 8,  // offset: a race within a warp, in code that counts on its lockstep
  divergence = 9,     // the work-items of a group disagree on a condition that guards a barrier
  non_finite = 10,    // the bits of the result, and of up to three operands
  removed_test = 11,  // the bits of a value that the build options rule out
  unwritten_download = 12,  // the first offset; that past the last; the bytes in all; of how many
};

// Bits of a fault's `flags`.
namespace fault_flag {
enum : uint32_t {
  is_double = 1,
  handled = 2,        // the program's source tests for such values, or names them
  by_atomics = 4,     // the kernel may order its work-items with atomics and fences
  unproven = 8,       // the barrier may never have been reached
  null_pointer = 16,  // the access went through a null pointer
  short_launch = 32,  // the written part ends where the work-items of its launch did
  unused = 64,        // the value was not seen to reach global memory or a condition
  stored_nan = 128,   // whatever was first made, what was stored is a NaN
  fills_array = 256,  // every work-item writes all of a local array, in a kernel without barriers
  stores_constant = 512,
  other_is_later = 1024,  // of a race: its other access stands later in the kernel's flow
  is_volatile = 2048,
};
}  // namespace fault_flag

// Each process that is checked writes one or more. `gap` is something that it does not check.
namespace checks_begin {
enum Word { asked };
enum Key : uint8_t { gap };
}  // namespace checks_begin

// Written during the call of a launch or a download. `serial` counts from 1 in each process. `gap`
// has a line for each thing that is not checked, or says why the kernel runs unchanged.
namespace checked_launch {
enum Word { serial, runs_unchanged };
enum Key : uint8_t { gap };
}  // namespace checked_launch

// The results of a checked command are in: its faults come before this. `gap` adds to the above.
namespace checked_end {
enum Word { serial, lost };
enum Key : uint8_t { gap };
}  // namespace checked_end

// `argument` counts from 1, and is 0 for a variable. `count` is of work-items, and 0 if they were
// not counted. `figure` is the number of operands, or of an image's coordinates. `item`,
// `other_item` and `group` are lists of three: global ids, and the local size. A place is a list
// (linked unit, line, column, touch, bytes), with its file, text and expression in the next three
// keys. The file is empty for the program's own text.
namespace fault {
enum Word { serial, kind, flags, count, a, b, c, d, space, argument, size, element_bytes, figure };
enum Key : uint8_t {
  name,
  element_type,
  item,
  other_item,
  group,
  place = 8,
  other_place = 12,  // the other access of a race; the store of a NaN; the barrier
  declaration = 16,  // of the object
};
}  // namespace fault

}  // namespace clwhy::trace
