// clwhy manual
#include <fmt/core.h>

#include "cli/command.hpp"
#include "cli/help.hpp"

namespace clwhy::cli {
namespace {

// A line of text that roff takes for nothing but text.
std::string roff_line(std::string_view text) {
  std::string line = "\\&";
  for (const char c : text) {
    switch (c) {
      case '\\': line += "\\e"; break;
      case '-': line += "\\-"; break;
      case '`': line += "\\(ga"; break;
      case '\'': line += "\\(aq"; break;
      case '"': line += "\\(dq"; break;
      case '\n': line += "\n\\&"; break;
      default: line += c;
    }
  }
  return line + "\n";
}

std::string roff_item(std::string_view term, std::string_view meaning) {
  return ".TP\n.B " + roff_line(term) + roff_line(meaning);
}

std::string roff_section(const Command& command) {
  std::string page = ".SS " + roff_line(usage(command));
  page += roff_line(fmt::format("{}. {}", command.summary, command.description));
  for (const Option& option : command.options) page += roff_item(option_form(option), option.help);
  page += ".PP\n.EX\n";
  for (const std::string_view example : command.examples) page += roff_line(example);
  return page + ".EE\n";
}

int print_manual(const Arguments&) {
  std::string page = ".\\\" -*- coding: UTF-8 -*-\n.TH CLWHY 1 \"\" \"clwhy " CLWHY_VERSION
                     "\"\n.ad l\n.nh\n"
                     ".SH NAME\nclwhy \\- explain slow and failing OpenCL programs\n"
                     ".SH SYNOPSIS\n.B clwhy\n.I COMMAND\n.RI [ OPTIONS ]\n.SH COMMANDS\n";
  for (const Command& command : commands()) page += roff_section(command);
  page += ".SH EXIT STATUS\n" + roff_item("0", "Success.") +
          roff_item("1", "A threshold was passed, or results differ.") +
          roff_item("2", "Bad input.") + ".PP\n.B run\nexits as its program did.\n";
  fmt::print("{}", page);
  return success;
}

}  // namespace

Command manual_command() {
  return {.name = "manual",
          .summary = "Print the man page",
          .examples = {"clwhy manual | man -l -"},
          .run = print_manual};
}

}  // namespace clwhy::cli
