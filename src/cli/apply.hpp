// clwhy run --apply
#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

namespace clwhy::cli {

// While it exists, the programs that this process records run the tuned kernels.
class AppliedTunings {
 public:
  explicit AppliedTunings(const std::vector<std::string>& paths);  // throws text::BadInput

  // On stderr: how many launches ran each tuned kernel, and why the others did not.
  void print_summary(const std::string& trace_path) const;

 private:
  std::vector<std::string> kernels_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_;
};

}  // namespace clwhy::cli
