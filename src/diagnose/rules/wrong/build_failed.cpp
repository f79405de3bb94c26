#include <algorithm>

#include "diagnose/rules/wrong/build_log.hpp"
#include "diagnose/rules/wrong/wording.hpp"

namespace clwhy::diagnose::wrong {

const Rule build_failed{
    .id = "build-failed",
    .symptom = "A program did not compile or link",
    .background =
        "The error code says only that the build failed. The reason is in the build log, which "
        "many programs never fetch. clwhy fetches it, and shows each error beside its line of the "
        "source.",
    .fix =
        "Correct the first error, since later ones often follow from it. To see the log without "
        "clwhy, call clGetProgramBuildInfo with CL_PROGRAM_BUILD_LOG.",
    .limits =
        "It can say no more than the driver's log does. A failed build that the program replaces "
        "with one that works is only a note.",
    .evidence = "`cause` is `build-error`, `missing-header`, `build-options` or `invalid-binary`.",
    .example = "example-mistakes build-error",
    .remedy = Remedy::edit_kernel};

namespace {

constexpr size_t most_errors_shown = 3, most_log_lines_shown = 8;

bool blames_options(int status) {
  return status == CL_INVALID_BUILD_OPTIONS || status == CL_INVALID_COMPILER_OPTIONS ||
         status == CL_INVALID_LINKER_OPTIONS;
}

bool is_build_error(int status) {
  return status == CL_BUILD_PROGRAM_FAILURE || status == CL_COMPILE_PROGRAM_FAILURE ||
         status == CL_LINK_PROGRAM_FAILURE || status == CL_INVALID_BINARY || blames_options(status);
}

ObjectId program_built_by(const Model& model, CallId call) {
  const ObjectId object = model.calls[call].object();
  return object && model.objects[object].type == Type::program ? object : ObjectId();
}

std::string first_build_log(const Model& model, ObjectId program) {
  for (const Device& device : model.devices) {
    const std::string log = model.build_log(program, device.object);
    if (!text::trim(log).empty()) return std::string(text::trim(log));
  }
  return "";
}

// Programs try options, or a cached binary, and fall back on what works.
bool is_built_later(const Model& model, CallId failed, ObjectId id) {
  const Program& tried = model.program(id);
  return std::any_of(model.programs.begin(), model.programs.end(), [&](const Program& program) {
    const bool replaces =
        tried.origin == Program::Origin::source
            ? program.code == tried.code
            : (tried.origin == Program::Origin::binary || tried.origin == Program::Origin::il) &&
                  program.origin == Program::Origin::source;
    return replaces && std::ranges::any_of(program.builds, [&](const Program::Build& build) {
             return build.call > failed && accepted(model.calls[build.call]);
           });
  });
}

std::string show_log(const std::string& log, const std::vector<BuildError>& errors) {
  std::string shown;
  for (size_t i = 0; i < std::min(errors.size(), most_errors_shown); i++)
    shown += "\n" + show_build_error(errors[i]);
  if (errors.size() > most_errors_shown)
    shown += fmt::format("\n  and {} more", errors.size() - most_errors_shown);
  if (!errors.empty()) return shown;
  if (log.empty()) return " The build log is empty.";
  const std::vector<std::string> lines = text::split(log, '\n');
  for (size_t i = 0; i < std::min(lines.size(), most_log_lines_shown); i++)
    shown += "\n  " + lines[i];
  return shown;
}

void blame_header(const std::string& header, const std::string& options, Cause& cause) {
  const bool has_folders = options.starts_with("-I") || options.find(" -I") != std::string::npos;
  cause.id = "missing-header";
  cause.problem = fmt::format("the compiler did not find the header `{}`", header);
  cause.detail = fmt::format(
      "The driver gets the source as a string, so it does not look beside the source's file. {}",
      has_folders ? "A relative -I folder counts from the working directory, on some drivers only."
                  : "No -I option says where to look.");
  cause.remedy = fmt::format("{} with the absolute path of the folder that holds `{}`",
                             has_folders ? "correct the -I option of the build, or add one"
                                         : "add -I to the build options,",
                             header);
  cause.evidence.emplace_back("header", header);
}

void describe_build(const Model& model, Finding& finding, const Occurrence& worst) {
  const ObjectId program = program_built_by(model, worst.call);
  const CallDetail* detail = model.detail(worst.call);
  const std::string options(detail ? detail->input("options").value_or("") : "");
  const std::string log = program ? first_build_log(model, program) : "";
  const auto errors = read_build_errors(log, program ? model.source_of(program) : "");
  const int status = model.calls[worst.call].status;

  Cause cause{"build-error", "the program did not build", "correct what the log names"};
  cause.evidence = {{"options", options}, {"log", log}};
  if (blames_options(status)) {
    cause.id = "build-options";
    cause.problem = fmt::format("the compiler does not accept the options \"{}\"", options);
    cause.remedy = "remove or correct the option; those of one vendor are refused by others";
  } else if (status == CL_INVALID_BINARY) {
    cause.id = "invalid-binary";
    cause.problem = "the binary does not suit the device";
    cause.remedy = "build from source; a binary is good for one device and driver version only";
  } else if (const std::string header = errors.empty() ? "" : missing_header(errors[0]);
             !header.empty()) {
    blame_header(header, options, cause);
  } else if (!errors.empty() && !errors[0].source_line.empty()) {
    cause.problem = fmt::format("line {}: {}", errors[0].line, errors[0].message);
    cause.remedy = fmt::format("correct line {} of the kernel source", errors[0].line);
    cause.evidence.emplace_back("line", int64_t{errors[0].line});
    cause.evidence.emplace_back("source_line", errors[0].source_line);
  } else if (!errors.empty()) {
    cause.problem = errors[0].message;
  }
  state_cause(model, finding, worst.call, cause);
  if (status == CL_SUCCESS) finding.explanation = "The build failed after the call had returned.";
  if (program && is_built_later(model, worst.call, program)) {
    finding.severity = Severity::note;
    finding.explanation += " A later build succeeded in its place, so this looks like a probe.";
  }
  if (!options.empty() && cause.id != "build-options")
    finding.explanation += fmt::format(" The options were \"{}\".", options);
  finding.explanation += show_log(log, errors);
}

// One helper function often builds every program, so the line does not tell failures apart. Nor
// does the source alone: pyopencl tries each twice, once with a suffix.
uint64_t identity_of_failure(const Model& model, CallId call) {
  const ObjectId program = program_built_by(model, call);
  const CallDetail* detail = model.detail(call);
  const std::hash<std::string_view> hash;
  if (blames_options(model.calls[call].status))
    return hash(detail ? detail->input("options").value_or("") : "");
  if (!program) return 0;
  const auto errors = read_build_errors(first_build_log(model, program), model.source_of(program));
  if (!errors.empty()) return hash(errors[0].message + errors[0].source_line);
  return model.program(program).code.empty() ? 0
                                             : model.blobs[model.program(program).code[0]].hash.low;
}

// With a callback, the call may return success before the build has failed.
bool failed_in_background(const Model& model, const Program& program) {
  // The recorded status may be that of an earlier build.
  if (program.builds.size() != 1 || !accepted(model.calls[program.builds[0].call])) return false;
  return std::any_of(model.devices.begin(), model.devices.end(), [&](const Device& device) {
    const auto status = program.properties.number(CL_PROGRAM_BUILD_STATUS, device.object.index());
    return static_cast<cl_build_status>(status) == CL_BUILD_ERROR;
  });
}

}  // namespace

void find_failed_builds(Inquiry& inquiry) {
  const Model& model = inquiry.model;
  const auto report = [&](CallId call) {
    if (!inquiry.claim(call)) return;
    inquiry.groups.add(
        build_failed, {call},
        [&model](Finding& finding, const Occurrence& worst) {
          describe_build(model, finding, worst);
        },
        identity_of_failure(model, call) << 16 | static_cast<uint16_t>(model.calls[call].status));
  };
  for (const CallId call : model.failed_calls)
    if (model.calls[call].action() == Action::build && is_build_error(model.calls[call].status))
      report(call);
  for (const Program& program : model.programs)
    if (failed_in_background(model, program)) report(program.builds.back().call);
}

}  // namespace clwhy::diagnose::wrong
