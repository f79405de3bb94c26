// The words that go with a reproducer.
#pragma once

#include <string>
#include <vector>

#include "repro/c_program.hpp"
#include "repro/reduce.hpp"

namespace clwhy::repro {

struct Reproducer {
  const model::Model& model;
  const Goal& goal;
  const ReduceOptions& options;
  const Reduction& reduction;
  CProgram program;
};

std::string write_readme(const Reproducer& reproducer);

// Whether it was replayed and what that showed.
std::string describe_check(const Reproducer& reproducer);

// What a reader of the zip learns about the program, a clause each.
std::vector<std::string> revealed(const Reproducer& reproducer);

// Where it falls short of the recorded run, a clause each.
std::vector<std::string> shortcomings(const Reproducer& reproducer);

}  // namespace clwhy::repro
