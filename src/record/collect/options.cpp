#include "record/collect/options.hpp"

#include <strings.h>

#include <stdexcept>

#include "record/drain/pool.hpp"
#include "record/drain/settings.hpp"

namespace clwhy::collect {
namespace {

template <class Value>
bool take_parsed(Value& into, std::optional<Value> parsed) {
  if (parsed) into = *parsed;
  return parsed.has_value();
}

constexpr RunOption run_option_table[] = {
    {"-o,--output", "TRACE",
     "Write the trace here, replacing that file. Without it, or given a folder, a new file is "
     "named after the program. In an MPI or Slurm job, the rank replaces %r or is added",
     "a file name",
     [](RunOptions& options, const char* text) { return !(options.output = text).empty(); }},
    {"--timing", "auto|all|off",
     "Which commands get device times: all but floods of tiny ones, which are sampled (auto, the "
     "default), every one, or none",
     "auto, all or off",
     [](RunOptions& options, const char* text) {
       return take_parsed(options.settings.timing, drain::parse_timing(text));
     }},
    {"--capture", "", "Store the contents of buffers too, for replay, repro and tune", "",
     [](RunOptions& options, const char*) { return options.settings.capture = true; }},
    {"--capture-limit", "SIZE", "Store no more contents than this (default 1GiB)",
     "a size like 256MiB",
     [](RunOptions& options, const char* text) {
       return take_parsed(options.settings.capture_limit, drain::parse_bytes(text));
     }},
    {"--hash-transfers", "", "Hash what is transferred, to find data that is sent twice", "",
     [](RunOptions& options, const char*) { return options.settings.hash_transfers = true; }},
    {"--hang-after", "TIME",
     "Report a call that has been blocked for this long, and let the program run on (default 10s; "
     "`off` never does)",
     "a time like 10s or 500ms, or off",
     [](RunOptions& options, const char* text) {
       return take_parsed(options.settings.hang_after_ns,
                          drain::parse_duration_ns(strcasecmp(text, "off") == 0 ? "0" : text));
     }},
    {"--delay", "TIME", "Start recording this long after the program starts",
     "a time like 30s or 5min",
     [](RunOptions& options, const char* text) {
       return take_parsed(options.settings.delay_ns, drain::parse_duration_ns(text));
     }},
    {"--duration", "TIME", "Finish the trace after recording for this long; the program runs on",
     "a time above zero, like 30s or 5min",
     [](RunOptions& options, const char* text) {
       return take_parsed(options.settings.duration_ns, drain::parse_duration_ns(text)) &&
              options.settings.duration_ns > 0;
     }},
    {"--buffer", "SIZE",
     "Shared memory for records on their way to the trace (default 8MiB; on a board 2MiB)",
     "a size from 16KiB to 1GiB",
     [](RunOptions& options, const char* text) {
       return take_parsed(options.buffer_size, drain::parse_bytes(text)) &&
              options.buffer_size >= drain::min_pool_size &&
              options.buffer_size <= drain::max_pool_size;
     }},
};

}  // namespace

void RunOption::apply(RunOptions& options, const std::string& text) const {
  if (!take(options, text.c_str()))
    throw std::runtime_error(std::string(long_name()) + " takes " + std::string(expected) +
                             ", not `" + text + "`");
}

std::span<const RunOption> run_options() { return run_option_table; }

}  // namespace clwhy::collect
