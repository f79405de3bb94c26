// A kernel's indexes, as formulas in its arguments and its work-item's ids. From a launch's values
// the host can often prove that an access stays inside, or that work-items keep out of each other's
// way, and the twin then leaves that test out.
#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "kernel/facts.hpp"
#include "kernel/source.hpp"

namespace clwhy::kernel {

// One integer value of a work-item. `a`, `b` and `c` are earlier formulas.
struct Formula {
  enum Kind : uint8_t {
    any,
    constant,  // `figure`
    argument,  // number `figure`, from 0
    // Along the axis `figure`.
    global_id,
    local_id,
    group_id,
    global_size,
    local_size,
    groups,
    // Of `a` and `b`.
    sum,
    difference,
    product,
    quotient,
    remainder,
    masked,
    shifted_left,
    shifted_right,
    least,
    most,
    either,
    converted,  // `a`
    // A loop's counter, which starts at `a` and moves by `b` as long as it has not passed `c`.
    rising,
    falling,
  };
  Kind kind = any;
  uint32_t a = 0, b = 0, c = 0;
  int64_t figure = 0;
  uint32_t bits = 64;  // of its type
  bool is_signed = true;

  auto operator<=>(const Formula&) const = default;
};

// `low + gap <= high`, and all that `outer` says. The first condition says nothing.
struct Inequality {
  uint32_t low = 0, high = 0, gap = 0, outer = 0;
};

// Where `condition` holds, `offset` is not negative, and `length` more is at most the size.
struct Claim {
  uint32_t id = 0;  // the same in all twins of a kernel
  uint32_t condition = 0, offset = 0, length = 0;
  uint32_t argument = 0;  // from 1, whose memory has that size; if 0, it is `size`
  uint64_t size = 0;
};

// The ids of two claims about the buffer of an argument, from 1: that no two work-items touch the
// same byte of it, and that all of it is written before the launch.
constexpr uint32_t unshared_claim(uint32_t argument) { return 1U << 30 | argument; }
constexpr uint32_t written_claim(uint32_t argument) { return 1U << 31 | argument; }

struct Indexes {
  std::vector<Formula> formulas{1};
  std::vector<Inequality> conditions{1};
  std::vector<Claim> claims;
  std::set<uint32_t> fully_claimed;  // the arguments that may race, if each access has a claim
};

}  // namespace clwhy::kernel
