#include "record/drain/facts.hpp"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "os/machine.hpp"
#include "os/process.hpp"
#include "text/quantity.hpp"
#include "text/secrets.hpp"

namespace clwhy::drain {

void describe_machine(FactSink add) {
  const os::Machine machine = os::this_machine();
  add("host", machine.host);
  add("cpu", machine.processor);
  add("board", machine.board);
  char text[2048];
  snprintf(text, sizeof text, "%zu", os::usable_cores());
  add("cores", text);
  const auto tenths = static_cast<unsigned>(machine.memory * 10 >> 30);
  snprintf(text, sizeof text, "%u.%u GiB", tenths / 10, tenths % 10);  // %f follows the locale
  add("memory", text);
  add("os", machine.system);
  add("kernel", machine.kernel);
  add("libc", machine.c_library);
  for (char** entry = os::environment(); entry && *entry; entry++) {
    if (!text::is_known_variable(*entry)) continue;
    snprintf(text, sizeof text, "%s", *entry);
    add("environment", {text, text::mask_secrets({text, strlen(text)})});
  }
}

void describe_run(const trace::RecordingSettings& settings, FactSink add) {
  os::Path text;
  if (os::resolve_path(".", text)) add("directory", text);
  const time_t now = time(nullptr);
  tm utc{};
  add("started", {text, strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc))});
  if (const char* rank = job_rank()) add("rank", rank);
  constexpr const char* timings[] = {"auto", "all", "off"};
  add("timing", timings[static_cast<size_t>(settings.timing)]);
  if (const unsigned long long delay = settings.delay_ns)
    add("delay", {text, static_cast<size_t>(snprintf(text, sizeof text, "%llu", delay))});
  if (const unsigned long long duration = settings.duration_ns)
    add("duration", {text, static_cast<size_t>(snprintf(text, sizeof text, "%llu", duration))});
  add("capture", settings.capture ? "on" : "off");
}

std::optional<trace::process::Timing> parse_timing(std::string_view typed) {
  if (text::is_one_of(typed, "auto ")) return trace::process::Timing::automatic;
  if (text::is_one_of(typed, "all ")) return trace::process::Timing::all;
  if (text::is_one_of(typed, "off ")) return trace::process::Timing::off;
  return std::nullopt;
}

const char* job_rank() {
  constexpr const char* launchers[][2] = {{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"},
                                          {"PMI_RANK", "PMI_SIZE"},
                                          {"MV2_COMM_WORLD_RANK", "MV2_COMM_WORLD_SIZE"},
                                          {"PMIX_RANK", "SLURM_NTASKS"},
                                          {"SLURM_PROCID", "SLURM_NTASKS"}};
  for (const auto& variables : launchers) {
    const char *rank = getenv(variables[0]), *size = getenv(variables[1]);
    if (!rank || !*rank || rank[strspn(rank, "0123456789")]) continue;
    // A batch script is itself task 0, but runs only once.
    const bool is_batch_script = strcmp(variables[0], "SLURM_PROCID") == 0 &&
                                 getenv("SLURM_JOB_NODELIST") && !getenv("SLURM_STEP_ID");
    const bool is_alone = is_batch_script || (size && strcmp(size, "1") == 0);
    return is_alone && strcmp(rank, "0") == 0 ? nullptr : rank;
  }
  return nullptr;
}

}  // namespace clwhy::drain
