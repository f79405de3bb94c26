// Which bytes of each buffer have been written.
//
// What the host writes is known from its calls, and is marked as soon as it is enqueued: too early
// can only hide a fault. A buffer that the host has not written whole gets a shadow on the device
// when a kernel first uses it, and the twins mark that.
#pragma once

#include <mutex>

#include "check/queues.hpp"
#include "check/ranges.hpp"

namespace clwhy::check {

// The memory of a buffer and its sub-buffers.
class Storage {
 public:
  explicit Storage(uint64_t size) : size(size) {}

  void mark_written(uint64_t begin, uint64_t end);
  void mark_all_written() { mark_written(0, size); }
  bool is_written(uint64_t begin, uint64_t end) const;
  Ranges known_written() const;

  struct Shadow {
    Owned<cl_mem> buffer;  // null if there is no room for one
    Events updates;        // wait for these before using it
    uint64_t version = 0;
  };
  // Makes the shadow if there is none, and brings the host's marks to it.
  Shadow shadow_on(Queue& queue);
  bool has_shadow() const;
  // The updates of that version have run, so later commands need not repeat them.
  void confirm(uint64_t version);

  // The latest launch that could write it.
  struct Writer {
    uint64_t items = 0;
    uint32_t element_bytes = 1;
    std::string element_type;
  };
  void set_writer(Writer writer);
  Writer writer() const;

  const uint64_t size;

 private:
  mutable std::mutex mutex_;
  Ranges written_, unsent_;
  uint64_t version_ = 0;
  Owned<cl_mem> shadow_;
  Writer writer_;
};

struct Buffer {
  std::shared_ptr<Storage> storage;
  uint64_t offset = 0, size = 0;
  uint64_t pointer = 0;  // where in it an SVM argument points
};

// SVM and USM. The host may write these at any time, so they count as written.
struct Allocation {
  cl_context context;
  uint64_t address, size;
  std::shared_ptr<Storage> storage;
};

// For when something may have written any buffer unseen.
void mark_every_buffer_written();

void after_memory_call(Call& call);
// For a command that is no launch. It may make the call itself.
void before_transfer(Call& call);

}  // namespace clwhy::check
