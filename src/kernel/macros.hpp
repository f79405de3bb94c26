// Asking a driver which macros it predefines. A changed copy of a kernel is made from preprocessed
// text, which must be what the driver would have seen.
#pragma once

#include "kernel/twin.hpp"

namespace clwhy::kernel {

// Those that the helper needs, and those that most programs test.
std::vector<std::string> usual_macros(const std::string& extensions);
// A probe costs a build, so other names are taken to be undefined until something fails.
bool looks_predefined(const std::string& name);

// One work-item of this kernel fills its one argument, a buffer of `macro_probe_bytes`.
inline constexpr char macro_probe_name[] = "clwhy_probe";
inline constexpr size_t macro_probe_bytes = 1 << 16;
std::string macro_probe(const std::vector<std::string>& names);
// False if the answer is cut short.
bool read_macro_probe(const std::string& answer, const std::vector<std::string>& names,
                      Macros& macros);

// The macros have been expanded, and our additions must not fail a build that allows no warnings.
std::string options_for_copy(const std::string& options);

}  // namespace clwhy::kernel
