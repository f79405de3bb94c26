#include "repro/c_program.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "experiment/engine/trial.hpp"
#include "experiment/script/support.hpp"
#include "opencl/cl.hpp"
#include "repro/c_support.hpp"
#include "text/words.hpp"

namespace clwhy::repro {
namespace {

using Op = Step::Op;

std::pair<std::string_view, std::string_view> stages_of(Watch::Measure measure) {
  if (measure == Watch::Measure::start_to_end) return {"START", "END"};
  return {measure == Watch::Measure::queued_to_start ? "QUEUED" : "SUBMIT", "START"};
}

std::string watch_limits(const Watch& watch) {
  return fmt::format("/* recorded */ {:.3f}, /* at least */ {:.3f}", watch.recorded.count() / 1e6,
                     watch.at_least.count() / 1e6);
}

std::string_view part_played(const Goal& goal, const Step& step) {
  if (step.origin == goal.focus) return "The call in question.";
  if (step.does(trace::Action::release)) return "The call in question still uses this object.";
  if (goal.is_race()) return "Nothing orders this and the call in question.";
  const bool is_stall = !goal.watches.empty() && goal.watches[0].measure == Watch::Measure::call;
  return is_stall ? "The call in question waits for this." : "This is part of the problem.";
}

class CWriter {
 public:
  CWriter(const Script& script, const Labels& labels, const Goal& goal)
      : script_(script), labels_(labels), goal_(goal), values_(script, labels), lanes_(1) {
    for (const Step& step : script.steps)
      lanes_.resize(std::max<size_t>(lanes_.size(), step.lane + 1));
  }

  CProgram write(std::string_view device_name) {
    const size_t armed = where_ending_is_expected();
    for (size_t i = 0; i < script_.steps.size(); i++) add_step(i, i == armed);

    std::vector<Code> main;
    if (goal_.needs_cold_caches()) {
      main.emplace_back("// The delay is a compilation, which a driver's cache would hide.");
      for (const auto& [name, value] : experiment::cold_cache_settings)
        main.emplace_back(fmt::format(R"(setenv("{}", "{}", 1);)", name, value));
    }
    main.emplace_back("choose_device(argc, argv, " + c_string(text::trim(device_name)) + ");");
    append(main, values_.host_allocations());
    std::string functions;
    for (size_t lane = 1; lane < lanes_.size(); lane++) {
      functions +=
          fmt::format("static void* thread_{}(void* unused) {{\n{}  return unused;\n}}\n\n",
                      lane + 1, body(std::move(lanes_[lane])));
      main.emplace_back(fmt::format("start_thread(thread_{});", lane + 1));
    }
    append(main, std::move(lanes_[0]));
    if (lanes_.size() > 1) main.emplace_back(fmt::format("take_turn({});", turns_));
    append(main, std::move(readings_));
    if (goal_.repeated_call)
      main.emplace_back("print_timed(" + c_string(name_of(*goal_.repeated_call)) + ");");
    if (script_.ending != Script::Ending::normal) {
      if (lanes_.size() > 1) main.emplace_back("while (open_calls) usleep(1000);");
      main.emplace_back(script_.ending == Script::Ending::hang ? "survived(\"hung\");"
                                                               : "survived(\"crashed\");");
    }
    functions +=
        "int main(int argc, char** argv) {\n" + body(std::move(main)) + "  return verdict();\n}\n";
    return {
        "// Repeats the OpenCL calls of a recorded run. README.md says what to look for.\n"
        "#include \"support.h\"\n\n" +
            values_.declarations() + more_declarations_ + folder_.table_definition() + "\n" +
            functions,
        values_.files()};
  }

 private:
  static void append(std::vector<Code>& lines, std::vector<Code> more) {
    lines.insert(lines.end(), std::make_move_iterator(more.begin()),
                 std::make_move_iterator(more.end()));
  }

  std::string body(std::vector<Code> lines) {
    std::string text;
    for (const Code& code : folder_.fold(std::move(lines)))
      for (const std::string& line : text::split(code.text(), '\n'))
        if (!line.empty() || !text.ends_with("\n\n"))
          text += line.empty() ? "\n" : "  " + line + "\n";
    return text;
  }

  // A hang counts from the last call on. A kernel may crash the process at any time once enqueued.
  size_t where_ending_is_expected() const {
    const auto& steps = script_.steps;
    if (script_.ending == Script::Ending::normal) return SIZE_MAX;
    if (script_.ending == Script::Ending::hang) return steps.size() - 1;
    const auto wrong = std::find_if(steps.begin(), steps.end(), [](const Step& step) {
      return step.unreturned && step.misuse;
    });
    if (wrong != steps.end()) return wrong - steps.begin();
    return std::find_if(steps.begin(), steps.end(),
                        [](const Step& step) { return step.unreturned || step.enqueues(); }) -
           steps.begin();
  }

  void add_step(size_t index, bool arms_ending) {
    const Step& step = script_.steps[index];
    const Step* previous = index ? &script_.steps[index - 1] : nullptr;
    const Step* next = index + 1 < script_.steps.size() ? &script_.steps[index + 1] : nullptr;
    const bool threaded = lanes_.size() > 1;
    std::vector<Code>& lines = lanes_[step.lane];
    if (threaded && (!previous || previous->lane != step.lane || previous->overlaps))
      lines.push_back("take_turn(" + Code::number(turns_++) + ");");
    if (previous && previous->overlaps)
      lines.emplace_back("usleep(1000);  // for the other thread to enter its call");
    if (arms_ending)
      lines.emplace_back(script_.ending == Script::Ending::hang
                             ? fmt::format("expect_hang({});", repro_hang_seconds)
                             : "expect_crash();");
    const bool stays_open = threaded && step.unreturned;
    if (stays_open && more_declarations_.find("open_calls") == std::string::npos)
      more_declarations_ += "static _Atomic int open_calls;\n";
    if (stays_open) lines.emplace_back("open_calls++;");
    if (step.overlaps) lines.emplace_back("pass_turn();");
    if (step.op != Op::rejoin)
      lines.push_back(step.op == Op::call ? call(step) : host_action(step));
    if (stays_open) lines.emplace_back("open_calls--;");
    if (threaded && !step.overlaps && (!next || next->lane != step.lane))
      lines.emplace_back("pass_turn();");
    values_.finish_step(index);
  }

