// One run of a program under the recorder, from its start to a finished trace.
#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "os/foreground.hpp"
#include "record/collect/hang_watch.hpp"
#include "record/collect/options.hpp"
#include "record/collect/program.hpp"
#include "record/collect/trace_file.hpp"
#include "record/drain/drain.hpp"

namespace clwhy::collect {

// On stderr, after our name, with control characters made harmless.
void print_message(std::string_view message);

class Recording {
 public:
  // Starts the program. Throws, and leaves all files as they were, if it cannot.
  Recording(const RunOptions& options, drain::Compressor* compressor);

  // It may change until the first call, or the end. Empty if there turns out to be no trace.
  std::string trace_path() const;

  // Drains until the program ends or --duration is over, and finishes the trace. `on_hang` is
  // called when the trace shows a stuck call; draining waits for it to return.
  void drain_to_end(const std::function<void()>& on_hang);

  // Called between passes, on the thread that drains. No records move until it returns.
  std::function<void()> after_pass;
  std::string absolute_trace_path() const;
  // Replaces the trace with one that has the `beginning` frame, and then its own frames from
  // `place` on. At every moment the path names a whole trace. Any one thread may call it. Gives
  // false if the trace has ended or moved since it had that path; throws if the disk refuses.
  bool drop_front(const std::string& path, uint64_t place, std::string_view beginning);

  bool is_program_running() const { return program_.has_value(); }
  // Gives the status to exit with. Until then, signals go to the program.
  int wait_for_exit();
  // The same, as a launcher's last step. If the program died of Ctrl-C, so does this process. If it
  // left processes running, a process in the background goes on recording them, and calls
  // `on_finished` with the trace's path whenever it has finished the trace anew.
  int leave(const std::function<void(const std::string&)>& on_finished = {});

  int ending_signal() const { return end_.how == trace::run_end::How::signalled ? end_.code : 0; }
  bool saw_no_call() const { return pool_.header().processes == 0; }
  // What kept the recorder out of the program, as a sentence; empty if nothing is known to.
  std::string obstacle() const;

 private:
  // Removes the file of a pool that nobody will drain.
  struct OwnedPool : drain::Pool {
    ~OwnedPool();
  };

  void start(const RunOptions& options, const std::string& recorder, drain::Compressor* compressor);
  void note_trace_path();
  void replace_old_file();
  void drain_once();
  bool check_program();
  bool waits_for_descendants();
  bool window_is_over() const { return os::monotonic_ns() >= pool_.window_end_ns(); }
  bool has_writer() const;
  void end_trace(bool has_descendants);
  void record_descendants(const std::function<void(const std::string&)>& on_finished);

  std::string program_file_;
  OwnedPool pool_;
  os::File pool_file_;
  std::optional<TraceFile> trace_;
  HangWatch hang_watch_;
  mutable std::mutex draining_;
  std::unique_ptr<drain::Drain> drain_;
  std::optional<os::Foreground> program_;  // until its end has been collected
  drain::RunEnd end_{trace::run_end::How::still_running};
  uint64_t patient_until_ns_ = 0;
  bool was_interrupted_ = false, has_ended_ = false, has_announced_wait_ = false;
  std::string old_file_notice_;
};

}  // namespace clwhy::collect
