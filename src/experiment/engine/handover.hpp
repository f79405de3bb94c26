// Hands a script to a new process of this executable, through temporary files.
#pragma once

#include "experiment/engine/playback.hpp"
#include "os/paths.hpp"

namespace clwhy::experiment {

// A file that children reach by a path, and of which nothing is left behind, however we end.
class NamelessFile {
 public:
  NamelessFile();
  FILE* stream() const { return file_.get(); }
  std::string path() const { return os::path_of_stream(stream()); }

 private:
  os::Stream file_;
};

class Handover {
 public:
  Handover(Script script, PlaySettings settings);
  std::string path() const { return script_.path(); }
  std::string journal_path() const { return journal_.path(); }

  static void perform(const std::string& path);  // in the new process

 private:
  NamelessFile script_, journal_;
};

}  // namespace clwhy::experiment
