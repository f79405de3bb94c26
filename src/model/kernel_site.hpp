// A place in a kernel's source, as the user knows it.
#pragma once

#include <cstdint>
#include <string>

namespace clwhy::model {

struct KernelSite {
  std::string file;  // a path, a #line's name, or "<source of program #1>"
  uint32_t line = 0, column = 0;
  std::string text;  // of that line
};

std::string describe_site(const KernelSite& site);  // "blur.cl:14"
// "    14 |  x = y;". Of a long line, the part around the column.
std::string quote_line(const KernelSite& site);

}  // namespace clwhy::model
