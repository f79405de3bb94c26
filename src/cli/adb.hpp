// A phone, reached through the user's `adb`.
#pragma once

#include <functional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "os/child.hpp"

namespace clwhy::cli {

// The phone did not do what it was asked, or is no longer there.
class PhoneError : public std::runtime_error {
  using std::runtime_error::runtime_error;
};

// A word that the phone's shell reads back as exactly this text.
std::string remote_word(std::string_view text);

class Phone {
 public:
  // Without a serial: the device that ANDROID_SERIAL names, or else the only one. Throws
  // text::BadInput if there is no adb, or no such device that is ready.
  explicit Phone(std::string serial);

  const std::string& serial() const { return serial_; }

  // These throw PhoneError. `doing` is for its message: "copy the trace from".
  std::vector<std::string> lines_of(const std::string& script, std::string_view doing) const;
  void push(const std::string& local, const std::string& remote) const;
  void pull(const std::string& remote, const std::string& local, std::string_view doing) const;

  bool try_script(const std::string& script) const;
  // The script has our stdin, stdout and stderr, and Ctrl-C does not reach it. If the connection is
  // lost or `keep_waiting` says no, it gets SIGHUP, and the ending is adb's own.
  os::Ending run_attached(const std::string& script, std::function<bool()> keep_waiting) const;

 private:
  struct Listed {
    std::string serial, state;
  };
  std::vector<Listed> list_devices() const;
  Listed choose_device() const;
  os::ChildResult ask(std::vector<std::string> words) const;
  std::string demand(std::vector<std::string> words, std::string_view doing) const;

  std::string adb_, serial_;
};

}  // namespace clwhy::cli
