#include "experiment/engine/trial.hpp"

#include <cstdlib>
#include <system_error>

#include "model/load.hpp"
#include "os/paths.hpp"
#include "os/process.hpp"
#include "record/collect/recording.hpp"
#include "trace/pool.hpp"

namespace clwhy::experiment {
namespace {

constexpr const char* trial_variable = "CLWHY_TRIAL";

// A file without a name, which children reach by a path: nothing is left behind, however we end.
class NamelessFile {
 public:
  NamelessFile() : file_(std::tmpfile(), fclose) {
    if (!file_)
      throw std::system_error(errno, std::generic_category(), "cannot make a temporary file");
    path_ = os::path_of_stream(stream());
  }
  FILE* stream() const { return file_.get(); }
  const std::string& path() const { return path_; }

 private:
  std::unique_ptr<FILE, int (*)(FILE*)> file_;
  std::string path_;
};

// Writes or reads, by the same code. Both ends are one executable, so the layout needs no version.
class ScriptArchive {
 public:
  ScriptArchive(FILE* file, bool reading) : file_(file), reading_(reading) {}

  void pass(Script& script, PlaySettings& settings, std::string& journal) {
    std::string workspace = reading_ ? "" : *settings.target.workspace;
    each(workspace);
    if (reading_) settings.target.workspace = std::make_shared<std::string>(workspace);
    each(journal, settings.target.device, settings.target.recorded_device, settings.step_limit,
         settings.hang_limit, script.ending, script.variables, script.steps);
    std::vector<bool> used(script.data.size());
    const auto mark = [&](const Value& value) {
      if (value.form != Value::Form::data) return;
      if (value.index >= used.size()) used.resize(value.index + 1);
      used[value.index] = true;
    };
    for (const Step& step : script.steps)
      for (const Value& value : step.arguments)
        mark(value), std::for_each(value.items.begin(), value.items.end(), mark);
    script.data.resize(used.size());
    for (size_t i = 0; i < used.size(); i++) {
      if (!used[i]) continue;
      std::string bytes(script.data[i].bytes);
      each(bytes);
      if (reading_) script.data[i].bytes = script.owned->emplace_back(std::move(bytes));
    }
  }

 private:
  template <class... T>
  void each(T&... values) {
    (one(values), ...);
  }
  void raw(void* data, size_t size) {
    if ((reading_ ? fread(data, 1, size, file_) : fwrite(data, 1, size, file_)) != size)
      throw std::system_error(errno, std::generic_category(), "cannot hand a script to its replay");
  }
  template <class T>
  void resize(T& items) {
    size_t size = items.size();
    one(size);
    items.resize(size);
  }
  template <class T>
  void one(T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    raw(&value, sizeof value);
  }
  template <class T>
  void one(std::vector<T>& items) {
    resize(items);
    for (T& item : items) one(item);
  }
  void one(std::string& text) {
    resize(text);
    raw(text.data(), text.size());
  }
  void one(Value& value) { each(value.form, value.index, value.number, value.items); }
  void one(Step& step) {
    each(step.op, step.api, step.overlaps, step.lane, step.status, step.result, step.arguments);
  }

  FILE* file_;
  bool reading_;
};

// Replies with the exit status.
void record_trial(const NamelessFile& script, const NamelessFile& trace, bool cold_caches) {
  os::set_variable(trial_variable, script.path().c_str());
  if (cold_caches)
    for (const auto& [name, value] : cold_cache_settings) os::set_variable(name, value);
  collect::RunOptions options{{os::real_path(os::own_executable()), "replay", "trial"},
                              trace.path()};
  options.settings.hash_transfers = true;
  options.settings.hang_after_ns = 500'000'000;
  collect::Recording recording(options, nullptr);
  recording.drain_to_end([] {});
  os::reply(std::to_string(recording.wait_for_exit()));
}

}  // namespace

Trial run_trial(const Script& script, const PlaySettings& settings, bool cold_caches) {
  const NamelessFile script_file, journal_file, trace_file;
  std::string journal_path = journal_file.path();
  const Journal journal(script, journal_path);
  Script written = script;
  PlaySettings passed = settings;
  ScriptArchive(script_file.stream(), false).pass(written, passed, journal_path);
  if (fflush(script_file.stream()) != 0) os::fail("cannot hand a script to its replay");
  // The replay watches over itself: see Journal::perform().
  const os::ChildResult child =
      run_quietly([&] { record_trial(script_file, trace_file, cold_caches); }, {});
  const int status = child.reply.empty() ? 0 : std::stoi(child.reply);
  return {journal.outcome(status > 128 ? status - 128 : 0), model::load(trace_file.path())};
}

// Calls of one kind come in the same order in both.
std::vector<model::CallId> replayed_calls(const Script& script, const Trial& trial) {
  std::map<Api, std::deque<model::CallId>> unclaimed;
  for (const model::CallId call : trial.recording.calls.ids())
    unclaimed[trial.recording.calls[call].api].push_back(call);
  std::vector<model::CallId> calls(script.steps.size());
  for (size_t i = 0; i < calls.size(); i++) {
    std::deque<model::CallId>& same = unclaimed[script.steps[i].api];
    if (script.steps[i].op != Step::Op::call || !trial.outcome.results[i].made || same.empty())
      continue;
    calls[i] = same.front();
    same.pop_front();
  }
  return calls;
}

bool perform_trial_if_asked() {
  const char* path = getenv(trial_variable);
  if (!path) return false;
  const std::unique_ptr<FILE, int (*)(FILE*)> file(fopen(path, "rb"), fclose);
  if (!file) throw std::system_error(errno, std::generic_category(), path);
  // Threads that are stuck in the driver use these until the process ends.
  auto& script = *new Script;
  PlaySettings settings;
  std::string journal;
  ScriptArchive(file.get(), true).pass(script, settings, journal);
  (new Journal(script, journal))->perform(settings);
  return true;
}

}  // namespace clwhy::experiment
