#include "record/recorder/headers/headers.hpp"

#include "os/process.hpp"
#include "record/recorder/calls/program_code.hpp"
#include "record/recorder/checker/checker.hpp"
#include "record/recorder/headers/search.hpp"
#include "record/recorder/support/own_work.hpp"
#include "record/recorder/support/slots.hpp"
#include "record/recorder/support/system.hpp"
#include "record/recorder/support/tables.hpp"

namespace clwhy::recorder::headers {
namespace {

struct SourceProgram {
  int32_t references;
  String directives;
};
HandleMap<SourceProgram, 256> source_programs;

// Drivers add these to every build's options.
constexpr const char* option_variables[] = {"POCL_EXTRA_BUILD_FLAGS", "OCLGRIND_BUILD_OPTIONS",
                                            "AMD_OCL_BUILD_OPTIONS",
                                            "AMD_OCL_BUILD_OPTIONS_APPEND"};

// False if it is no program made from source.
bool add_source(Search& search, uint64_t program) {
  const auto known = source_programs.find(program);
  if (!known || known->directives.failed()) return false;
  search.add_directives(known->directives.view());
  return true;
}

void add_embedded_headers(Search& search, const Call& call) {
  const auto count = call.argument<cl_uint>(4);
  const auto* programs = call.argument<const cl_program*>(5);
  if (count > most_files || !call.can_read_list(programs, count * sizeof *programs)) return;
  for (cl_uint i = 0; i < count; i++) add_source(search, to_word(programs[i]));
}

void write_header(void* context, Search::State state, std::string_view path,
                  std::string_view contents) {
  const Call& call = *static_cast<const Call*>(context);
  const Hash hash = hash_of(contents.data(), contents.size());
  if (state == Search::State::stored) {
    call.stream->store_blob(hash, contents.data(), contents.size());
    checker::add_header(call.given[0], path, contents);
  }
  call.stream->write(slot::rare, trace::Kind::header, ticks(),
                     {call.given[0], to_word(state), hash.low, hash.high, contents.size()},
                     {{trace::header::path, path.data(), path.size()}});
}

}  // namespace

void note_new_program(const Call& call) {
  const OwnWork work("storing a program's code");
  source_programs.find(call.result).erase();
  if (call.api() != Api::clCreateProgramWithSource) return;
  const String source = joined_source(call);
  String directives = directives_of(source.view());
  if (!source.failed()) source_programs.find(call.result).insert({1, std::move(directives)});
}

void count_reference(uint64_t program, int32_t change) {
  auto known = source_programs.find(program);
  if (known && (known->references += change) <= 0) known.erase();
}

void before_build(Call& call) {
  const OwnWork work("storing a program's headers");
  const String directory = system::working_directory();
  Search search(directory.view(), write_header, &call);
  if (!add_source(search, call.given[0])) return;
  if (call.api() == Api::clCompileProgram) add_embedded_headers(search, call);
  const auto* options = call.argument<const char*>(3);
  if (options && call.thread->readable.string_length(options) != ReadableMemory::unreadable)
    search.add_options(options);
  for (const char* variable : option_variables)
    if (const char* more = os::variable(variable)) search.add_options(more);
  call.stream->write(slot::rare, trace::Kind::build_directory, ticks(), {call.given[0]},
                     {{trace::build_directory::path, directory.c_str(), directory.size()}});
  search.run();
}

void reset_after_fork() { source_programs.unlock_all(); }

}  // namespace clwhy::recorder::headers
