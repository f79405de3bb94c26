// The standard streams, and the terminal behind them.
#pragma once

#include <cstddef>
#include <cstdio>

namespace clwhy::os {

bool is_terminal(FILE* stream);
size_t terminal_columns(FILE* stream);  // 0 if it is not known

// From now on, all that this process and its libraries write to `stream` goes to `file`.
void redirect(FILE* stream, FILE* file);
void discard_output();  // stdout and stderr

}  // namespace clwhy::os
