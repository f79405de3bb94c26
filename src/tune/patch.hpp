// A new source as a unified diff against the file that the program read.
#pragma once

#include "experiment/launch/subject.hpp"

namespace clwhy::tune {

struct Patch {
  std::string diff;           // empty if the source is as it was
  std::string file;           // as the diff names it
  bool is_of_a_file = false;  // or else of the text that the program gave the driver
};

Patch make_patch(const experiment::Subject& subject, const std::string& changed);

// The hunks alone.
std::string unified_hunks(std::string_view before, std::string_view after);

}  // namespace clwhy::tune
