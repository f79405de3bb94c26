// Prints a script as a C program on the plain OpenCL API.
#pragma once

#include "repro/c_values.hpp"

namespace clwhy::repro {

inline constexpr int repro_hang_seconds = 3;

struct CProgram {
  std::string source;       // of repro.c
  std::vector<File> files;  // that it loads
};

CProgram write_c_program(const Script& script, const Labels& labels, const Goal& goal,
                         std::string_view device_name);

// "clFinish", "clEnqueueNDRangeKernel, START to END".
std::string describe_watch(const Step& step, const Watch& watch);

}  // namespace clwhy::repro
