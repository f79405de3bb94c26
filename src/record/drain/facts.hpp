// What a trace says about its run and its machine.
#pragma once

#include <optional>
#include <string_view>

#include "trace/pool.hpp"

namespace clwhy::drain {

// Refers to a callable that takes a key and a value, and that outlives it.
class FactSink {
 public:
  template <class Callable>
  FactSink(const Callable& callable)
      : callable_(&callable),
        call_([](const void* it, std::string_view key, std::string_view value) {
          (*static_cast<const Callable*>(it))(key, value);
        }) {}
  void operator()(std::string_view key, std::string_view value) const {
    if (!value.empty() || key == "argument") call_(callable_, key, value);
  }

 private:
  const void* callable_;
  void (*call_)(const void*, std::string_view, std::string_view);
};

// host, cpu, cores, memory, os, kernel, libc, and an `environment` entry for each known variable.
void describe_machine(FactSink add);
// directory, started, rank, timing, capture.
void describe_run(const trace::RecordingSettings& settings, FactSink add);

std::optional<trace::process::Timing> parse_timing(std::string_view typed);

// This process's rank in an MPI or Slurm job of several, or null.
const char* job_rank();

}  // namespace clwhy::drain
