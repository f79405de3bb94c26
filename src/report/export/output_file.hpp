// A file that holds what a trace holds, and so is as private as the trace.
#pragma once

#include <cstdio>
#include <string>
#include <string_view>

namespace clwhy::report {

// Written under a temporary name, so that a failure leaves an earlier file as it was. `-` is
// standard output; pipes and devices are written in place. Throws rather than replace any trace.
class OutputFile {
 public:
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();

  // For a library that opens the file itself. Empty if the output is no regular file.
  const std::string& temporary_path() const { return temporary_; }
  const std::string& path() const { return path_; }

 private:
  [[noreturn]] void fail() const;

  std::string path_, target_, temporary_;
  FILE* stream_ = nullptr;
};

}  // namespace clwhy::report
