// What `run` prints of its own trace, within bounded memory however long the program ran.
#pragma once

#include "record/collect/recording.hpp"

namespace clwhy::cli {

enum class Summary { printed, left_out };

// A trace with this fact was recorded on a phone, so this machine's drivers explain nothing.
inline constexpr std::string_view fetched_fact = "fetched_with";

// Neither throws: whatever goes wrong on our side, the exit status stays the program's.
// For a call that is stuck, while the program runs on.
void explain_hang(const std::string& path, const collect::RunOptions& options);
// Adds source lines to the finished trace, and prints its summary. Returns whether that has an
// error, or nothing if the run could not be judged.
std::optional<bool> summarize_run(const std::string& path, const collect::RunOptions& options,
                                  Summary summary);

}  // namespace clwhy::cli
