// clwhy for a small board: it records, and leaves the reading to a desktop.
#include <algorithm>
#include <cstdio>
#include <string>
#include <vector>

#include "os/paths.hpp"
#include "os/terminal.hpp"
#include "record/board/for_adb.hpp"
#include "record/collect/inventory_text.hpp"
#include "record/collect/recording.hpp"
#include "record/collect/recovery.hpp"
#include "record/collect/remote_run.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::board {
namespace {

using Words = std::vector<std::string>;

constexpr int bad_input = 2;

void print_help(FILE* to) {
  fputs(
      "clwhy for boards records an OpenCL program. Read the trace with clwhy on a desktop.\n\n"
      "Usage: clwhy run [OPTIONS] -- PROGRAM...\n"
      "       clwhy info [--ceilings]   describe the devices; --ceilings also measures them\n"
      "       clwhy recover TRACE...    finish a trace whose recording was killed\n\n"
      "Options of run:\n",
      to);
  for (const collect::RunOption& option : collect::run_options())
    fprintf(to, "  %s %s\n      %s\n", std::string(option.names).c_str(),
            std::string(option.value).c_str(), std::string(option.help).c_str());
}

[[noreturn]] void reject(const std::string& problem) {
  throw text::BadInput(problem + "; see `clwhy --help`");
}

const collect::RunOption& find_option(const std::string& name) {
  for (const collect::RunOption& option : collect::run_options())
    if (option.long_name() == name || option.names.starts_with(name + ",")) return option;
  reject("there is no option " + name);
}

collect::RunOptions parse_run(const Words& words) {
  collect::RunOptions options{.buffer_size = collect::board_buffer_size};
  auto word = words.begin();
  for (; word != words.end() && word->starts_with('-') && *word != "--"; ++word) {
    const size_t equals = word->find('=');
    const collect::RunOption& option = find_option(word->substr(0, equals));
    if (equals != std::string::npos && option.value.empty()) reject(*word + " takes no value");
    if (equals != std::string::npos)
      option.apply(options, word->substr(equals + 1));
    else if (option.value.empty())
      option.apply(options, "");
    else if (word + 1 != words.end())
      option.apply(options, *++word);
    else
      reject(*word + " needs a value");
  }
  options.command.assign(word + (word != words.end() && *word == "--"), words.end());
  if (options.command.empty()) reject("name a program to run");
  return options;
}

int run(const Words& words) {
  collect::Recording recording(parse_run(words), nullptr);
  recording.drain_to_end([&] {
    collect::print_message("an OpenCL call is blocked; a copy of " + recording.trace_path() +
                           " taken now shows which");
  });
  if (const std::string trace = recording.trace_path(); !trace.empty()) {
    if (recording.saw_no_call())
      collect::print_message("no OpenCL call was seen. " + recording.obstacle());
    collect::print_message("wrote " + trace +
                           ". On a desktop, with the unstripped binaries below DIR:\n"
                           "  clwhy report TRACE --sysroot DIR");
  }
  return recording.leave();
}

int info(const Words& words) {
  if (!words.empty() && words != Words{"--ceilings"}) reject("info takes only --ceilings");
  collect::Inventory inventory = collect::take_inventory();
  if (!words.empty())
    collect::measure_ceilings(inventory, [](const collect::Device& device) {
      if (os::is_terminal(stderr)) collect::print_message("measuring " + device.name);
    });
  fputs(collect::inventory_text(inventory).c_str(), stdout);
  return 0;
}

int recover(const Words& paths) {
  if (paths.empty()) reject("name a trace to recover");
  for (const std::string& path : paths) {
    if (!os::may(os::Access::read, path.c_str())) os::fail("cannot open " + path);
    printf("%s: %s\n", text::printable(path).c_str(), collect::describe(collect::recover(path)));
  }
  return 0;
}

int dispatch(const std::string& command, const Words& words) {
  const auto is_help = [](const std::string& word) { return word == "--help" || word == "-h"; };
  if (command.empty() || is_help(command) || (!words.empty() && is_help(words[0]))) {
    print_help(command.empty() ? stderr : stdout);
    return command.empty() ? bad_input : 0;
  }
  if (command == "--version") return puts("clwhy " CLWHY_VERSION " (board build)") < 0;
  if (command == "run") return run(words);
  if (command == "info") return info(words);
  if (command == "recover") return recover(words);
  if (command == collect::remote_run::run_command && !words.empty())
    return run_for_adb(words[0], parse_run({words.begin() + 1, words.end()}));
  if (command == collect::remote_run::state_command && !words.empty())
    return print_state_for_adb(words[0]);
  reject("the board build has no command `" + command + "`");
}

}  // namespace
}  // namespace clwhy::board

int main(int argc, char** argv) {
  clwhy::os::start_up(argc, argv);
  const clwhy::os::TerminalUse terminal(clwhy::os::TerminalUse::ours);
  try {
    return clwhy::board::dispatch(argc > 1 ? argv[1] : "", {argv + std::min(argc, 2), argv + argc});
  } catch (const std::exception& error) {
    clwhy::collect::print_message(error.what());
    const auto* unstarted = dynamic_cast<const clwhy::collect::CannotStart*>(&error);
    return unstarted ? unstarted->status : clwhy::board::bad_input;
  }
}
