// What `clwhy check` saw. trace/faults.hpp says what the figures of each kind of fault are.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/ids.hpp"
#include "trace/faults.hpp"

namespace clwhy::model {

struct CheckedCommand {
  CommandId command;  // never none
  bool runs_unchanged = false, has_result = false;
  std::vector<std::string> gaps;  // what was not checked; for an unchanged kernel, why not
};

struct KernelFault {
  struct Place {
    uint32_t unit = 0;              // which of a linked program's sources
    uint32_t line = 0, column = 0;  // 0 if there is no such place
    trace::Touch touch{};
    uint64_t bytes = 0;
    std::string file, text, expression;  // the file is empty in the program's own text
  };
  using Item = std::array<uint64_t, 3>;

  CommandId command;  // never none
  trace::Fault kind{};
  uint64_t flags = 0, count = 0, a = 0, b = 0, c = 0, d = 0, figure = 0;
  Item item{}, group{};
  std::optional<Item> other_item;
  Place place, other_place;

  // What the access was to.
  trace::Space space{};
  uint32_t argument = 0;                 // from 1; 0 for a variable
  uint64_t size = 0, element_bytes = 1;  // the latter never 0
  std::string name, element_type;
  Place declaration;
};

struct Checks {
  uint32_t asked = 0;  // trace::checks; 0 unless the run was checked
  std::vector<CheckedCommand> commands;
  std::vector<KernelFault> faults;
  std::vector<std::string> gaps;  // of the run as a whole, a clause each
};

}  // namespace clwhy::model
