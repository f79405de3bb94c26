#include "check/programs.hpp"

#include <cstring>
#include <filesystem>

#include <utility>
#include "check/binaries.hpp"
#include "check/table.hpp"

namespace clwhy::check {
namespace {

std::string text_or_empty(const char* text) { return text ? text : ""; }

void add_source_program(const Call& call, Program& program) {
  const auto* texts = call.get<const char* const*>("code");
  const auto* lengths = call.get<const size_t*>("lengths");
  program.text.emplace();
  for (cl_uint i = 0; i < call.get<cl_uint>("count"); i++)
    program.text->append(texts[i], lengths && lengths[i] ? lengths[i] : std::strlen(texts[i]));
  // Programs often count a final NUL, or more, into the length.
  program.text->erase(program.text->find_last_not_of('\0') + 1);
}

void add_linked_program(const Call& call, Code& code) {
  code.link_options = text_or_empty(call.get<const char*>("options"));
  for (cl_uint i = 0; i < call.get<cl_uint>("input_count"); i++) {
    const auto input =
        Table<Program>::all().find(recorder::to_word(call.get<const cl_program*>("inputs")[i]));
    if (!input || input->code->units.empty()) {
      code.units.clear();
      code.obstacle = "its program is linked with code whose source is not known";
      return;
    }
    code.units.insert(code.units.end(), input->code->units.begin(), input->code->units.end());
  }
}

void add_program(const Call& call) {
  auto program = std::make_shared<Program>();
  Code& code = *program->code;
  code.obstacle = "its program was not made from OpenCL C";
  if (call.api == Api::clCreateProgramWithSource) add_source_program(call, *program);
  if (call.api == Api::clLinkProgram) add_linked_program(call, code);
  if (call.api == Api::clCreateProgramWithBinary) {
    code.obstacle =
        "its program is a binary whose source is not known; if the application caches its "
        "binaries, empty that cache once";
    recall_source({*call.get<const char* const*>("code"), *call.get<const size_t*>("lengths")},
                  code);
  }
  Table<Program>::all().add(call.result, std::move(program));
}

// Before the call, since its callback may already make kernels.
void begin_build(const Call& call) {
  const auto program = Table<Program>::all().find(call.first());
  // A program that has kernels cannot be built again, and they keep the code that they have.
  if (!program || !program->text) return;
  std::error_code no_folder;
  kernel::Source source{.text = *program->text,
                        .options = text_or_empty(call.get<const char*>("options")),
                        .directory = std::filesystem::current_path(no_folder).string()};
  const auto* headers = call.get<const cl_program*>("headers");
  const auto* names = call.get<const char* const*>("header_names");
  for (cl_uint i = 0; headers && names && i < call.get<cl_uint>("header_count"); i++)
    if (const auto header = Table<Program>::all().find(recorder::to_word(headers[i]));
        header && header->text && names[i])
      source.headers.push_back({names[i], *header->text});
  for (kernel::Header& header : std::exchange(program->headers, {}))
    source.headers.push_back(std::move(header));
  program->code = std::make_shared<Code>();
  program->code->units = {std::move(source)};
}

void remember_binaries(const Call& call) {
  const auto program = Table<Program>::all().find(call.first());
  const auto* binaries = call.get<const char* const*>("value");
  if (!program || !binaries || program->code->units.empty()) return;
  const auto handle = call.get<cl_program>("program");
  std::vector<size_t> sizes(
      ask<cl_uint, Api::clGetProgramInfo>(call.driver, handle, CL_PROGRAM_NUM_DEVICES));
  if (call.driver.call<Api::clGetProgramInfo>(
          handle, CL_PROGRAM_BINARY_SIZES, sizes.size() * sizeof sizes[0], sizes.data(), nullptr))
    return;
  for (size_t i = 0; i < std::min<size_t>(sizes.size(), call.get("size") / sizeof *binaries); i++)
    if (binaries[i] && sizes[i]) remember_source({binaries[i], sizes[i]}, *program->code);
}

void add_kernel(const Call& call, cl_kernel handle) {
  const auto program = Table<Program>::all().find(call.first());
  if (!program) return;
  Table<Kernel>::all().add(
      recorder::to_word(handle),
      std::make_shared<Kernel>(
          Kernel{ask_text<Api::clGetKernelInfo>(call.driver, handle, CL_KERNEL_FUNCTION_NAME),
                 program->code}));
}

void set_argument(const Call& call) {
  const auto kernel = Table<Kernel>::all().find(call.first());
  if (!kernel) return;
  Kernel::Argument argument{.size = call.get("size"), .address = call.get("pointer")};
  if (const auto* value = call.get<const char*>("value"))
    argument.bytes.emplace(value, argument.size);
  if (call.api != Api::clSetKernelArg)
    argument.set_pointer = reinterpret_cast<decltype(argument.set_pointer)>(call.function());
  kernel->arguments[call.get<cl_uint>("index")] = std::move(argument);
}

}  // namespace

uint64_t Kernel::Argument::handle() const {
  uintptr_t value = 0;
  if (bytes && bytes->size() == sizeof value) std::memcpy(&value, bytes->data(), sizeof value);
  return value;
}

void add_header(uint64_t handle, kernel::Header header) {
  if (const auto program = Table<Program>::all().find(handle))
    program->headers.push_back(std::move(header));
}

void before_program_call(Call& call) {
  if (call.api == Api::clBuildProgram || call.api == Api::clCompileProgram) begin_build(call);
}

void after_program_call(Call& call) {
  if (call.signature.result == trace::Type::program) return add_program(call);
  if (call.signature.action == trace::Action::set_argument) return set_argument(call);
  switch (call.api) {
    case Api::clGetProgramInfo:
      if (call.get<cl_uint>("name") == CL_PROGRAM_BINARIES) remember_binaries(call);
      break;
    case Api::clCreateKernel: return add_kernel(call, recorder::from_word<cl_kernel>(call.result));
    case Api::clCreateKernelsInProgram:
      // The recorder always asks for the count.
      for (cl_uint i = 0; call.get("kernels") && i < *call.get<const cl_uint*>("found"); i++)
        add_kernel(call, call.get<const cl_kernel*>("kernels")[i]);
      break;
    case Api::clCloneKernel:
      if (const auto original = Table<Kernel>::all().find(call.first()))
        Table<Kernel>::all().add(call.result, std::make_shared<Kernel>(*original));
      break;
    case Api::clSetKernelExecInfo:
      if (const auto kernel = Table<Kernel>::all().find(call.first()); kernel && call.get("value"))
        kernel->execution_info[call.get<cl_uint>("name")].assign(call.get<const char*>("value"),
                                                                 call.get("size"));
      break;
    default: break;
  }
}

}  // namespace clwhy::check
