// A file that holds what a trace holds, and so is as private as the trace.
#pragma once

#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include "os/paths.hpp"

namespace clwhy::report {

// Written under a temporary name, so that a failure leaves an earlier file as it was. `-` is
// standard output; pipes and devices are written in place. Throws rather than replace any trace.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;

  void write(std::string_view bytes);
  void finish();  // all that can fail for lack of room
  void commit();

  // For a library that opens the file itself. Empty if the output is no regular file.
  std::string temporary_path() const { return draft_ ? draft_->path() : ""; }
  const std::string& path() const { return path_; }
  bool is_terminal() const;

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  std::optional<os::Draft> draft_;
  std::unique_ptr<FILE, int (*)(FILE*)> stream_{nullptr, fclose};
};

}  // namespace clwhy::report
