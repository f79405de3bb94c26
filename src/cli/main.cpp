// Parses the command line. The only file that includes CLI11, which is slow to compile.
#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "cli/command.hpp"
#include "cli/help.hpp"
#include "cli/suppressions.hpp"
#include "cli/whole_trace.hpp"
#include "os/terminal.hpp"
#include "record/collect/recording.hpp"
#include "text/units.hpp"
#include "text/words.hpp"
#include "trace/file.hpp"

namespace clwhy::cli {
namespace {

const Command& find_command(std::string_view typed) {
  for (const Command& command : internal_commands())
    if (command.name == typed) return command;
  std::vector<std::string> names;
  for (const Command& command : commands()) {
    if (command.name == text::lower_case(typed)) return command;
    names.emplace_back(command.name);
  }
  if (const auto meant = text::nearest(typed, names))
    throw text::BadInput(
        fmt::format("there is no command `{}`; did you mean `{}`?", typed, *meant));
  throw text::BadInput(
      fmt::format("there is no command `{}`; `clwhy --help` lists them, and `clwhy run -- PROGRAM` "
                  "records a program",
                  typed));
}

CLI::Option* declare(CLI::App& app, const Option& option) {
  const std::string names(option.names);
  if (!option.positional() && option.value.empty()) return app.add_flag(names);
  CLI::Option* declared = app.add_option(names);
  if (!option.choices.empty()) declared->transform(CLI::IsMember(option.choices, CLI::ignore_case));
  if (!option.positional()) return declared->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
  if (option.repeats) declared->expected(1, -1)->allow_extra_args();
  return declared->required(!option.optional);
}

// Also one that is missing or damaged, whose reader has the better message.
bool is_meant_as_trace(const std::string& word) {
  constexpr trace::FileHeader header;
  return os::read_file(word, sizeof header.magic) ==
             std::string_view(header.magic, sizeof header.magic) ||
         (text::lower_case(word).ends_with(".clwhy") && !os::may(os::Access::run, word.c_str()));
}

// Empty if the user asked for help. `words` are those after the command's name.
std::optional<Arguments> parse(const Command& command, const std::vector<std::string>& words) {
  CLI::App app;
  app.allow_windows_style_options(false);  // a word that starts with a slash is a path
  std::map<std::string_view, CLI::Option*> declared;
  const Option* program = nullptr;
  for (const Option& option : command.options) {
    if (command.takes_program && option.positional())
      program = &option;
    else
      declared[option.key()] = declare(app, option);
  }
  // CLI11 would read brackets and commas in the program's words, so those never reach it.
  auto own_end = words.end();
  if (program) {
    app.prefix_command();
    own_end = std::find(words.begin(), words.end(), "--");
  }
  try {
    app.parse(std::vector<std::string>(std::make_reverse_iterator(own_end), words.rend()));
  } catch (const CLI::CallForHelp&) {
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw text::BadInput(fmt::format("{}; see `clwhy {} --help`", error.what(), command.name));
  }

  Arguments arguments;
  for (const auto& [key, option] : declared) arguments.values[key] = option->results();
  if (!program) return arguments;
  std::vector<std::string>& rest = arguments.values[program->key()] = app.remaining();
  if (!rest.empty() && rest[0].starts_with('-'))
    throw text::BadInput(
        fmt::format("there is no option {}; see `clwhy {} --help`", rest[0], command.name));
  if (command.or_trace && !rest.empty() && is_meant_as_trace(rest[0])) {
    Command for_trace = command;
    for_trace.takes_program = false;
    for_trace.options[program - command.options.data()] = {.names = "TRACE",
                                                           .repeats = command.then_names};
    return parse(for_trace, words);
  }
  if (own_end != words.end())
    rest.insert(rest.end(), own_end + (rest.empty() ? 1 : 0), words.end());
  if (rest.empty())
    throw text::BadInput(fmt::format("name a program: `clwhy {} -- ./app ARGS`", command.name));
  return arguments;
}

int dispatch(std::vector<std::string> words) {
  if (words.size() == 2 && words[0] == "help") words = {words[1], "--help"};
  if (words.empty() || words[0] == "--help" || words[0] == "-h" || words[0] == "help") {
    fmt::print(words.empty() ? stderr : stdout, "{}", overview_help());
    return words.empty() ? bad_input : success;
  }
  if (words[0] == "--version") {
    fmt::print("clwhy {}\n", CLWHY_VERSION);
    return success;
  }
  const Command& command = find_command(words[0]);
  if (const auto arguments = parse(command, {words.begin() + 1, words.end()})) {
    use_sysroots(*arguments);
    use_suppressions(*arguments);
    return command.run(*arguments);
  }
  fmt::print("{}", command_help(command));
  return success;
}

}  // namespace
}  // namespace clwhy::cli

int main(int argc, char** argv) {
  clwhy::os::start_up(argc, argv);
  const clwhy::os::TerminalUse terminal(clwhy::os::TerminalUse::ours);
  try {
    const int status = clwhy::cli::dispatch({argv + 1, argv + argc});
    if (fflush(stdout) != 0 || ferror(stdout))
      throw std::system_error(errno, std::generic_category(), "cannot write to standard output");
    return status;
  } catch (const std::exception& error) {
    clwhy::collect::print_message(error.what());
    const auto* unstarted = dynamic_cast<const clwhy::collect::CannotStart*>(&error);
    return unstarted ? unstarted->status : clwhy::cli::bad_input;
  }
}
