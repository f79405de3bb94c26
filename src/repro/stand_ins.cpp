// Every word of a stand-in comes from this file; the trace contributes numbers alone.
#include "repro/stand_ins.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "opencl/cl.hpp"
#include "opencl/number_types.hpp"
#include "text/words.hpp"

namespace clwhy::repro {

// What a script passes for one parameter.
struct Passed {
  kernel::Parameter::Kind kind = kernel::Parameter::Kind::unknown;
  uint64_t size = 0;                   // of a value
  uint64_t least_memory = UINT64_MAX;  // the smallest buffer, or 0 if one may be missing
  uint32_t image_type = 0;
  bool read_only = false;
};

namespace {

using model::Duration;
using model::FunctionId;
using trace::Action;
using ParameterKind = kernel::Parameter::Kind;

// Estimates, which calibrate() corrects where the stand-ins can be run.
constexpr double cpu_ns_per_round = 1.7, gpu_ns_per_round = 9;
constexpr Duration shortest_spin = std::chrono::microseconds(200);
constexpr uint64_t ordinary_private_bytes = 1024, max_stand_in_parameters = 1024;

void note_passed(const model::Model& model, const Script& script, const Step& step,
                 Passed& passed) {
  const Value* value = step.argument("value");
  if (!value) {
    passed.kind = ParameterKind::buffer;
    passed.least_memory = 0;
  } else if (value->form == Value::Form::address_of) {
    const Variable& variable = script.variables[value->index];
    passed.kind = ParameterKind::sampler;
    if (variable.type != Type::mem) return;
    const model::Memory& memory = model.memory(variable.object);
    passed.kind =
        memory.form == model::Memory::Form::image ? ParameterKind::image : ParameterKind::buffer;
    passed.image_type = memory.image.type;
    passed.read_only |= (memory.flags & CL_MEM_READ_ONLY) != 0;
    passed.least_memory = std::min(passed.least_memory, memory.size);
  } else {
    if (passed.kind == ParameterKind::unknown)
      passed.kind =
          value->form == Value::Form::number ? ParameterKind::local : ParameterKind::value;
    passed.size = step.argument("size")->number;
    passed.least_memory = 0;
  }
}

std::string_view image_type_word(uint32_t type) {
  switch (type) {
    case CL_MEM_OBJECT_IMAGE1D: return "image1d_t";
    case CL_MEM_OBJECT_IMAGE1D_ARRAY: return "image1d_array_t";
    case CL_MEM_OBJECT_IMAGE1D_BUFFER: return "image1d_buffer_t";
    case CL_MEM_OBJECT_IMAGE2D_ARRAY: return "image2d_array_t";
    case CL_MEM_OBJECT_IMAGE3D: return "image3d_t";
    default: return "image2d_t";
  }
}

std::string unsigned_of_size(uint64_t size) {
  if (size == 1 || size == 2) return size == 1 ? "uchar" : "ushort";
  return size == 8 ? "ulong" : size == 4 || size == 0 ? "uint" : "";
}

// The options that change which launches are legal.
std::string harmless_options(std::string_view options) {
  std::vector<std::string> kept;
  for (const char* word : {"-cl-std=CL1.1", "-cl-std=CL1.2", "-cl-std=CL2.0", "-cl-std=CL3.0",
                           "-cl-uniform-work-group-size"})
    if (options.find(word) != std::string_view::npos) kept.emplace_back(word);
  return text::join(kept, " ");
}

// For a reason that lies in the source or the options.
bool fails_to_build(const Step& step) {
  if (!step.does(Action::build)) return false;
  const int32_t status = step.status.value_or(CL_SUCCESS);
  return status == CL_BUILD_PROGRAM_FAILURE || status == CL_COMPILE_PROGRAM_FAILURE ||
         status == CL_LINK_PROGRAM_FAILURE || status == CL_INVALID_BUILD_OPTIONS ||
         status == CL_INVALID_COMPILER_OPTIONS;
}

Step in_place_of(const Step& original, Step step) {
  step.origin = original.origin;
  step.lane = original.lane;
  return step;
}

}  // namespace

bool lacks_code(const Script& script) {
  const auto is_missing = [&](const Value& code) {
    return code.form == Value::Form::data && script.data[code.index].role == Data::Role::binary &&
           script.data[code.index].bytes.empty();
  };
  return std::any_of(script.steps.begin(), script.steps.end(), [&](const Step& step) {
    const Value* code = step.result == no_variable ? nullptr : step.argument("code");
    return code && is_missing(code->items.empty() ? *code : code->items[0]);
  });
}

struct StandIns::Use {
  std::string name;
  std::vector<Passed> passed;
  std::vector<model::CommandId> launches;
};

StandIns::StandIns(const model::Model& model, const Goal& goal, model::ObjectId device)
    : model_(model),
      goal_(goal),
      device_(device),
      ns_per_round_(device && model.device(device).is_cpu ? cpu_ns_per_round : gpu_ns_per_round) {
  std::map<std::pair<std::vector<model::BlobId>, std::string>, model::ObjectId> programs;
  for (const model::Program& program : model.programs)
    if (!program.code.empty() && program.code[0] && !program.builds.empty())
      first_programs_[program.object] =
          programs.try_emplace({program.code, program.builds.back().options}, program.object)
              .first->second;
  std::map<std::tuple<model::ObjectId, std::string, uint32_t>, FunctionId> functions;
  for (const FunctionId id : model.functions.ids()) {
    const model::Function& function = model.functions[id];
    const std::tuple key(first_like(function.program), function.options, function.name_index);
    first_functions_.push_back(functions.try_emplace(key, id).first->second);
  }
  if (goal.traits().repro.kernel_output)
    printing_ = first_like(
        model.shapes[model.commands[model.calls[goal.focus].command()].shape()].function);
}

model::ObjectId StandIns::first_like(model::ObjectId program) const {
  const auto found = first_programs_.find(program);
  return found == first_programs_.end() ? program : found->second;
}

FunctionId StandIns::first_like(FunctionId function) const {
  return function ? first_functions_[function.index()] : function;
}

std::map<FunctionId, StandIns::Use> StandIns::survey(const Script& script) const {
  std::map<FunctionId, Use> uses;
  for (const Step& step : script.steps) {
    const bool creates = step.is(Api::clCreateKernel);
    const FunctionId function = first_like(
        experiment::function_in(model_, script, creates ? step.result : step.variable("kernel")));
    if (!function) continue;
    Use& use = uses[function];
    if (use.name.empty()) use.name = fmt::format("stand_in_{}", uses.size());
    if (step.status.value_or(0)) continue;
    if (step.does(Action::launch)) use.launches.push_back(model_.calls[step.origin].command());
    if (!step.does(Action::set_argument)) continue;
    const uint64_t index = std::min(step.argument("index")->number, max_stand_in_parameters);
    use.passed.resize(std::max<size_t>(use.passed.size(), index + 1));
    note_passed(model_, script, step, use.passed[index]);
  }
  return uses;
}

// A kernel's launches all take one time: the longest of a few, or the mean of many.
Duration StandIns::duration_of(const Use& use, bool hangs) const {
  Duration shortest = Duration::max(), longest{}, total{};
  int64_t timed = 0;
  for (const model::CommandId launch : use.launches) {
    if (const auto time = model_.run_time(launch))
      shortest = std::min(shortest, *time), longest = std::max(longest, *time), total += *time,
      timed++;
    else if (hangs && model_.commands[launch].status == CL_RUNNING)
      return std::chrono::hours(1);
  }
  // The page faults that made some launches long will come again by themselves.
  const diagnose::Rule rule = goal_.traits();
  if (timed && rule.part == diagnose::Part::allocation &&
      rule.measure != diagnose::CostInterval::call)
    return shortest;
  return use.launches.size() <= 16 || !timed ? longest : total / timed;
}

std::string StandIns::kernel_text(FunctionId id, const Use& use, bool hangs) {
  const model::Function& function = model_.functions[id];
  const size_t count = std::min<size_t>(function.parameter_count.value_or(use.passed.size()),
                                        max_stand_in_parameters);
  std::string head, body;
  std::vector<std::string> declared;
  for (size_t i = 0; i < count; i++) {
    const kernel::Parameter& parameter = function.parameter(i);
    const Passed passed = i < use.passed.size() ? use.passed[i] : Passed();
    const std::string known =
        opencl::number_type(parameter.type.number) ? parameter.type.number : "";
    const std::string element = known.empty() ? "uchar" : known;
    const bool read_only = !parameter.may_change() || passed.read_only;
    const bool constant = parameter.is_constant;
    const std::string_view space = constant              ? "__constant"
                                   : !parameter.writable ? "const __global"
                                                         : "__global";
    std::string type;
    const bool is_plain =
        parameter.kind != ParameterKind::unknown && parameter.kind < ParameterKind::pipe;
    switch (is_plain ? parameter.kind : passed.kind) {
      case ParameterKind::buffer:
        type = fmt::format("{} {}*", space, element);
        if (passed.least_memory && passed.least_memory != UINT64_MAX)
          body +=
              fmt::format("  for (size_t at = id * 4096; at < {}u; at += items * 4096) {};\n",
                          std::min<uint64_t>(passed.least_memory, UINT32_MAX),
                          read_only || constant ? fmt::format("x += (({} uchar*)a{})[at]", space, i)
                                                : fmt::format("((__global uchar*)a{})[at] = x", i));
        break;
      case ParameterKind::local: type = fmt::format("__local {}*", element); break;
      case ParameterKind::sampler: type = "sampler_t"; break;
      case ParameterKind::image:
        type =
            fmt::format("__{}_only {}", !parameter.writable || passed.read_only ? "read" : "write",
                        image_type_word(passed.image_type));
        break;
      default:
        type = known.empty() ? unsigned_of_size(passed.size) : known;
        if (!type.empty()) break;
        type = fmt::format("{}_value_{}", use.name, i);
        head += fmt::format("typedef struct {{ uchar bytes[{}]; }} {};\n", passed.size, type);
    }
    declared.push_back(fmt::format("{} a{}", type, i));
  }

  const auto value = [&](uint32_t name) { return model_.work_group_value(id, device_, name); };
  if (const auto* group = value(CL_KERNEL_COMPILE_WORK_GROUP_SIZE);
      group && group->list.size() == 3 && group->list[0])
    head += fmt::format("__attribute__((reqd_work_group_size({}, {}, {})))\n", group->list[0],
                        group->list[1], group->list[2]);
  // Where the cost lies in the number of work-groups, the launch itself supplies it.
  const Duration time = goal_.traits().remedy == diagnose::Remedy::change_sizes
                            ? Duration()
                            : duration_of(use, hangs);
  if (time >= shortest_spin) {
    const uint64_t rounds = rounds_[use.name] =
        std::min<double>(time.count() / ns_per_round_, UINT32_MAX);
    body += fmt::format(
        "  if (id == 0)\n    for (uint i = 0; i < {}u; i++) x = (x ^ x >> 13) * 1664525u + 1u;\n",
        rounds);
  }
  if (const auto* bytes = value(CL_KERNEL_PRIVATE_MEM_SIZE);
      bytes && bytes->number > ordinary_private_bytes)
    body += fmt::format("  volatile uint big[{0}];\n  big[x % {0}] = x;\n  x += big[id % {0}];\n",
                        bytes->number / 4);
  const bool prints = function.facts.features[kernel::Kernel::prints].shown();
  if (prints || id == printing_) body += "  if (id == 0) printf(\"stand-in\\n\");\n";
  return fmt::format(R"(
{}__kernel void {}({}) {{
  volatile __local uint sink;
  const size_t id = ITEM, items = ITEMS;
  uint x = id + items;
{}  if (id == 0) sink = x;
}}
)",
                     head, use.name, declared.empty() ? "void" : text::join(declared, ", "), body);
}

