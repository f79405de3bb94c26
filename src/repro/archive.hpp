// The reproducer's zip file.
#pragma once

#include "repro/readme.hpp"

namespace clwhy::replay {

// An earlier file of that name is replaced only by a whole new one. Throws text::BadInput.
void write_archive(const std::string& path, const Reproducer& reproducer);

}  // namespace clwhy::replay
