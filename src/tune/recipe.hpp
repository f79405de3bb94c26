// The builds to try: the recorded one, other block lengths, and the user's --define values.
#pragma once

#include <string>
#include <vector>

#include "experiment/launch/inputs.hpp"
#include "experiment/launch/subject.hpp"
#include "kernel/facts.hpp"

namespace clwhy::tune {

using experiment::BuildInput;
using experiment::Inputs;
using experiment::Subject;

// What --define gives.
struct Choice {
  std::string name;
  std::vector<std::string> values;
};
Choice parse_choice(std::string_view typed);  // "TILE=8,16,32". Throws text::BadInput.

struct Definition {
  std::string name, value;
  std::string recorded;    // the value that it replaces; empty if there was none
  bool in_source = false;  // a #define gives it, and no build option does
};

struct Recipe {
  std::vector<Definition> definitions;  // those that differ from the recording
  kernel::Kernel facts;
  uint64_t block_length = 1, recorded_block_length = 1;
};

inline constexpr size_t max_recipes = 512;

// The recorded build comes first. Throws text::BadInput.
std::vector<Recipe> plan_recipes(const Subject& subject, std::vector<Choice> choices);

BuildInput apply_definitions(BuildInput input, const std::vector<Definition>& definitions);
std::vector<BuildInput> units_for(const Subject& subject, const Recipe& recipe);

}  // namespace clwhy::tune
