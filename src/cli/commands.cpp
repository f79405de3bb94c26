#include "cli/command.hpp"

#include "cli/whole_trace.hpp"

namespace clwhy::cli {

// Each is defined in the file of its name.
Command run_command();
Command check_command();
Command profile_command();
Command report_command();
Command top_command();
Command explain_command();
Command tune_command();
Command diff_command();
Command info_command();
Command repro_command();
Command replay_command();
Command export_command();
Command sql_command();
Command symbolize_command();
Command recover_command();
Command manual_command();
Command completion_command();

std::span<const Command> commands() {
  static const std::vector<Command> all = with_sysroot_option({
      run_command(),
      check_command(),
      profile_command(),
      report_command(),
      top_command(),
      explain_command(),
      tune_command(),
      diff_command(),
      info_command(),
      repro_command(),
      replay_command(),
      export_command(),
      sql_command(),
      symbolize_command(),
      recover_command(),
      manual_command(),
      completion_command(),
  });
  return all;
}

}  // namespace clwhy::cli
