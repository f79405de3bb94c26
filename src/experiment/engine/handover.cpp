#include "experiment/engine/handover.hpp"

#include <algorithm>

namespace clwhy::experiment {
namespace {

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
      os::fail("cannot hand a script to its replay");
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

}  // namespace

NamelessFile::NamelessFile() : file_(os::temporary_stream()) {
  if (!file_) os::fail("cannot make a temporary file");
}

Handover::Handover(Script script, PlaySettings settings) {
  std::string journal = journal_path();
  ScriptArchive(script_.stream(), false).pass(script, settings, journal);
  if (fflush(script_.stream()) != 0) os::fail("cannot hand a script to its replay");
}

void Handover::perform(const std::string& path) {
  const os::Stream file = os::open_stream(path);
  if (!file) os::fail(path);
  // Threads that are stuck in the driver use these until the process ends.
  auto& script = *new Script;
  PlaySettings settings;
  std::string journal;
  ScriptArchive(file.get(), true).pass(script, settings, journal);
  (new Journal(script, journal))->perform(settings);
}

}  // namespace clwhy::experiment
