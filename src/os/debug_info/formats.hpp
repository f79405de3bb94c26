// The kinds of file that Binary::open() tells apart. Each gives null for a file that it cannot use.
#pragma once

#include "os/debug_info.hpp"

namespace clwhy::os {

std::unique_ptr<Binary> open_elf(const std::string& path);
std::unique_ptr<Binary> open_pe(const std::string& path);
std::unique_ptr<Binary> open_pdb(const std::string& path);

}  // namespace clwhy::os
