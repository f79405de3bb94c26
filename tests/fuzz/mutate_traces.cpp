// The fuzzer's mutations without libFuzzer: seeded, and with any compiler.
// Usage: mutate-traces COUNT TRACE...      The trace under test is always in `mutant.clwhy`.
#include <cstdio>
#include <fstream>
#include <iterator>
#include <span>
#include <vector>

#include "consume.hpp"
#include "mutate.hpp"

int main(int argc, char** argv) {
  using namespace clwhy::fuzz;
  std::vector<std::string> traces;
  for (const char* path : std::span(argv, argc).subspan(2)) {
    std::ifstream file(path, std::ios::binary);
    consume(traces.emplace_back(std::istreambuf_iterator(file), std::istreambuf_iterator<char>()));
  }
  const uint32_t count = std::stoul(argv[1]);
  std::string mutant;
  for (uint32_t seed = 0; seed < count; seed++) {
    constexpr uint32_t generations = 4;
    if (seed % generations == 0) mutant = traces[seed / generations % traces.size()];
    mutant = seed % 11 ? mutate(mutant, seed) : splice(mutant, traces[seed % traces.size()], seed);
    std::ofstream("mutant.clwhy", std::ios::binary) << mutant;
    consume(mutant);
  }
  printf("%u mutants\n", count);
}
