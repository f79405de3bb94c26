// Where the recorder hands each of the program's calls to the checker.
#include "check/apply/apply.hpp"
#include "check/host/host.hpp"
#include "check/launch.hpp"
#include "check/results.hpp"
#include "check/table.hpp"
#include "trace/applied.hpp"

namespace clwhy::check {
namespace {

using trace::Action;
using trace::Type;

const recorder::CheckerServices* given_services;
uint32_t given_checks;

void count_reference(const Call& call, int change) {
  switch (call.signature.parameters[0].type) {
    case Type::queue: return Table<Queue>::all().count_reference(call.first(), change);
    case Type::mem: return Table<Buffer>::all().count_reference(call.first(), change);
    case Type::program: return Table<Program>::all().count_reference(call.first(), change);
    case Type::kernel: return Table<Kernel>::all().count_reference(call.first(), change);
    default: break;
  }
}

void before_call(Call& call) {
  const Action action = call.signature.action;
  if (action == Action::release) count_reference(call, -1);
  if (action == Action::free) Table<Allocation>::all().count_reference(call.get("pointer"), -1);
  if (action == Action::build) before_program_call(call);
  if (action == Action::launch) {
    collect_results(false);
    launch(call);
  } else if (trace::enqueues(action)) {
    before_transfer(call);
  }
}

void after_call(Call& call) {
  const Action action = call.signature.action;
  if (call.succeeded()) {
    if (action == Action::retain) count_reference(call, 1);
    if (call.signature.result == Type::queue)
      Table<Queue>::all().add(
          call.result,
          std::make_shared<Queue>(call.driver, recorder::from_word<cl_command_queue>(call.result)));
    after_program_call(call);
    after_memory_call(call);
  }
  if (action == Action::wait || call.get<cl_bool>("blocking") ||
      call.api == Api::clReleaseCommandQueue)
    collect_results(true);
  else if (call.api == Api::clGetEventInfo)
    collect_results(false);
}

// Nothing may be thrown at the program. A launch that was not checked has no record that it was.
uint64_t make_call(recorder::CheckedCall& given) {
  Call call(given);
  if (given_checks == trace::apply_bit) return apply::make_call(call), call.result;
  const bool is_in_use = given_checks & ~trace::checks::host;
  const auto attempt = [&](void (*step)(Call&)) {
    try {
      if (is_in_use) step(call);
    } catch (const std::exception&) {
      mark_every_buffer_written();
    }
  };
  host::CallCheck host_check(call, given.arguments);
  attempt(before_call);
  if (!call.is_done()) call.forward();
  host_check.after_call();
  attempt(after_call);
  return call.result;
}

void take_header(uint64_t program, const char* path, size_t path_size, const char* contents,
                 size_t size) {
  add_header(program, {{path, path_size}, {contents, size}});
}

}  // namespace

uint32_t wanted_checks() { return given_checks; }
const recorder::CheckerServices& services() { return *given_services; }

}  // namespace clwhy::check

extern "C" [[gnu::visibility("default")]] const clwhy::recorder::Checker* clwhy_start_checker(
    const clwhy::recorder::CheckerServices* services, uint32_t checks) {
  using namespace clwhy::check;
  static constexpr clwhy::recorder::Checker checker{make_call, take_header};
  given_services = services;
  given_checks = checks;
  return &checker;
}
