// Stands between the library and the real driver: counts calls, and can pose as a small board.
#pragma once

#include <gtest/gtest.h>

#include <atomic>
#include <clwhy/launch.hpp>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#ifdef _WIN32
int setenv(const char* name, const char* value, int replace);
int unsetenv(const char* name);
#endif

namespace clwhy::test {

struct SeenLaunch {
  std::size_t offset;
  std::size_t global;
  std::size_t local;  ///< 0 for a null pointer.
};

/// What the calling thread has asked of the driver. Launches show their first dimension.
struct Spy {
  std::vector<SeenLaunch> launches;
  std::vector<cl_mem_flags> created;
  std::vector<cl_command_queue> flushed;
  int released = 0;
  int source_builds = 0;
  int calls_of_1_2 = 0;
  /// Answer as an OpenCL 1.1 embedded GPU whose kernels allow groups of 64.
  bool pose_as_board = false;
  /// Refuse a fill until a buffer has been released.
  bool out_of_memory = false;
  /// Call a finished command "submitted" until it has itself been waited for, as rusticl may.
  bool publish_late = false;
  std::vector<cl_event> waited_for;
};

Spy& spy();

inline std::filesystem::path utf8_path(const std::string& name) {
  return std::u8string(name.begin(), name.end());
}

/// A fresh context and queue, with an empty cache folder of their own.
class LaunchTest : public testing::Test {
 protected:
  explicit LaunchTest(bool board = false);
  ~LaunchTest() override;

  std::string folder;
  Context context;
  Queue queue;
};

/// The Error that `action` throws, which must have `code` and each of `parts` in its message.
void expect_error(cl_int code, std::initializer_list<const char*> parts,
                  const std::function<void()>& action);

/// Counts each element's visits: `blocked` by the BLOCK_LEN contract, `plain` with no bounds check.
extern const char* const counting_source;

/// Expects 1 in [first, end) and 0 elsewhere, and clears the buffer.
void expect_visited_once(const Queue& queue, const Buffer<int>& visits, std::size_t first,
                         std::size_t end, const EventList& conditions = {});

}  // namespace clwhy::test
