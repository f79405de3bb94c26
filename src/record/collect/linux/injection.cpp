#include "record/collect/injection.hpp"

#include <algorithm>
#include <stdexcept>

#include "os/paths.hpp"
#include "text/words.hpp"

namespace clwhy::collect {
namespace {

constexpr char recorder_name[] = "libclwhy-recorder.so";

// Leaves out the recorder of an enclosing `clwhy run`, which would count every call again.
std::string users_libraries(std::string list, char other_separator = ':') {
  std::replace(list.begin(), list.end(), other_separator, ':');
  std::vector<std::string> kept = text::split(list, ':');
  std::erase_if(kept, [](const auto& it) { return it.empty() || it.ends_with(recorder_name); });
  return text::join(kept, ":");
}

std::string colon_joined(const std::string& first, const std::string& second) {
  return first.empty() || second.empty() ? first + second : first + ":" + second;
}

}  // namespace

std::string find_recorder() {
  std::string recorder = locate_recorder(recorder_name);
  if (recorder.find_first_of(" :$") == std::string::npos) return recorder;
  // The link stays, since children may be started after we are gone.
  const std::string folder = os::private_runtime_folder();
  std::string link = folder + "/" +
                     std::to_string(trace::crc32_of(recorder.data(), recorder.size())) + "-" +
                     recorder_name;
  if (!folder.empty() && (os::make_link(recorder, link) || os::real_path(link) == recorder))
    return link;
  throw std::runtime_error("LD_PRELOAD cannot hold the path " + recorder +
                           ", and no link to it could be made in /tmp; move clwhy to a path "
                           "without spaces or colons");
}

os::EnvironmentChanges recording_environment(const std::string& recorder, const drain::Pool& pool) {
  using os::environment_value;
  // The first preload and the last layer are nearest to the program.
  return {
      {"LD_PRELOAD", colon_joined(recorder, users_libraries(environment_value("LD_PRELOAD"), ' '))},
      {"OPENCL_LAYERS",
       colon_joined(users_libraries(environment_value("OPENCL_LAYERS")), recorder)},
      // AddressSanitizer would refuse to start behind any preload.
      {"ASAN_OPTIONS", colon_joined("verify_asan_link_order=0", environment_value("ASAN_OPTIONS"))},
      {trace::pool_variable, pool.path()},
      {drain::key_variable, *pool.key() ? std::optional<std::string>(pool.key()) : std::nullopt}};
}

}  // namespace clwhy::collect
