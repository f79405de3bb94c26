// The user's source tree, as it is where the report is made.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace clwhy::report {

class Checkout {
 public:
  // `run_folder` is where the program ran, perhaps on another machine.
  Checkout(std::string root, std::string run_folder);

  // A recorded file's path from the root, if the checkout has it.
  std::optional<std::string> find(const std::string& recorded) const;
  std::string whole_path(const std::string& recorded) const;

  // These take what find() gave. Lines count from 1.
  std::string line_text(const std::string& file, size_t line);
  // For a kernel that is a string in a host file: the line of the file that holds one of its lines,
  // or 0 unless that is certain.
  size_t find_kernel_line(const std::string& file, const std::string& kernel,
                          const std::string& text);
  // What GitHub computes to follow a line through edits. Empty if there is no such line.
  std::string line_hash(const std::string& file, size_t line);

 private:
  const std::vector<std::string>& lines_of(const std::string& file);

  std::string root_, run_folder_;
  std::map<std::string, std::vector<std::string>> files_;
};

}  // namespace clwhy::report
