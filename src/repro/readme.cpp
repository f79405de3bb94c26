// Text from a trace is escaped, or in indented blocks, where Markdown gives nothing a meaning.
#include "repro/readme.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "diagnose/rule.hpp"
#include "experiment/script/from_model.hpp"
#include "model/describe.hpp"
#include "opencl/cl.hpp"
#include "opencl/names.hpp"
#include "repro/scrub.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::repro {
namespace {

using Check = Reduction::Check;

std::string indented_block(std::string_view text) {
  std::string block = "\n";
  for (const std::string& line : text::split(text::printable(text::trim(text)), '\n'))
    block += "    " + line + "\n";
  return block + "\n";
}

std::string bullet_list(const std::vector<std::string>& clauses) {
  std::string list = "\n";
  for (const std::string& clause : clauses) {
    list += "- ";
    for (const char c : text::capitalized(text::printable(clause)))  // it may name a header
      list += std::string_view("<[*_\\&").find(c) != std::string_view::npos
                  ? std::string{'\\', c}
                  : std::string{c == '\n' ? ' ' : c};
    list += "\n";
  }
  return list + "\n";
}

std::string system_facts(const Reproducer& reproducer) {
  const model::Model& model = reproducer.model;
  std::string facts;
  const auto add = [&](std::string_view label, const std::string& value) {
    if (!value.empty()) facts += fmt::format("{:<18}{}\n", label, value);
  };
  for (const auto& [label, key] : {std::pair("Processor", "cpu"),
                                   {"Cores", "cores"},
                                   {"Operating system", "os"},
                                   {"Kernel", "kernel"},
                                   {"C library", "libc"}})
    add(label, model.run.fact(key));
  if (const model::ObjectId id = reproducer.reduction.script.device) {
    const model::Device& device = model.device(id);
    if (device.platform) {
      const model::Properties& platform = model.platform(device.platform).properties;
      add("Platform", platform.text(CL_PLATFORM_NAME));
      add("Platform version", platform.text(CL_PLATFORM_VERSION));
    }
    add("Device", device.name);
    add("Device version", device.properties.text(CL_DEVICE_VERSION));
    add("Driver version", device.properties.text(CL_DRIVER_VERSION));
  }
  add("Tool", "clwhy " CLWHY_VERSION);
  if (reproducer.options.no_source) return facts;
  for (const std::string& setting : model.run.all_facts("environment")) add("Environment", setting);
  std::vector<std::string> words = model.run.all_facts("argument");
  if (words.empty()) words = model.processes[reproducer.goal.process].command_line;
  for (std::string& word : words) word = text::shell_word(word);
  add("Command line", text::join(words, " "));
  return facts;
}

std::string problem_section(const Reproducer& reproducer) {
  const Goal& goal = reproducer.goal;
  if (!goal.finding)
    return goal.scope == Goal::Scope::run
               ? "It repeats the OpenCL calls of a whole run.\n\n"
               : "It repeats one launch of a kernel, after the commands that made its inputs.\n\n";
  const diagnose::Rule* rule = diagnose::find_rule(goal.rule());
  const std::string kind = fmt::format("The problem, which clwhy calls `{}`: {}.\n", goal.rule(),
                                       rule ? rule->symptom : "");
  const auto& line = goal.finding->kernel_site;
  const std::string in_kernel =
      line && !reproducer.options.no_source
          ? fmt::format("\nIt is at {}:\n{}", describe_site(*line), quote_line(*line))
          : "";
  // A finding's words quote names, and the values of arguments. A rule's are always the same.
  if (reproducer.options.no_source || reproducer.options.no_data)
    return kind + indented_block(text::wrap(rule ? rule->background : "", 90) + in_kernel);
  const std::string site =
      goal.focus ? "\nat " + model::describe_site(reproducer.model, goal.focus) : "";
  return kind + indented_block(goal.finding->headline + site + "\n\n" +
                               text::wrap(goal.finding->explanation, 90) + in_kernel);
}

std::string expected_and_observed(const Reproducer& reproducer) {
  const Goal& goal = reproducer.goal;
  const Script& script = reproducer.reduction.script;
  std::string table;
  const auto row = [&](std::string_view what, std::string_view expected,
                       std::string_view observed) {
    table += fmt::format("| {} | {} | {} |\n", what, expected, observed);
  };
  for (const Watch& watch : goal.watches) {
    const auto step = script.step_of(watch.call);
    if (!step) continue;
    const bool judged = watch.at_least > model::Duration::zero();
    row(describe_watch(script.steps[*step], watch),
        judged ? fmt::format("no delay: well under {}", text::duration(watch.at_least))
               : "any time: it is printed, not judged",
        text::duration(watch.recorded) +
            (watch.replayed.count() ? ", and " + text::duration(watch.replayed) + " in the replay"
                                    : ""));
  }
  for (const Step& step : script.steps) {
    if (step.unreturned)
      row(name_of(step.api), step.misuse ? "an error code" : "it returns",
          script.ending == Script::Ending::hang ? "it never returned" : "the process crashed");
    else if (step.origin == goal.focus && step.op == Step::Op::call && step.status &&
             (*step.status || step.misuse))
      row(name_of(step.api), *step.status ? "CL_SUCCESS" : "an error code",
          opencl::error_name(*step.status));
  }
  if (goal.repeated_call)
    row(fmt::format("{}, marked TIMED", name_of(*goal.repeated_call)),
        "any time: it is printed, not judged",
        fmt::format("the pattern cost {} in the whole run", text::duration(goal.finding->cost)));
  if (goal.checks)
    row("The marked command, under `clwhy check`", "no finding", fmt::format("`{}`", goal.rule()));
  if (goal.is_race())
    row("The two marked commands", "one is ordered after the other",
        "nothing orders them, and both are accepted");
  row(table.empty() ? "Each call" : "Each other call",
      "CL_SUCCESS, unless `repro.c` names an error", "the same");
  if (const size_t checks = script.count(Step::Op::check))
    row(text::count(checks, "read"), "the CRC-32 that `repro.c` names", "the same");
  return "\n| | Expected | Observed |\n|---|---|---|\n" + table + "\n";
}

uint64_t bytes_in_folder(const CProgram& program, std::string_view folder) {
  uint64_t bytes = 0;
  for (const File& file : program.files)
    bytes += file.path.starts_with(folder) ? file.bytes.size() : 0;
  return bytes;
}

std::string describe_survivors(const Reproducer& reproducer) {
  std::vector<std::string> kept, lost;
  for (const std::string_view rule : reproducer.goal.rules)
    (reproducer.reduction.lost_rules.contains(rule) ? lost : kept)
        .push_back(fmt::format("`{}`", rule));
  return (kept.empty() ? "" : " It still shows " + text::join_and(kept) + ".") +
         (lost.empty() ? "" : " It does not show the run's " + text::join_and(lost) + ".");
}

}  // namespace

