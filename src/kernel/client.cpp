#include "kernel/client.hpp"

#include "kernel/protocol.hpp"
#include "os/child.hpp"
#include "os/paths.hpp"

namespace clwhy::kernel {
namespace {

constexpr std::chrono::seconds helper_time_limit(20);
constexpr uint64_t helper_memory_limit = uint64_t{2} << 30;

[[noreturn]] void fail_helper(const std::string& how) { throw HelperFailed("clwhy-kernel " + how); }

os::ChildResult run_helper(std::string_view input) {
  std::string helper = os::environment_value("CLWHY_KERNEL_HELPER");
  if (helper.empty()) helper = os::find_own_file("clwhy-kernel");
  if (!os::is_regular_file(helper))
    fail_helper(os::can_fork() ? "is missing from this installation"
                               : "reads kernels on Linux only; open the trace there");
  try {
    return os::run_program({helper}, {.environment = {{"LD_PRELOAD", std::nullopt}},
                                      .input = input,
                                      .output = os::Output::capture,
                                      .errors = os::Output::discard,
                                      .time_limit = helper_time_limit,
                                      .memory_limit = helper_memory_limit});
  } catch (const std::system_error& error) {
    fail_helper("could not be started: " + error.code().message());
  }
}

}  // namespace

Json ask_helper(const std::string& task, const Source& source, Json request) {
  request["task"] = task;
  request["source"] = source;
  const os::ChildResult result = run_helper(encode_message(request));
  if (!result.succeeded()) fail_helper(result.describe());
  Json reply = try_decode_message(result.output);
  if (!reply.is_object()) fail_helper("gave an answer that cannot be read");
  if (reply.contains("refusal")) fail_helper(reply["refusal"].get<std::string>());
  return reply;
}

}  // namespace clwhy::kernel
