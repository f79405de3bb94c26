#pragma once

#include <clwhy/fwd.hpp>
#include <stdexcept>
#include <string>

namespace clwhy {

/// Every failure. `what()` says what was attempted, the code's name, the broken rule and a remedy.
class Error : public std::runtime_error {
 public:
  Error(cl_int code, const std::string& message) : std::runtime_error(message), code_(code) {}

  /// The driver's error code, or the one that it should have given.
  cl_int code() const noexcept { return code_; }

 private:
  cl_int code_;
};

/// A program did not build. `what()` ends with the log.
class BuildError : public Error {
 public:
  BuildError(cl_int code, const std::string& message, const std::string& log)
      : Error(code, log.empty() ? message : message + "\n" + log),
        log_start_(message.size() + !log.empty()) {}

  std::string log() const { return what() + log_start_; }

 private:
  std::size_t log_start_;
};

}  // namespace clwhy
