#include "cli/help.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "text/words.hpp"

namespace clwhy::cli {
namespace {

constexpr size_t help_columns = 96, widest_name = 32;

std::string help_row(std::string_view name, std::string_view help, size_t name_width) {
  const std::string indent(name_width + 4, ' ');
  std::string row = text::wrap(help, help_columns, indent);
  if (name.size() > name_width) return fmt::format("  {}\n{}", name, row);
  return row.replace(0, indent.size(), fmt::format("  {:{}}  ", name, name_width));
}

}  // namespace

std::string overview_help() {
  std::string help =
      "clwhy says why an OpenCL program is slow, stalls, fails or gives a wrong result.\n\n"
      "Usage: clwhy COMMAND [OPTIONS]\n\nCommands:\n";
  for (const Command& command : commands()) help += help_row(command.name, command.summary, 10);
  return help +
         "\nExamples:\n"
         "  clwhy run -- ./app\n"
         "  clwhy check -- ./app\n"
         "  clwhy profile -- ./app\n"
         "  clwhy explain out-of-bounds\n\n"
         "`clwhy COMMAND --help` says more, and `clwhy --version` gives the version.\n";
}

std::string usage(const Command& command) {
  std::string line = fmt::format("clwhy {}", command.name);
  if (!std::all_of(command.options.begin(), command.options.end(),
                   [](const Option& option) { return option.positional(); }))
    line += " [OPTIONS]";
  if (command.or_trace) line += " TRACE |";
  if (command.takes_program) line += " --";
  for (const Option& option : command.options)
    if (option.positional())
      line += option.optional ? " [" + option_form(option) + "]" : " " + option_form(option);
  return line;
}

std::string option_form(const Option& option) {
  std::string names = text::join(text::split(option.names, ','), ", ");
  if (option.positional()) return names + (option.repeats ? "..." : "");
  if (option.value.empty()) return names;
  return names + " " +
         (option.choices.empty() ? std::string(option.value) : text::join(option.choices, "|"));
}

std::string command_help(const Command& command) {
  std::string help = fmt::format("Usage: {}\n\n{}.\n", usage(command), command.summary);
  if (!command.description.empty()) help += "\n" + text::wrap(command.description, help_columns);
  size_t name_width = 0;
  for (const Option& option : command.options)
    if (const size_t width = option_form(option).size(); width <= widest_name)
      name_width = std::max(name_width, width);
  help += "\n";
  for (const Option& option : command.options)
    help += help_row(option_form(option), option.help, name_width);
  help += "\nExamples:\n";
  for (const std::string_view example : command.examples) help += fmt::format("  {}\n", example);
  return help;
}

}  // namespace clwhy::cli
