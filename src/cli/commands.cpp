#include "cli/command.hpp"

#include "cli/suppressions.hpp"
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
Command python_record_command();
Command python_follow_command();

std::span<const Command> commands() {
  static const std::vector<Command> all = with_sysroot_option({
      with_suppression_options(run_command()),
      with_suppression_options(check_command()),
      with_suppression_options(profile_command()),
      with_suppression_options(report_command()),
      with_suppression_options(top_command()),
      with_suppression_options(explain_command()),
      tune_command(),
      with_suppression_options(diff_command()),
      info_command(),
      with_suppression_options(repro_command()),
      with_suppression_options(replay_command()),
      with_suppression_options(export_command()),
      with_suppression_options(sql_command()),
      symbolize_command(),
      recover_command(),
      manual_command(),
      completion_command(),
  });
  return all;
}

std::span<const Command> internal_commands() {
  static const std::vector<Command> all = {with_suppression_options(python_record_command()),
                                           python_follow_command()};
  return all;
}

}  // namespace clwhy::cli