Script StandIns::apply(Script script) {
  const std::map<FunctionId, Use> uses = survey(script);
  rounds_.clear();
  std::map<model::ObjectId, std::string> sources;  // by the first program of its kind
  const auto source_in = [&](uint32_t variable) -> std::string& {
    return sources[variable == no_variable ? model::ObjectId()
                                           : first_like(script.variables[variable].object)];
  };
  for (const auto& [function, use] : uses)
    sources[first_like(model_.functions[function].program)] +=
        kernel_text(function, use, script.ending == Script::Ending::hang);
  for (const Step& step : script.steps)
    if (fails_to_build(step))
      source_in(step.is(Api::clLinkProgram) ? step.result : step.variable("program")) +=
          "#ifdef FAIL\n#error the recorded program did not build either\n#endif\n";

  std::map<std::string, Value> texts;  // equal programs stay equal
  const auto text_value = [&](Data::Role role, const std::string& text) {
    const auto [found, fresh] = texts.try_emplace(text);
    return fresh ? found->second = script.add(role, text) : found->second;
  };
  const auto creation = [&](const Step& original) {
    std::string source = source_in(original.result);
    for (const auto& [type, extension] : {std::pair("double", "fp64"), std::pair("half", "fp16")})
      if (source.find(type) != std::string::npos)
        source.insert(0, fmt::format("#pragma OPENCL EXTENSION cl_khr_{} : enable\n", extension));
    source.insert(0,
                  R"(// Stand-ins: each takes the arguments of a recorded kernel, and about as long.
#define AXIS(d) (get_global_id(d) - get_global_offset(d))
#define ITEM (AXIS(0) + get_global_size(0) * (AXIS(1) + get_global_size(1) * AXIS(2)))
#define ITEMS (get_global_size(0) * get_global_size(1) * get_global_size(2))
)");
    Step step =
        experiment::make_call(Api::clCreateProgramWithSource,
                              {{"context", *original.argument("context")},
                               {"count", Value::of(1)},
                               {"code", Value::list({text_value(Data::Role::source, source)})}});
    step.result = original.result;
    return in_place_of(original, step);
  };
  const auto build = [&](const Step& original, const Value& program) {
    const Value& options = *original.argument("options");
    std::string kept =
        options.form == Value::Form::data ? harmless_options(script.data[options.index].bytes) : "";
    if (fails_to_build(original)) kept = "-DFAIL";
    Step step = experiment::make_call(
        Api::clBuildProgram,
        {{"program", program}, {"options", text_value(Data::Role::text, kept)}});
    step.overlaps = original.overlaps;
    step.unreturned = original.unreturned;
    if (!original.status) step.status.reset();
    if (fails_to_build(original)) step.status = CL_BUILD_PROGRAM_FAILURE;
    return in_place_of(original, step);
  };

  std::vector<Step> steps;
  for (Step& step : script.steps) {
    const bool makes_program =
        step.op == Step::Op::call && signature_of(step.api).result == Type::program;
    if (makes_program && step.result != no_variable) {
      steps.push_back(creation(step));
      if (step.is(Api::clLinkProgram)) steps.push_back(build(step, Value::in(step.result)));
    } else if (step.is(Api::clBuildProgram) ||
               (step.is(Api::clCompileProgram) && fails_to_build(step))) {
      steps.push_back(build(step, *step.argument("program")));
    } else if (step.is(Api::clCreateKernel)) {
      const auto use = uses.find(first_like(experiment::function_in(model_, script, step.result)));
      *step.argument("name") =
          text_value(Data::Role::text, use == uses.end() ? "missing" : use->second.name);
      steps.push_back(std::move(step));
    } else if (!makes_program && !step.is(Api::clCompileProgram) && step.op != Step::Op::check &&
               !step.is(Api::clSetProgramSpecializationConstant)) {
      steps.push_back(std::move(step));
    }
  }
  script.steps = std::move(steps);
  return script;
}

bool StandIns::calibrate(const model::Model& replayed) {
  const auto longest =
      std::max_element(rounds_.begin(), rounds_.end(),
                       [](const auto& a, const auto& b) { return a.second < b.second; });
  if (longest == rounds_.end() || longest->second * ns_per_round_ < 2e6) return false;
  std::optional<Duration> best;
  for (const model::CommandId launch : replayed.commands.ids()) {
    const model::Function* function = replayed.function_of(launch);
    const auto time = replayed.run_time(launch);
    if (function && function->name == longest->first && time && (!best || time < best)) best = time;
  }
  const double measured = best ? static_cast<double>(best->count()) / longest->second : 0;
  const bool credible = measured > 0.1;  // some drivers give every kernel a nanosecond
  if (!credible || std::abs(measured / ns_per_round_ - 1) < 0.2) return false;
  ns_per_round_ = measured;
  return true;
}

}  // namespace clwhy::repro