std::string describe_check(const Reproducer& reproducer) {
  const Reduction& reduction = reproducer.reduction;
  const bool finding = reproducer.goal.finding;
  switch (reduction.check) {
    case Check::not_tried:
      return "Unverified: it was written from the trace, and has not been run.";
    case Check::no_device:
      return "Unverified, since the recorded device was not there to run it on.";
    case Check::passed:
      if (reproducer.goal.checks)
        return "Verified: a replay of these calls with the checks on gives the same fault.";
      return finding ? "Verified: a replay of these calls gives the same finding."
                     : "Verified: a replay of these calls behaves as recorded." +
                           describe_survivors(reproducer);
    case Check::ends_otherwise:
      return "Partly verified: a replay gives the same finding, but the driver then answers or "
             "ends otherwise than in the recording.";
    case Check::failed: break;
  }
  return finding ? "Not reproduced: no replay gave the finding, so these are the calls around it."
                 : "Not reproduced: in a replay of these calls, " + reduction.difference + ".";
}

std::vector<std::string> revealed(const Reproducer& reproducer) {
  const Script& script = reproducer.reduction.script;
  std::vector<std::string> clauses = {
      "the processor, operating system, device and driver",
      "the order of these calls, the sizes and flags of their buffers, and their work sizes"};
  if (reproducer.options.no_source)
    clauses.emplace_back(
        "each kernel's argument types, rough duration, private memory, required "
        "work-group size, language version and whether it prints");
  else
    clauses.emplace_back(
        "kernel sources or binaries, names, build options, file names, OpenCL's "
        "environment variables and the command line");
  if (const size_t files = std::ranges::count_if(reproducer.program.files, &File::is_header))
    clauses.push_back("the paths and text of " + text::count(files, "file") +
                      " that the kernels may include");
  if (const uint64_t bytes = bytes_in_folder(reproducer.program, "data/"))
    clauses.push_back(text::bytes(bytes) + " of buffer contents");
  if (script.count(Step::Op::check)) clauses.emplace_back("checksums of what was read back");
  if (!reproducer.options.no_data)
    clauses.emplace_back("the values of scalar arguments and fill patterns");
  else if (const size_t kept = scalar_slots(reproducer.model, script).size())
    clauses.push_back("the values of " + text::count(kept, "scalar argument") +
                      " that the problem needs");
  return clauses;
}