  Code host_action(const Step& step) {
    const std::vector<Value>& arguments = step.arguments;
    if (step.op == Op::pause) return "usleep(" + Code::number(arguments[0].number / 1000) + ");";
    if (step.op == Op::enter_folder) return values_.enter_folder(step);
    const Code subject = values_.pointer(arguments[0]);
    if (step.op == Op::poll) return "poll_until_complete(" + subject + ");";
    if (step.op == Op::await_callback) return "while (!" + subject + ") usleep(100);";

    const bool plain = arguments[experiment::region::rows].number == 1 &&
                       arguments[experiment::region::slices].number == 1;
    Code layout = (plain ? "BYTES(" : "ROWS(") +
                  Code::number(arguments[experiment::region::row_bytes].number);
    for (size_t i = experiment::region::rows; !plain && i <= experiment::region::slice_pitch; i++)
      layout += ", " + (arguments[i].names_variable() ? values_.variable(arguments[i].index)
                                                      : Code::number(arguments[i].number));
    const Value& contents = arguments[experiment::region::contents];
    if (step.op == Op::store)
      return "store(" + subject + ", " + layout + "), " + values_.item(contents) + ");";
    return "CHECK_DATA(" + subject + ", " + layout + "), " +
           Code::number(contents.number, Code::hexadecimal) + ");";
  }

  Code checked_call(const Step& step) {
    const trace::Signature& signature = signature_of(step.api);
    const std::string name(signature.name);
    Code code =
        experiment::is_replayed_extension(step.api) ? "EXTENSION(" + name + ")(" : name + "(";
    for (size_t i = 0; i < signature.count; i++)
      code += Code(i ? ", " : "") + values_.argument(step, i);
    code += ")";
    if (step.result != no_variable) code = values_.variable(step.result) + " = " + code;
    const bool returns_status = signature.result == Type::status;
    if (!step.status || (!returns_status && !step.argument("err"))) return code + ";";
    const bool in_question = *step.status || (step.misuse && goal_.pins(step));
    const Code check = in_question ? "EXPECT(" + c_status(*step.status) + ", " : "CHECK(";
    return returns_status ? check + code + ");" : code + "; " + check + "status);";
  }

  Code call(const Step& step) {
    Code code = checked_call(step);
    if (step.api == goal_.repeated_call) code = "TIMED(" + code + ")";
    if (const auto note = labels_.notes.find(step.origin);
        note != labels_.notes.end() && !note->second.empty())
      code += "  // " + note->second;
    if (step.does(trace::Action::allocate) && step.result != no_variable && may_hold_pointers_) {
      const Variable& made = script_.variables[step.result];
      code += "\nallocated(" + values_.variable(step.result) + ", /* recorded at */ " +
              Code::number(made.address, Code::hexadecimal) + ", " + Code::number(made.size) + ");";
    }
    const int32_t status = step.status.value_or(CL_SUCCESS);
    if (status == CL_BUILD_PROGRAM_FAILURE || status == CL_COMPILE_PROGRAM_FAILURE)
      if (const uint32_t program = step.variable("program"); program != no_variable)
        code += "\nprint_build_log(" + values_.variable(program) + ");";
    for (const Watch& watch : goal_.watches) {
      if (watch.call != step.origin) continue;
      const std::string what = c_string(describe_watch(step, watch));
      if (watch.measure == Watch::Measure::call) {
        const std::string start = fmt::format("start_{}", ++timed_calls_);
        code = fmt::format("const double {} = now_ms();\n", start) + code +
               fmt::format("\ntook({}, now_ms() - {}, {});", what, start, watch_limits(watch));
      } else if (const uint32_t event = step.variable("event"); event != no_variable) {
        values_.keep_to_the_end(event);
        const auto [from, to] = stages_of(watch.measure);
        readings_.push_back("command_took(" + what + ", " + values_.variable(event) +
                            fmt::format(", CL_PROFILING_COMMAND_{}, CL_PROFILING_COMMAND_{}, {});",
                                        from, to, watch_limits(watch)));
      }
    }
    if (!goal_.pins(step)) return code;
    return fmt::format("\n// {}\n", part_played(goal_, step)) + code + "\n";
  }

  const Script& script_;
  const Labels& labels_;
  const Goal& goal_;
  // What is read back may hold pointers that a kernel stored.
  const bool may_hold_pointers_ = script_.holds_pointers() || script_.count(Op::check);
  CValues values_;
  LoopFolder folder_;
  std::vector<std::vector<Code>> lanes_;
  std::vector<Code> readings_;
  std::string more_declarations_;
  size_t turns_ = 0, timed_calls_ = 0;
};

}  // namespace

std::string describe_watch(const Step& step, const Watch& watch) {
  if (watch.measure == Watch::Measure::call) return std::string(name_of(step.api));
  const auto [from, to] = stages_of(watch.measure);
  return fmt::format("{}, {} to {}", name_of(step.api), from, to);
}

CProgram write_c_program(const Script& script, const Labels& labels, const Goal& goal,
                         std::string_view device_name) {
  return CWriter(script, labels, goal).write(device_name);
}

}  // namespace clwhy::repro
