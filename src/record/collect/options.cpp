#include "record/collect/options.hpp"

#include "record/drain/facts.hpp"
#include "record/drain/pool.hpp"
#include "text/quantity.hpp"
#include "text/units.hpp"

namespace clwhy::collect {
namespace {

bool take_time(uint64_t& into, const char* typed) {
  into = text::parse_duration(typed, "s").count();
  return true;
}

bool take_size(uint64_t& into, const char* typed) {
  into = text::parse_bytes(typed);
  return true;
}

constexpr RunOption run_option_table[] = {
    {"-o,--output", "TRACE",
     "Write the trace here, replacing that file. Without it, or given a folder, a new file is "
     "named after the program. In an MPI or Slurm job, the rank replaces %r or is added",
     "a file name",
     [](RunOptions& options, const char* typed) { return !(options.output = typed).empty(); }},
    {"--timing", "auto|all|off",
     "Which commands get device times: all but floods of tiny ones, which are sampled (auto, the "
     "default), every one, or none",
     "auto, all or off",
     [](RunOptions& options, const char* typed) {
       const auto timing = drain::parse_timing(typed);
       if (timing) options.settings.timing = *timing;
       return timing.has_value();
     }},
    {"--capture", "", "Store the contents of buffers too, for replay, repro and tune", "",
     [](RunOptions& options, const char*) { return options.settings.capture = true; }},
    {"--capture-limit", "SIZE", "Store no more contents than this (default 1GiB)",
     "a size like 256MiB",
     [](RunOptions& options, const char* typed) {
       return take_size(options.settings.capture_limit, typed);
     }},
    {"--hash-transfers", "", "Hash what is transferred, to find data that is sent twice", "",
     [](RunOptions& options, const char*) { return options.settings.hash_transfers = true; }},
    {"--hang-after", "TIME",
     "Report a call that has been blocked for this long, and let the program run on (default 10s; "
     "`off` never does)",
     "a time like 10s or 500ms, or off",
     [](RunOptions& options, const char* typed) {
       return take_time(options.settings.hang_after_ns,
                        text::is_one_of(typed, "off ") ? "0" : typed);
     }},
    {"--delay", "TIME", "Start recording this long after the program starts",
     "a time like 30s or 5min",
     [](RunOptions& options, const char* typed) {
       return take_time(options.settings.delay_ns, typed);
     }},
    {"--duration", "TIME", "Finish the trace after recording for this long; the program runs on",
     "a time above zero, like 30s or 5min",
     [](RunOptions& options, const char* typed) {
       return take_time(options.settings.duration_ns, typed) && options.settings.duration_ns > 0;
     }},
    {"--buffer", "SIZE",
     "Shared memory for records on their way to the trace (default 8MiB; on a board 2MiB)",
     "a size from 16KiB to 1GiB",
     [](RunOptions& options, const char* typed) {
       return take_size(options.buffer_size, typed) &&
              options.buffer_size >= drain::min_pool_size &&
              options.buffer_size <= drain::max_pool_size;
     }},
};

}  // namespace

void RunOption::apply(RunOptions& options, const std::string& typed) const {
  std::string problem = ", not `" + typed + "`";
  try {
    if (take(options, typed.c_str())) return;
  } catch (const text::BadInput& error) {
    problem = std::string(": ") + error.what();
  }
  throw text::BadInput(std::string(long_name()) + " takes " + std::string(expected) + problem);
}

std::span<const RunOption> run_options() { return run_option_table; }

}  // namespace clwhy::collect
