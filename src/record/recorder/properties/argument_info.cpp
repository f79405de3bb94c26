#include "record/recorder/properties/argument_info.hpp"

#include <algorithm>
#include <string_view>

#include "record/recorder/calls/answer.hpp"
#include "record/recorder/properties/query.hpp"
#include "record/recorder/support/own_work.hpp"
#include "record/recorder/support/tables.hpp"

namespace clwhy::recorder {
namespace {

constexpr std::string_view argument_info_option = "-cl-kernel-arg-info";

struct ProgramNote {
  uint64_t handle;
  bool includes_files;
  bool has_added_option;
  bool had_options;  // of the program's own, were they even empty
};

// Kernels keep a program alive unseen, so a note lasts until its handle comes back as a new
// program's, or thousands of newer ones push it out.
class ProgramNotes {
 public:
  ProgramNote get(uint64_t handle) {
    const Locked locked(lock);
    const ProgramNote* note = find(handle);
    return note ? *note : ProgramNote{};
  }

  void set(const ProgramNote& note) {
    const Locked locked(lock);
    ProgramNote* known = find(note.handle);
    *(known ? known : &notes_[added_++ % std::size(notes_)]) = note;
  }

  SpinLock lock;

 private:
  ProgramNote* find(uint64_t handle) {
    ProgramNote* end = notes_ + std::min(added_, std::size(notes_));
    ProgramNote* note =
        std::find_if(notes_, end, [handle](const ProgramNote& n) { return n.handle == handle; });
    return note == end ? nullptr : note;
  }

