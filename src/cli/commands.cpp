#include "cli/command.hpp"

namespace clwhy::cli {

// Each is defined in the file of its name.
Command report_command();
Command explain_command();

std::span<const Command> commands() {
  static const std::vector<Command> all = {
      report_command(),
      explain_command(),
  };
  return all;
}

}  // namespace clwhy::cli
