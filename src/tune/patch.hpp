// A new source as a unified diff against the file that the program read.
#pragma once

#include "experiment/launch/subject.hpp"

namespace clwhy::tune {

struct Patch {
  std::string diff;           // empty if the source is as it was
  std::string file;           // as the diff names it
  std::string folder;         // that `file` is named from; empty for the working one
  bool is_of_a_file = false;  // or else of the text that the program gave the driver
};

Patch make_patch(const experiment::Subject& subject, const std::string& changed);

}  // namespace clwhy::tune