  size_t added_ = 0;
  ProgramNote notes_[16384] = {};
} program_notes;

Relaxed<bool> any_option_added;

// For each device, with and without options: a bit for each CL_KERNEL_ARG_* query that fails on a
// build without the option, and `probed`.
constexpr uint8_t probed = 0x80, all_argument_queries = 0x1f;
GrowingMap<uint8_t, 256> refused_queries;

cl_device_id first_device(const Library& library, cl_program program) {
  HeapArray<cl_device_id> devices;
  const bool known =
      Query(library, Api::clGetProgramInfo, program).get(CL_PROGRAM_DEVICES, devices);
  return known ? *devices.data() : nullptr;
}

bool includes_files(const Call& call) {
  const auto* pieces = call.argument<const char* const*>(2);
  const auto* lengths = call.argument<const size_t*>(3);
  for (size_t i = 0; i < call.given[1]; i++) {
    const size_t length = lengths && lengths[i] ? lengths[i] : std::strlen(pieces[i]);
    const std::string_view piece(pieces[i], length);
    for (size_t at = 0; (at = piece.find("include", at + 1)) != std::string_view::npos;) {
      const size_t before = piece.find_last_not_of(" \t", at - 1);
      if (before != std::string_view::npos && piece[before] == '#') return true;
    }
  }
  return false;
}

// A build that has a callback cannot be tried twice.
bool needs_option(const Call& call, const char* options, const DriverTraits& traits) {
  if (call.given[call.layout->notify]) return false;
  if (options && (call.thread->readable.string_length(options) == ReadableMemory::unreadable ||
                  std::strstr(options, argument_info_option.data())))
    return false;
  using Names = DriverTraits::Names;
  if (traits.version < 12 || traits.names_arguments == Names::always) return false;
  return options || traits.names_arguments != Names::without_options;
}

// Builds a trivial kernel as the program built its own.
uint8_t probe_refused_queries(const Library& library, cl_program like, bool with_options) {
  const OwnWork work("building a probe for clGetKernelArgInfo");
  const char* source = "__kernel void probe(__global int* value) { *value = 0; }";
  auto* context = Query(library, Api::clGetProgramInfo, like).get<cl_context>(CL_PROGRAM_CONTEXT);
  cl_program program = library.create<Api::clCreateProgramWithSource>(context, 1, &source, nullptr);
  if (!program) return 0;
  library.call<Api::clBuildProgram>(program, 0, nullptr, with_options ? "-DPROBE" : nullptr,
                                    nullptr, nullptr);
  uint8_t refused = 0;
  if (cl_kernel kernel = library.create<Api::clCreateKernel>(program, "probe")) {
    const Query argument(library, Api::clGetKernelArgInfo, kernel, 0);
    size_t size = 0;
    for (cl_uint i = 0; all_argument_queries >> i; i++)
      if (argument.ask(CL_KERNEL_ARG_ADDRESS_QUALIFIER + i, 0, nullptr, &size) ==
          CL_KERNEL_ARG_INFO_NOT_AVAILABLE)
        refused |= 1 << i;
    library.call<Api::clReleaseKernel>(kernel);
  }
  library.call<Api::clReleaseProgram>(program);
  return refused;
}

// The queries that would fail on the call's kernel, had the recorder left its build alone.
uint8_t queries_to_refuse(const Call& call) {
  const Library& library = *call.library;
  if (!any_option_added || !call.given[0]) return 0;
  auto* program = Query(library, Api::clGetKernelInfo, call.argument<cl_kernel>(0))
                      .get<cl_program>(CL_KERNEL_PROGRAM);
  const ProgramNote note = program_notes.get(to_word(program));
  if (!note.has_added_option) return 0;
  cl_device_id device = first_device(library, program);
  uint8_t* known = nullptr;
  {
    const Locked locked(program_notes.lock);
    known = refused_queries.find_or_add(mix(note.had_options, to_word(device)));
    if (!known || *known) return known ? *known : 0;
  }
  const uint8_t refused =
      traits_of(library, device).names_arguments == DriverTraits::Names::without_options
          ? all_argument_queries
          : probe_refused_queries(library, program, note.had_options);
  const Locked locked(program_notes.lock);
  return *known = refused | probed;
}

}  // namespace

void note_new_program(const Call& call) {
  const bool is_source = call.api() == Api::clCreateProgramWithSource;
  program_notes.set({call.result, is_source && includes_files(call), false, false});
}

uint64_t build_with_argument_info(Call& call) {
  constexpr int options_at = 3;
  const auto* options = call.argument<const char*>(options_at);
  const ProgramNote before = program_notes.get(call.given[0]);
  if (!before.includes_files) return call.forward();
  const DriverTraits traits =
      traits_of(*call.library, first_device(*call.library, call.argument<cl_program>(0)));
  HeapArray<char> extended;
  const size_t extra = argument_info_option.size() + 1;
  const bool adds = needs_option(call, options, traits) &&
                    extended.reset((options ? std::strlen(options) : 0) + extra);
  program_notes.set({before.handle, true, adds, options != nullptr});
  if (!adds) return call.forward();
  any_option_added = true;
  // In front, where a last `-I` or an open quote of the program's cannot swallow it.
  char* end = stpcpy(extended.data(), argument_info_option.data());
  if (options && *options) stpcpy(stpcpy(end, " "), options);
  call.forwarded[options_at] = to_word(extended.data());
  const auto status = static_cast<cl_int>(call.forward());
  if (status == CL_INVALID_OPERATION) program_notes.set(before);  // the earlier build stands
  // The option may be to blame: with it, NVIDIA's driver fails on a kernel without arguments. A
  // driver that is known to take it is not asked again, since its compiler prints its complaints.
  const bool failed = status == CL_INVALID_BUILD_OPTIONS || status == CL_BUILD_PROGRAM_FAILURE;
  if (!failed || traits.names_arguments != DriverTraits::Names::unknown) return to_word(status);
  program_notes.set({before.handle, true, false, options != nullptr});
  call.forwarded[options_at] = call.given[options_at];
  return call.forward();
}

uint64_t get_build_info(Call& call) {
  HeapArray<char> options;
  if (call.given[2] != CL_PROGRAM_BUILD_OPTIONS ||
      !program_notes.get(call.given[0]).has_added_option ||
      !Query(*call.library, Api::clGetProgramBuildInfo, call.argument<cl_program>(0), call.given[1])
           .get(CL_PROGRAM_BUILD_OPTIONS, options))
    return call.forward();
  if (char* added = std::strstr(options.data(), argument_info_option.data())) {
    const char* rest = added + argument_info_option.size();
    rest += *rest == ' ';
    std::memmove(added, rest, std::strlen(rest) + 1);
  }
  const Answer answer{call.argument<size_t>(3), call.argument<void*>(4), call.argument<size_t*>(5)};
  return to_word(answer.give(options.data(), std::strlen(options.data()) + 1));
}

uint64_t get_argument_info(Call& call) {
  const uint64_t query = call.given[2] - CL_KERNEL_ARG_ADDRESS_QUALIFIER;
  if (query >= 8 || !((queries_to_refuse(call) & all_argument_queries) >> query & 1))
    return call.forward();
  // A wrong index is still the driver's to report.
  size_t size = 0;
  const cl_int status =
      Query(*call.library, Api::clGetKernelArgInfo, call.argument<cl_kernel>(0), call.given[1])
          .ask(call.argument<cl_uint>(2), 0, nullptr, &size);
  return to_word(status == CL_SUCCESS ? CL_KERNEL_ARG_INFO_NOT_AVAILABLE : status);
}

void reset_programs_after_fork() { program_notes.lock.unlock(); }

}  // namespace clwhy::recorder
