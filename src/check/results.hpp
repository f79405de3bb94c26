// Results come back behind the program's commands, and are written to the trace once they are in.
// Nothing here waits for a command that the program has not waited for.
#pragma once

#include <array>

#include "check/buffers.hpp"
#include "check/twins.hpp"

namespace clwhy::check {

struct Launched {
  std::shared_ptr<BuiltTwin> twin;
  std::array<uint64_t, 3> offset{}, global{1, 1, 1};
  std::map<uint32_t, uint64_t> sizes;        // by argument, from 1
  std::map<uint64_t, uint64_t> allocations;  // sizes by address
  bool is_on_cpu = false;
  kernel::Report report{};

  Owned<cl_mem> report_buffer;
  std::shared_ptr<Workspace> workspace;
  std::vector<std::pair<std::shared_ptr<Storage>, uint64_t>> shadow_versions;
};

struct Download {
  Buffer buffer;
  Storage::Writer writer;
  Ranges known;                // as written
  std::vector<uint64_t> rows;  // where each starts in the storage
  uint64_t row_bytes = 0;
  std::vector<uint8_t> marks;  // from the first row on; empty if no kernel has used the buffer
};

struct Pending {
  uint64_t serial = 0;
  std::shared_ptr<Queue> queue;
  Owned<cl_event> command, arrival;  // the latter of the results
  std::shared_ptr<Launched> launch;
  std::shared_ptr<Download> download;
};

// Puts on record what is checked of the command that this thread is enqueuing. Returns its serial.
uint64_t begin_checked_command(const std::vector<std::string>& gaps, bool runs_unchanged = false);
void await_result(Pending pending);
// `after_wait`: the program has just waited, so results whose commands are over may be waited for.
void collect_results(bool after_wait);

// faults.cpp. Each writes `fault` records, and returns what turned out not to be checked.
std::vector<std::string> write_faults(uint64_t serial, const Launched& launch);
std::vector<std::string> write_faults(uint64_t serial, const Download& download);

}  // namespace clwhy::check
