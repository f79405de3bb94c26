#pragma once

#include <cstdio>
#include <string>

#include "os/terminal.hpp"
#include "text/words.hpp"

namespace clwhy::cli {

// One line on a terminal, which is rewritten and at last wiped.
class StatusLine {
 public:
  StatusLine() = default;
  StatusLine(const StatusLine&) = delete;
  StatusLine& operator=(const StatusLine&) = delete;
  ~StatusLine() { show(""); }

  void show(const std::string& status) {
    if (status == shown_ || !os::is_terminal(stderr)) return;
    fprintf(stderr, "\r%*s\r%s", static_cast<int>(shown_.size()), "",
            text::capitalized(text::printable(status)).c_str());
    shown_ = status;
  }

 private:
  std::string shown_;
};

}  // namespace clwhy::cli
