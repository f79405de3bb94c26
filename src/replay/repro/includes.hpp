// A trace holds a kernel's source, but not the files that it includes.
#pragma once

#include <set>

#include "model/model.hpp"
#include "replay/script/script.hpp"

namespace clwhy::replay {

// Puts the text of each included file in the place of its #include, if this is the recorded machine
// and the file is still there. Adds the paths to `taken`.
Script with_included_files(const model::Model& model, Script script, std::set<std::string>& taken);

// Whether a line of the source is an #include.
bool includes_a_file(std::string_view source);

}  // namespace clwhy::replay
