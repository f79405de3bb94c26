// One run of a program under the recorder, from its start to a finished trace.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "record/collect/hang_watch.hpp"
#include "record/collect/options.hpp"
#include "record/collect/program.hpp"
#include "record/collect/trace_file.hpp"
#include "record/drain/drain.hpp"

namespace clwhy::collect {

class Recording {
 public:
  // Starts the program. Throws, and leaves no file behind, if it cannot.
  Recording(const RunOptions& options, drain::Compressor* compressor);

  const std::string& trace_path() const { return trace_.path; }

  // Drains until the program ends or --duration is over, and finishes the trace. `on_hang` is
  // called when the trace shows a stuck call; draining waits for it to return.
  void drain_to_end(const std::function<void()>& on_hang);

  // Adds a chunk of stream 0 to the unfinished trace. Any thread may call it.
  void add_notes(std::string_view records);

  // Gives the status to exit with. Until then, signals go to the program.
  int wait_for_exit();

  bool saw_no_call() const { return pool_.header().processes == 0; }
  // What kept the recorder out of the program, as a sentence; empty if nothing is known to.
  std::string obstacle() const;
  int write_error() const { return pool_.header().write_error; }

 private:
  // Removes the file of a pool that never came to be drained.
  struct OwnedPool : drain::Pool {
    ~OwnedPool();
  };

  void start(const RunOptions& options, const std::string& recorder, drain::Compressor* compressor);
  uint64_t sleep_until_wanted(uint32_t seen, uint64_t window_end_ns);
  void finish(Ending ending);

  std::string program_file_;
  OwnedPool pool_;
  drain::Descriptor pool_file_;
  TraceFile trace_;
  HangWatch hang_watch_;
  std::mutex draining_;
  std::unique_ptr<drain::Drain> drain_;  // null once the trace is finished
  std::optional<Program> program_;
  int exit_status_ = 0;
};

}  // namespace clwhy::collect
