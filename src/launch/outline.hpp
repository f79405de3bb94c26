// Where a source's kernels stand in its text.
#pragma once

#include "launch/parameters.hpp"

namespace clwhy::detail {

/// A definition that is spelt out: `__kernel void name(...) { ... }`, with any attributes.
struct KernelText {
  std::string name;
  std::size_t begin = 0;  ///< In the source.
  std::size_t end = 0;
  Parameters parameters;  ///< Blank where a macro has a part in them.
  bool callable = true;   ///< Other code may call it.
  bool scales_by_block_len = false;
  Tokens list;               ///< Its parameters as written.
  std::size_t list_end = 0;  ///< The `)` after them, in the source.
  std::size_t body = 0;      ///< The body's `{`.
};

/// Leaves out every kernel of which it cannot be sure, and all if macros or conditions could hide a
/// brace. A kernel that it lists may still be disabled by a condition.
std::vector<KernelText> outline_kernels(const Tokens& source, std::string_view options);

/// Whether something is multiplied by BLOCK_LEN, as a work-item's id is in a kernel of blocks.
bool scales_by_block_len(const Tokens& tokens);

}  // namespace clwhy::detail
