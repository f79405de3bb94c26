// Takes records as they come, and keeps track of processes, threads and their open calls.
#pragma once

#include <map>
#include <memory>
#include <unordered_map>

#include "model/build/checks.hpp"
#include "model/build/interpreter.hpp"
#include "model/build/sites.hpp"
#include "model/load.hpp"
#include "model/parts/origins.hpp"

namespace clwhy::model::build {

class Builder final : public trace::Sink {
 public:
  // Fills in `origins`, if there are any.
  Builder(Model& model, const LoadOptions& options, Origins* origins = nullptr);

  // Comes first. `placed` is told the number of each call's entry.
  using Placed = std::function<void(uint64_t record, CallId)>;
  void restore(const trace::Checkpoint& checkpoint, const Placed& placed = {});
  void on_record(const trace::Record& record) override;
  void on_gap(uint32_t stream) override;
  // Where the run is cut, its open calls are no hang, and it lacks no end.
  void finish(const trace::ReadResult& read);

  bool has_started() const { return started_; }
  Unfinished unfinished() const;

 private:
  struct EarlierCall {
    std::array<uint64_t, trace::max_words> words;
    std::string payload;
  };
  struct ProcessState {
    ProcessId id;
    Sites sites;
    Interpreter interpreter;
    CheckRecords checks;
    // Settings from before a --delay window, by kernel and index, that nothing has used yet.
    std::map<ObjectId, std::map<uint64_t, EarlierCall>> earlier_arguments;
  };
  struct ThreadState {
    ThreadId id;
    ProcessState* process = nullptr;
    std::vector<OpenCall> calls;  // the first `depth` are open; the rest keep their buffers
    size_t depth = 0;
    CallId latest;                          // the call that last returned
    std::vector<size_t> callbacks, ranges;  // the open ones' rows
    std::vector<size_t> before_build;       // in Origins::records, those that its next call needs
    struct {
      CallId call, latest;  // `latest` as it was then
      uint64_t system_status;
    } abandoned{};
  };

  Time time_of(const trace::Record& record);
  ProcessState& process_of(uint32_t number, Time time);
  ThreadState& thread_of(const trace::Record& record, Time time);

  void on_run_record(const trace::Record& record, Time time);
  void on_thread_record(ThreadState& thread, const trace::Record& record, Time time);
  // These three are in origins.cpp. The first is asked before the record is taken in.
  Origin origin_of(ThreadState& thread, const trace::Record& record);
  void note_origins_of_call(ThreadState& thread, const OpenCall& call);
  void restore_record(const trace::Record& record, trace::Remark remark);
  void enter(ThreadState& thread, const trace::Record& record, Time time);
  void leave(ThreadState& thread, const trace::Record& record, Time time);
  void abandon(ThreadState& thread, Time time, uint64_t system_status);
  void skip_delay(const std::string& nanoseconds);
  void add_earlier_call(ThreadState& thread, const trace::Record& record, Time time);
  void apply_earlier_arguments(ThreadState& thread, const trace::Record& entry, Time time);
  void repeat(ThreadState& thread, const EarlierCall& call, Time time);
  void keep_detail(const OpenCall& call, const trace::Record* result, const ProcessState& process);
  void describe_process(ProcessState& process, const trace::Record& record);
  void begin_callback(ThreadState& thread, const trace::Record& record, Time time);
  void close_thread(ThreadState& thread, Time time);
  void drop_open_calls(ThreadState& thread, std::optional<Time> end);
  void distrust_handles();

  Model& model_;
  size_t call_details_;
  Origins* origins_;
  uint64_t records_seen_before_ = UINT64_MAX;
  Catalog catalog_;
  Queues queues_;
  CheckRecords replay_checks_;  // see check_notes.hpp
  std::map<uint32_t, std::unique_ptr<ProcessState>> processes_;
  std::unordered_map<uint32_t, ThreadState> threads_;
  std::pair<uint32_t, ThreadState*> latest_thread_;
  std::map<std::pair<SiteId, int>, unsigned> details_kept_;  // by site and status
  uint32_t threads_with_calls_ = 0;
  Time latest_entry_;
  bool started_ = false, ended_ = false, lost_records_ = false;
};

}  // namespace clwhy::model::build
