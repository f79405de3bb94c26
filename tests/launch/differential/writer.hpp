// Writes random kernels whose results are defined, whatever floats they are given.
#pragma once

#include <random>
#include <string>
#include <vector>

namespace clwhy::test {

/// The code for element `i`, over `y`, `x`, the length `n` and the number `a`.
struct Element {
  std::string parameters;
  std::string preamble;
  std::string body;
  bool inexact = false;  ///< Its result is that of a function such as sin.
};

struct OwnKernel {
  std::string name;
  std::string source;
  bool checks_bounds = false;
  bool takes_blocks = false;
  bool may_see_groups = false;
};

class Writer {
 public:
  explicit Writer(unsigned seed) : random_(seed) {}

  std::size_t below(std::size_t limit) { return random_() % limit; }
  bool one_in(std::size_t count) { return below(count) == 0; }

  /// Its names all end in a suffix of their own, so that many fit in one program.
  Element element();
  /// With `hides`, its reading of the launch may lie in a helper, or be made by pasting.
  OwnKernel own_kernel(bool hides, bool may_take_blocks);
  std::vector<float> data(std::size_t count);
  std::size_t awkward_size();

 private:
  std::string any_of(const std::vector<std::string>& words) { return words[below(words.size())]; }
  std::string condition();
  std::string expression(int depth, const std::vector<std::string>& leaves);
  std::string statement(int depth, std::vector<std::string>& leaves);
  Element exact_element();

  std::mt19937 random_;
  int names_ = 0;
  std::vector<std::string> functions_;  // Of one float: the current element's helpers and macros.
};

}  // namespace clwhy::test
