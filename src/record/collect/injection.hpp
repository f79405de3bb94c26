// The environment that loads the recorder into a program.
#pragma once

#include <string>
#include <vector>

namespace clwhy::collect {

// The recorder that belongs to this executable, by a path that LD_PRELOAD can hold.
std::string find_recorder();

// Our own environment, with the recorder added to the user's preloads and layers.
std::vector<std::string> recording_environment(const std::string& recorder, const char* pool_path);

}  // namespace clwhy::collect
