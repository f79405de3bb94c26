// The program's queues, with what launches on each need.
#pragma once

#include <mutex>

#include "check/call.hpp"

namespace clwhy::check {

// The memory that one launch at a time uses for its race shadows.
struct Workspace {
  Owned<cl_mem> global_shadow, local_shadow;
  uint64_t global_bytes = 0, local_bytes = 0;
  uint32_t tag = 0;  // of its latest launch; words with another are stale
};

struct Queue {
  Queue(const Driver& driver, cl_command_queue handle);

  Owned<cl_mem> make_buffer(uint64_t size, const void* contents = nullptr) const;
  // On an out-of-order queue, one that no unfinished launch holds.
  std::shared_ptr<Workspace> take_workspace();

  const Driver& driver;
  const cl_command_queue handle;
  const cl_context context;
  const cl_device_id device;
  const bool is_in_order;
  uint32_t lanes = 0;  // see TwinRequest
  uint64_t local_memory, largest_group;
  uint64_t largest_shadow;  // in bytes
  bool shares_all_memory;   // a kernel may use any pointer of the host's

  // Held while a launch is enqueued, so that the order of tags is the order of the queue.
  std::recursive_mutex mutex;
  std::vector<std::shared_ptr<Workspace>> workspaces;
  std::vector<Owned<cl_mem>> clean_reports;
};

}  // namespace clwhy::check
