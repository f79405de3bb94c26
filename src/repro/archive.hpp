// The reproducer's zip file.
#pragma once

#include "repro/readme.hpp"

namespace clwhy::repro {

// Gives the zip in pieces. Unpacked, its files are private too.
void write_archive(const Reproducer& reproducer,
                   const std::function<void(std::string_view)>& write);

}  // namespace clwhy::repro
