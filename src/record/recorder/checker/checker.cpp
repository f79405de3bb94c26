#include "record/recorder/checker/checker.hpp"

#include <atomic>
#include <cstdlib>

#include "record/recorder/calls/special_cases.hpp"
#include "record/recorder/checker/bridge.hpp"
#include "record/recorder/sites/python.hpp"
#include "record/recorder/support/slots.hpp"
#include "record/recorder/support/system.hpp"
#include "trace/faults.hpp"

namespace clwhy::recorder::checker {

constinit bool is_wanted = false;

namespace {

constexpr size_t most_attachments = 24;
constinit char checker_path[4096] = "";
constinit uint32_t asked_checks = 0;
constinit std::atomic<const Checker*> loaded_checker{};
constinit std::atomic<bool> is_missing{};

// Before the program can clear its environment.
[[gnu::constructor]] void read_checker_variable() {
  char* value = std::getenv(trace::checks::variable);
  if (!value) return;
  asked_checks = std::strtoul(value, &value, 10);
  is_wanted = asked_checks && *value == ':' && std::strlen(value) <= sizeof checker_path;
  if (is_wanted) std::strncpy(checker_path, value + 1, sizeof checker_path - 1);
}

void write_for_checker(trace::Kind kind, const uint64_t* words, size_t count,
                       const CheckerAttachment* given, size_t given_count) {
  Attachment attachments[most_attachments];
  given_count = std::min(given_count, most_attachments);
  for (size_t i = 0; i < given_count; i++)
    attachments[i] = {given[i].key, given[i].data, given[i].size};
  if (Stream* stream = this_stream())
    stream->write(slot::rare, kind, ticks(), words, count, attachments, given_count);
}

void run_unrecorded(void (*work)()) {
  const bool was_inside = std::exchange(local().inside, true);
  work();
  local().inside = was_inside;
}

bool is_in_callback() { return local().callback; }

bool take_stack(const void* instruction, ProgramStack& stack) {
  if (local().inside) return false;
  stack.native = unwind_from(instruction);
  stack.script_site = local().thread && current_stream() ? python::site_id({}) : 0;
  return true;
}

bool find_site(const ProgramStack& stack, uint32_t& site) {
  for (size_t i = 0; i < stack.native.depth; i++)
    if (has_role(module_at(stack.native.addresses[i] - 1), Module::Role::driver)) return false;
  Stream* stream = this_stream();
  site = stack.script_site || !stream ? stack.script_site : site_of_stack(*stream, stack.native);
  return true;
}

// Threads that come at once each load it, and get the same.
const Checker* load_checker() {
  if (const Checker* known = loaded_checker; known || is_missing) return known;
  static constexpr CheckerServices services{write_for_checker, run_unrecorded, is_in_callback,
                                            take_stack, find_site};
  auto* start =
      reinterpret_cast<StartChecker*>(system::load_function(checker_path, start_checker_name));
  constexpr std::string_view gap = "a process could not load the checker";
  const uint64_t asked = asked_checks;
  const CheckerAttachment failure{trace::checks_begin::gap, gap.data(), gap.size()};
  write_for_checker(trace::Kind::checks_begin, &asked, 1, &failure, start ? 0 : 1);
  is_missing = !start;
  return loaded_checker = start ? start(&services, asked_checks) : nullptr;
}

}  // namespace

uint64_t forward(Call& call) {
  const Checker* checker = load_checker();
  if (!checker) return forward_special(call);
  const auto pass_on = [](CheckedCall& checked) {
    return forward_special(*static_cast<Call*>(checked.context));
  };
  CheckedCall checked{call.api(), call.forwarded, call.function, call.library, pass_on, &call};
  return checker->make_call(checked);
}

void add_header(uint64_t program, std::string_view path, std::string_view contents) {
  if (const Checker* checker = loaded_checker)
    checker->add_header(program, path.data(), path.size(), contents.data(), contents.size());
}

}  // namespace clwhy::recorder::checker
