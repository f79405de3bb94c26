// The file that a run writes, and the care for the one that it replaces.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "os/paths.hpp"

namespace clwhy::collect {

// A trace that -o sends to a file with something in it starts beside that file, as NAME.new.clwhy.
// It takes the file's place only once the program has shown that it runs, and does not read it.
class TraceFile {
 public:
  // `output` is what -o said, if anything. Throws if the trace cannot be written there.
  TraceFile(const std::string& output, const std::string& program_file,
            const std::vector<std::string>& command);

  const os::File& file() const { return file_; }  // locked, and private to the user
  const std::string& path() const { return path_; }
  // The file that is yet to be replaced, if it is a trace. Any other is spared until the run's end,
  // since it may be input that the program reads late.
  std::string old_trace() const { return old_is_trace_ ? old_path_ : ""; }
  bool is_pending() const { return !old_path_.empty(); }

  // These give a sentence for the user if the old file stays.
  std::string replace_old();
  std::string discard();  // the program never started

  // The draft has taken the trace's name.
  void adopt(os::File draft) { file_ = std::move(draft); }

 private:
  void create_numbered(const std::string& stem, const std::string& problem);

  os::File file_, old_file_;
  std::string path_, old_path_;
  bool is_new_ = true, old_is_trace_ = false;
  std::optional<os::ReadWatch> old_readers_;
};

// Where a shorter trace is written, until it takes the place of this one.
std::string draft_of(const std::string& path, uint32_t run);

// The number that names a trace's pool; nothing if the file is no trace of this version.
std::optional<uint32_t> run_of_trace(const std::string& path);

}  // namespace clwhy::collect
