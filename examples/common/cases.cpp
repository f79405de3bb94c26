#include "common/cases.hpp"

#include <cstdio>

namespace example {

int run_case(int argc, char** argv, const std::vector<Case>& cases) {
  const std::string wanted = argc > 1 ? argv[1] : "";
  std::string names;
  for (const Case& one : cases) {
    const std::string twin = std::string(one.name) + "-fixed";
    names.append(one.name).append("\n").append(one.has_twin ? twin + "\n" : "");
    const bool fixed = one.has_twin && wanted == twin;
    if (!fixed && wanted != one.name) continue;
    Rig rig(argc > 2 ? argv[2] : "");
    one.run(rig, fixed);
    const std::chrono::duration<double, std::milli> took =
        std::chrono::steady_clock::now() - rig.started;
    printf("took %.3f ms\n", took.count());
    return 0;
  }
  if (wanted == "--list") return fputs(names.c_str(), stdout) < 0;
  fprintf(stderr, "usage: %s CASE [PLATFORM]\nThe cases are:\n%s", argv[0], names.c_str());
  return 2;
}

}  // namespace example
