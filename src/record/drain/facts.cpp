#include "record/drain/facts.hpp"

#include <sched.h>
#include <sys/utsname.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include "record/drain/system.hpp"

namespace clwhy::drain {
namespace {

// The value in the first line of the form `key: value` or `key="value"`.
std::string_view value_in(const char* text, const char* key) {
  for (const char* line = text; line; line = strchr(line, '\n'), line += line != nullptr) {
    if (strncmp(line, key, strlen(key)) != 0) continue;
    const char* value = line + strlen(key);
    value += strspn(value, " \t");
    if (*value != ':' && *value != '=') continue;
    value += 1 + strspn(value + 1, " \t\"");
    return {value, strcspn(value, "\"\n")};
  }
  return {};
}

void describe_processor(FactSink add) {
  char text[4096];
  read_front("/proc/cpuinfo", text);
  std::string_view name = value_in(text, "model name");
  if (name.empty()) name = value_in(text, "Processor");
  char board[256];
  read_front("/proc/device-tree/model", board);
  add("cpu", name.empty() ? board : name);
  add("board", board);

  cpu_set_t allowed;
  const long online = sysconf(_SC_NPROCESSORS_ONLN);
  snprintf(text, sizeof text, "%ld",
           sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : online);
  add("cores", text);
  const double gib = static_cast<double>(sysconf(_SC_PHYS_PAGES)) *
                     static_cast<double>(sysconf(_SC_PAGESIZE)) / (1 << 30);
  const auto tenths = static_cast<unsigned>(gib * 10);  // %f would follow the program's locale
  snprintf(text, sizeof text, "%u.%u GiB", tenths / 10, tenths % 10);
  add("memory", text);
}

// Others may hold secrets, and a trace is made to be sent to strangers.
bool concerns_opencl(std::string_view entry) {
  const std::string_view name(entry.data(), strcspn(entry.data(), "="));
  for (const char* secret : {"KEY", "TOKEN", "SECRET", "PASS"})
    if (name.find(secret) != std::string_view::npos) return false;
  for (const char* prefix : {"OCL_", "OPENCL_", "CL_", "POCL_", "RUSTICL_", "OCLGRIND_",
                             "PYOPENCL_", "OPENCV_OPENCL_", "CUDA_VISIBLE_", "CUDA_CACHE_",
                             "ROCR_VISIBLE_", "GPU_", "AMD_OCL_", "VIV_", "CLWHY_DEVICE"})
    if (name.starts_with(prefix)) return true;
  return false;
}

}  // namespace

void describe_machine(FactSink add) {
  utsname system{};
  uname(&system);
  add("host", system.nodename);
  describe_processor(add);
  char text[2048];
  if (read_front("/etc/os-release", text).empty()) read_front("/usr/lib/os-release", text);
  add("os", value_in(text, "PRETTY_NAME"));
  snprintf(text, sizeof text, "%s %s %s", system.sysname, system.release, system.machine);
  add("kernel", text);
  if (confstr(_CS_GNU_LIBC_VERSION, text, sizeof text)) add("libc", text);
  for (char** entry = environ; entry && *entry; entry++)
    if (concerns_opencl(*entry)) add("environment", *entry);
}

void describe_run(const trace::RecordingSettings& settings, FactSink add) {
  Path text;
  if (getcwd(text, sizeof text)) add("directory", text);
  const time_t now = time(nullptr);
  tm utc{};
  add("started", {text, strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &utc))});
  if (const char* rank = job_rank()) add("rank", rank);
  constexpr const char* timings[] = {"auto", "all", "off"};
  add("timing", timings[static_cast<size_t>(settings.timing)]);
  if (const unsigned long long delay = settings.delay_ns)
    add("delay", {text, static_cast<size_t>(snprintf(text, sizeof text, "%llu", delay))});
  add("capture", settings.capture ? "on" : "off");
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
