#include "cli/adb_install.hpp"

#include <fmt/core.h>

#include <cstdlib>

#include "os/paths.hpp"
#include "text/units.hpp"
#include "trace/file.hpp"

namespace clwhy::cli {
namespace {

constexpr int oldest_android_api = 28;  // Android 9

std::vector<std::string> find_android_build(const std::string& abi) {
  const std::string chosen = os::environment_value("CLWHY_ANDROID");
  const std::string folder =
      (chosen.empty() ? os::cache_folder() + "/android-" CLWHY_VERSION : chosen) + "/" + abi;
  std::vector<std::string> files = {folder + "/bin/clwhy",
                                    folder + "/lib/clwhy/libclwhy-recorder.so"};
  for (const std::string& file : files)
    if (!os::is_regular_file(file))
      throw text::BadInput(fmt::format(
          "there is no Android build for {0}: {1} is missing. With the NDK installed, run "
          "`scripts/build-android {0}` in clwhy's source folder",
          abi, file));
  return files;
}

std::string checksums_of(const std::vector<std::string>& files) {
  std::string sums;
  for (const std::string& file : files) {
    const std::optional<std::string> bytes = os::read_file(file);
    if (!bytes) os::fail("cannot read " + file);
    sums += fmt::format("{:08x}", trace::crc32_of(bytes->data(), bytes->size()));
  }
  return sums;
}

}  // namespace

void install_on_phone(const Phone& phone) {
  std::vector<std::string> answers = phone.lines_of(
      fmt::format("getprop ro.product.cpu.abi && getprop ro.build.version.sdk && mkdir -p {0} && "
                  "cd {0} && if [ -x clwhy -a -f libclwhy-recorder.so -a -f build ]; then "
                  "cat build; fi",
                  phone_tools),
      "prepare");
  answers.resize(3);
  const std::string &abi = answers[0], &api = answers[1], &installed = answers[2];
  if (std::atoi(api.c_str()) < oldest_android_api)
    throw text::BadInput(fmt::format("clwhy needs Android 9 (API {}) or later, and {} has API {}",
                                     oldest_android_api, phone.serial(), api));
  if (abi != "arm64-v8a" && abi != "x86_64")
    throw text::BadInput(
        fmt::format("clwhy records on arm64-v8a and x86_64, and {} is {}", phone.serial(), abi));
  const std::vector<std::string> files = find_android_build(abi);
  const std::string build = checksums_of(files);
  if (installed == build) return;
  // The note is there only while both files are whole. From Windows, files come without modes.
  phone.lines_of(fmt::format("rm -f {}/build", phone_tools), "prepare");
  for (const std::string& file : files)
    phone.push(file, fmt::format("{}/{}", phone_tools, os::name_of(file)));
  phone.lines_of(fmt::format("cd {} && chmod 755 clwhy && ./clwhy --version && echo {} >build",
                             phone_tools, build),
                 "run the Android build on");
}

}  // namespace clwhy::cli
