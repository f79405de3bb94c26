#include "cli/adb.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "os/clock.hpp"
#include "os/paths.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::cli {
namespace {

constexpr std::chrono::seconds longest_adb_answer{60};  // but for copying, which has no limit
// A server that has just started takes a moment to greet each device.
constexpr int greeting_attempts = 10;
constexpr uint64_t greeting_pause_ns = 200'000'000;

std::string find_adb() {
  if (std::string path = os::find_on_path("adb"); !path.empty()) return path;
  for (const char* variable : {"ANDROID_HOME", "ANDROID_SDK_ROOT"})
    for (const char* name : {"/platform-tools/adb", "/platform-tools/adb.exe"})
      if (const std::string sdk = os::environment_value(variable);
          !sdk.empty() && os::is_regular_file(sdk + name))
        return sdk + name;
  throw text::BadInput(
      "--adb needs `adb`, which is not on the PATH or in ANDROID_HOME. It comes with Android's "
      "platform tools, and with the package `adb` on Debian and Ubuntu");
}

std::vector<std::string> adb_lines(std::string_view output) {
  std::vector<std::string> lines;
  for (const std::string& line : text::split(output, '\n')) lines.emplace_back(text::trim(line));
  return lines;
}

// Copying reports its errors on stdout, after its progress.
std::string adb_complaint(const os::ChildResult& result) {
  const std::string_view said =
      text::trim(text::trim(result.errors).empty() ? result.output : result.errors);
  if (said.empty() || result.how == os::Ending::How::stopped) return "adb " + result.describe();
  return adb_lines(said).back();
}

std::string advice_for_state(const std::string& state) {
  if (state == "unauthorized")
    return "has not authorized this computer. Unlock it, and accept \"Allow USB debugging\"";
  if (state == "offline") return "is offline. Plug it in again, or try `adb reconnect offline`";
  if (state.starts_with("no permissions"))
    return "may not be opened by you. That takes a udev rule, and often the group `plugdev`";
  return fmt::format("is not ready: adb gives its state as `{}`", state);
}

}  // namespace

std::string remote_word(std::string_view text) {
  std::string word = "'";
  for (const char c : text) word += c == '\'' ? "'\\''" : std::string(1, c);
  return word + "'";
}

Phone::Phone(std::string serial) : adb_(find_adb()), serial_(std::move(serial)) {
  if (serial_.empty()) serial_ = os::environment_value("ANDROID_SERIAL");
  Listed device = choose_device();
  for (int left = greeting_attempts;
       left && (device.state == "authorizing" || device.state == "connecting"); left--) {
    os::sleep_ns(greeting_pause_ns);
    device = choose_device();
  }
  if (device.state != "device")
    throw text::BadInput(
        fmt::format("the device {} {}", device.serial, advice_for_state(device.state)));
  serial_ = device.serial;
}

std::vector<Phone::Listed> Phone::list_devices() const {
  const os::ChildResult listed = ask({"devices"});
  if (!listed.succeeded()) throw PhoneError("`adb devices` failed: " + adb_complaint(listed));
  std::vector<Listed> devices;
  for (const std::string& line : adb_lines(listed.output))
    if (const size_t tab = line.find('\t'); tab != std::string::npos)
      devices.push_back({line.substr(0, tab), line.substr(tab + 1)});
  return devices;
}

Phone::Listed Phone::choose_device() const {
  const std::vector<Listed> devices = list_devices();
  if (devices.empty())
    throw text::BadInput(
        "adb sees no device. Connect a phone with USB debugging switched on, until `adb devices` "
        "lists it");
  std::vector<std::string> names;
  for (const Listed& device : devices) {
    if (device.serial == serial_ || (serial_.empty() && devices.size() == 1)) return device;
    names.push_back(device.serial + (device.state == "device" ? "" : " (" + device.state + ")"));
  }
  if (serial_.empty())
    throw text::BadInput(
        fmt::format("adb sees several devices: {}. Choose one with --adb=SERIAL or ANDROID_SERIAL",
                    text::join_and(names)));
  // adb also takes an address without its port, and names such as model:Pixel_8.
  if (const os::ChildResult named = ask({"-s", serial_, "get-serialno"}); named.succeeded())
    for (const Listed& device : devices)
      if (device.serial == text::trim(named.output)) return device;
  throw text::BadInput(
      fmt::format("adb sees no device `{}`, only {}", serial_, text::join_and(names)));
}

os::ChildResult Phone::ask(std::vector<std::string> words) const {
  const bool copies = words.size() > 2 && (words[2] == "push" || words[2] == "pull");
  words.insert(words.begin(), adb_);
  return os::run_program(words,
                         {.output = os::Output::capture,
                          .errors = os::Output::capture,
                          .time_limit = copies ? std::chrono::seconds() : longest_adb_answer});
}

std::string Phone::demand(std::vector<std::string> words, std::string_view doing) const {
  words.insert(words.begin(), {"-s", serial_});
  os::ChildResult result = ask(std::move(words));
  if (result.succeeded()) return std::move(result.output);
  if (std::ranges::none_of(list_devices(), [&](const Listed& device) {
        return device.serial == serial_ && device.state == "device";
      }))
    throw PhoneError(fmt::format("the connection to {} was lost", serial_));
  throw PhoneError(fmt::format("cannot {} {}: {}", doing, serial_, adb_complaint(result)));
}

std::vector<std::string> Phone::lines_of(const std::string& script, std::string_view doing) const {
  return adb_lines(demand({"shell", "-T", script}, doing));
}

void Phone::push(const std::string& local, const std::string& remote) const {
  demand({"push", os::real_path(local), remote}, "copy the recorder to");  // a link would stay one
}

void Phone::pull(const std::string& remote, const std::string& local,
                 std::string_view doing) const {
  demand({"pull", remote, local}, doing);
}

bool Phone::try_script(const std::string& script) const {
  return ask({"-s", serial_, "shell", "-T", script}).succeeded();
}

os::Ending Phone::run_attached(const std::string& script,
                               std::function<bool()> keep_waiting) const {
  return os::run_program({adb_, "-s", serial_, "shell", "-T", script},
                         {.keep_waiting = std::move(keep_waiting), .is_attached = true});
}

}  // namespace clwhy::cli
