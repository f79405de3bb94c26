// One reading of a program, under one assumption about the macros that only its driver knows.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "kernel/facts.hpp"
#include "kernel/source.hpp"

namespace clwhy::kernel {

using MacroValue = std::optional<uint64_t>;  // none: it is not defined
using Assumption = std::map<std::string, MacroValue>;

// Assuming a value for it chooses the language, where the options leave that to the driver.
inline constexpr char language_macro[] = "__OPENCL_C_VERSION__";

struct Conditions {
  // The macros that were tested and that a driver may define, with the other values to try.
  std::map<std::string, std::set<MacroValue>> open_macros;
  std::set<std::string> conjoined;  // those that may matter only together, as in `A && B`
  std::string skipped;              // equal for readings that took the same branches
};

struct Reading {
  Facts facts;
  Conditions conditions;
  bool has_errors = false;
  bool is_ruled_out = false;  // by an #error, which the driver's build did not meet
};

// `sources` are linked into one program.
Reading read_program(std::span<const Source> sources, const Assumption& assumption);

}  // namespace clwhy::kernel
