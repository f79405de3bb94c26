// A trace holds a kernel's source, but not the files that it includes.
#pragma once

#include <set>

#include "experiment/script/script.hpp"
#include "model/model.hpp"

namespace clwhy::replay {

// The source of a program that was not linked, with the text of each included header in the place
// of its #include. Files are looked for only on the recorded machine; `taken` gets their paths.
std::string source_with_includes(const model::Model& model, model::ObjectId program,
                                 std::set<std::string>& taken);

// The same, for each source in the script.
Script with_included_files(const model::Model& model, Script script, std::set<std::string>& taken);

// Whether a line of the source is an #include.
bool includes_a_file(std::string_view source);

}  // namespace clwhy::replay
