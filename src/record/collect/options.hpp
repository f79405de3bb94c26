// What `run` can be asked for, on a desktop and on a board alike.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "trace/pool.hpp"

namespace clwhy::collect {

inline constexpr uint64_t board_buffer_size = 2 << 20;

struct RunOptions {
  std::vector<std::string> command;
  std::string output;  // empty: a new file in the current folder
  trace::RecordingSettings settings{.hang_after_ns = 10'000'000'000};
  uint64_t buffer_size = 8 << 20;
};

struct RunOption {
  std::string_view names, value, help;  // value: empty for a flag
  std::string_view expected;            // ends the message about a bad value
  bool (*take)(RunOptions& options, const char* typed);

  std::string_view long_name() const { return names.substr(names.rfind(',') + 1); }
  void apply(RunOptions& options, const std::string& typed) const;  // throws for a bad value
};

std::span<const RunOption> run_options();

}  // namespace clwhy::collect
