#include <algorithm>
#include <cstdio>

#include "maps.hpp"
#include "solver.hpp"

int main(int argc, char** argv) try {
  using namespace clwhy;
  std::vector<std::string> words(argv + 1, argv + argc);
  const auto given = [&](const std::string& word) { return std::erase(words, word) != 0; };
  bench::MapOptions options{{}, given("64K"), given("16M"), given("sweep"), given("verbose")};
  const bool overhead = given("overhead");
  const bool stalls = given("stalls");
  const bool dot = given("dot");
  const bool solver = given("solver");
  const bool all = given("maps");
  for (const bench::Map& map : bench::all_maps()) {
    if (given(map.name) || all) options.names.push_back(map.name);
  }
  if (!words.empty() || (options.names.empty() && !overhead && !stalls && !dot && !solver)) {
    std::fputs(
        "usage: launch_bench [overhead] [stalls] [dot] [solver] [maps | saxpy sinexp branchy]\n"
        "                    [64K] [16M] [sweep] [verbose]\n"
        "CLWHY_DEVICE chooses the device. Set CLWHY_CACHE_DIR=off to tune afresh.\n",
        stderr);
    return 2;
  }
  if (!options.small && !options.large) options.small = options.large = true;

  const Context context;
  std::printf("%s, driver %s, %u compute units\n\n", context.device().name().c_str(),
              context.device().driver_version().c_str(), context.device().compute_units());
  if (overhead) bench::compare_overhead(context);
  if (stalls) bench::compare_stalls(context);
  if (dot) bench::compare_dots(context);
  if (solver) bench::compare_solvers(context);
  if (!options.names.empty()) bench::compare_maps(context, options);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