std::vector<std::string> shortcomings(const Reproducer& reproducer) {
  const Script& script = reproducer.reduction.script;
  const ReduceOptions& options = reproducer.options;
  std::vector<std::string> clauses;
  // The reasons may name files.
  if (!reproducer.model.run.complete())
    clauses.emplace_back("the trace is incomplete, so some of the run's calls may be missing");
  for (const Script::Caveat& caveat : script.caveats)
    clauses.push_back("not replayed: " + caveat.text);
  if (reproducer.reduction.has_stand_ins)
    clauses.emplace_back("the kernels are stand-ins, which compute nothing of use");
  if (options.no_data && !reproducer.reduction.has_stand_ins &&
      scalar_slots(reproducer.model, script).empty())
    clauses.emplace_back("every scalar argument is zero, which may change what the kernels do");
  if (!options.no_data && reproducer.model.run.fact("capture") != "on")
    clauses.emplace_back("the run was recorded without `--capture`, so it works on zeros");
  const auto& files = reproducer.program.files;
  if (std::any_of(files.begin(), files.end(), [](const File& file) {
        return file.path.starts_with("kernels/") && file.path.ends_with(".bin");
      }))
    clauses.emplace_back("a program comes as a binary or as IL, which another driver may refuse");
  if (experiment::replayable_processes(reproducer.model).size() > 1)
    clauses.emplace_back("the run had several processes, and this is one of them");
  return clauses;
}

std::string write_readme(const Reproducer& reproducer) {
  std::string text = "# OpenCL reproducer\n\n" + problem_section(reproducer);
  text += R"(## Steps

It needs a POSIX system with a C11 compiler, CMake, and OpenCL's headers and loader.

    cmake -S . -B build
    cmake --build build
    build/repro

It runs on the recorded device, or else on a GPU; `build/repro TEXT` chooses the device with that
text in its name. It prints what it sees, and exits 0 if that is what the recording showed, 1 if it
is not, and 2 if it cannot run.
)";
  if (reproducer.goal.checks)
    text += R"(
A driver does not report this fault, so by itself the program may well exit 0, or crash. To see it:

    clwhy check -- build/repro
)";
  text += "\n## Expected and observed\n";
  if (!reproducer.goal.pinned.empty())
    text += "\nA comment in `repro.c` marks the call in question.\n";
  text += expected_and_observed(reproducer) + describe_check(reproducer) + "\n";
  if (reproducer.reduction.check > Check::no_device)
    text += "It was replayed on:\n" + indented_block(reproducer.reduction.detail);
  else
    text += "\n";
  text += "## The recorded system\n" + indented_block(system_facts(reproducer));
  if (const auto clauses = shortcomings(reproducer); !clauses.empty())
    text += "## How it differs from the recorded run\n" + bullet_list(clauses);
  text += "## What these files reveal\n" + bullet_list(revealed(reproducer));
  text.pop_back();
  return text;
}

}  // namespace clwhy::repro
