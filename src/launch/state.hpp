// What the public handles for contexts, queues, memory and events refer to.
#pragma once

#include "launch/driver.hpp"

#include <atomic>
#include <clwhy/context.hpp>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>
#include <optional>
#include <thread>

#include "launch/disk_cache.hpp"
#include "launch/progress.hpp"
#include "opencl/work_size.hpp"

namespace clwhy::detail {

class Tuner;
struct BuiltProgram;

struct DeviceFacts {
  explicit DeviceFacts(cl_device_id device);

  /// A CPU whose work-groups are loops, compiled again for each local size.
  bool loops_over_items() const { return cpu && !vectorizes_items; }

  /// Generated code gives each work-item a long stretch of the elements. llvmpipe would silently
  /// end its loops after 65,535 turns in all.
  bool takes_stretches() const { return cpu && !llvmpipe; }
  /// What a kernel takes in place of a size_t.
  std::string index_type() const { return limits.address_bits > 32 ? "ulong" : "uint"; }

  cl_device_id id;
  opencl::DeviceLimits limits;
  bool cpu;
  bool vectorizes_items;         ///< Its compiler puts neighbouring work-items in a vector's lanes.
  bool locks_event_in_callback;  ///< So that a callback that asks for its status would hang.
  bool llvmpipe;                 ///< Mesa's device on the CPU.
  bool has_doubles;
  bool has_1_2;  ///< The device, its platform and the library that we link all have OpenCL 1.2.
  std::size_t compute_units;
  std::size_t base_alignment;  ///< In bytes.
  std::uint64_t max_allocation;
  std::uint64_t max_constant;
  std::uint64_t memory;
  std::string identity;  ///< Changes with whatever could change a binary or a timing.
};

/// Memory objects whose release would wait for the device, as it does on NVIDIA's driver for any
/// buffer, whoever is using it. They are kept until the context's queues are idle.
class DeferredReleases {
 public:
  /// Releases them even so, when more than `limit` bytes are kept.
  void add(Handle<cl_mem> memory, std::size_t bytes, std::uint64_t limit);
  void release_all();
  bool empty() const { return count_.load(std::memory_order_relaxed) == 0; }

 private:
  std::mutex mutex_;
  std::deque<std::pair<Handle<cl_mem>, std::size_t>> waiting_;
  std::uint64_t bytes_ = 0;
  std::atomic<std::size_t> count_{0};
};

struct ContextState {
  ContextState(Handle<cl_context> context, cl_device_id device);

  /// Whether the host has seen the end of every command that the library enqueued.
  bool idle();
  void release_when_idle(Handle<cl_mem> memory, std::size_t bytes);
  void release_deferred_if_idle();
  /// Frees the memory that only the library still holds. False if there was none.
  bool reclaim();
  /// Makes a call, and once more if it lacked memory that the library could then free. A driver may
  /// allocate as late as a buffer's first use.
  template <class Call>
  cl_int with_room(const Call& call) {
    const cl_int status = call();
    const bool lacked = status == CL_MEM_OBJECT_ALLOCATION_FAILURE ||
                        status == CL_OUT_OF_RESOURCES || status == CL_OUT_OF_HOST_MEMORY;
    return lacked && reclaim() ? call() : status;
  }
  std::vector<std::shared_ptr<QueueState>> living_queues();
  Handle<cl_command_queue> create_queue(cl_command_queue_properties properties) const;
  /// An in-order queue for the library's own transfers, which never waits for the program's work.
  cl_command_queue transfer_queue();

  const Handle<cl_context> handle;
  const DeviceFacts device;
  const DiskCache cache;
  std::atomic<Tuning> tuning;
  DeferredReleases deferred;

  std::mutex mutex;  ///< Guards the rest. Never held across a call that can run a callback.
  std::vector<std::weak_ptr<QueueState>> queues;
  std::deque<std::pair<std::string, std::shared_ptr<BuiltProgram>>> programs;
  std::deque<std::pair<std::string, std::string>> answers;
  std::map<std::string, std::shared_ptr<Tuner>> tuners;
  Handle<cl_command_queue> transfers;
};

/// A queue's temporaries between uses.
class BufferPool {
 public:
  struct Entry {
    Handle<cl_mem> memory;
    std::size_t capacity = 0;
    Handle<cl_event> last_use;   ///< Only on an out-of-order queue; in order, reuse is always safe.
    std::uint64_t commands = 0;  ///< How many its queue had by then.
  };

  /// `finished` is the position of the queue's last finish.
  std::optional<Entry> take(std::size_t capacity, std::uint64_t finished);
  /// Returns what no longer fits in `limit` bytes.
  std::vector<Entry> put(Entry entry, std::uint64_t limit);
  std::vector<Entry> take_all();

 private:
  std::mutex mutex_;
  std::deque<Entry> entries_;
  std::uint64_t bytes_ = 0;
};

/// Who may put a command between two of the library's that stand for one launch. While one thread
/// alone uses a queue, nobody can; once another thread does, or the handle is out, anybody.
class QueueUsers {
 public:
  /// Before each command. A second thread waits here for the end of the first one's launch.
  void enter() {
    if (!shared_.load(std::memory_order_acquire) &&
        owner_.load(std::memory_order_relaxed) != std::this_thread::get_id())
      introduce();
  }
  void share();
  bool shared() const { return shared_.load(std::memory_order_relaxed); }
  /// A lock under which no other command comes in; it is not held if that cannot be promised.
  std::unique_lock<std::recursive_mutex> reserve();

 private:
  void introduce();

  std::recursive_mutex mutex_;  // A callback may run inside an enqueue, and enqueue in its turn.
  std::atomic<std::thread::id> owner_{std::thread::id()};
  std::atomic<bool> shared_{false};
};

struct QueueState {
  /// A queue of the program's, which the context lists in order to know when it is idle.
  static std::shared_ptr<QueueState> make(std::shared_ptr<ContextState> context,
                                          Handle<cl_command_queue> handle);
  /// One of the library's own, which it does not list.
  static std::shared_ptr<QueueState> make_unlisted(std::shared_ptr<ContextState> context,
                                                   Handle<cl_command_queue> handle);
  QueueState(std::shared_ptr<ContextState> owner, Handle<cl_command_queue> queue);
  ~QueueState();

  void trim();
  /// A marker behind every command so far, or null on failure, since destructors call this.
  Handle<cl_event> fence() const;
  /// This queue's profiling twin, on which single launches are timed.
  const std::shared_ptr<QueueState>& trial_queue();
  /// A byte that nothing reads or writes.
  cl_mem token_buffer();

  std::shared_ptr<ContextState> context;
  Handle<cl_command_queue> handle;
  bool out_of_order = false;
  bool profiling = false;
  std::shared_ptr<Progress> progress;
  std::atomic<std::uint64_t> finished{0};  ///< The position of the last finish that returned.
  QueueUsers users;
  BufferPool pool;
  std::once_flag trials_made;
  std::shared_ptr<QueueState> trials;
  std::once_flag token_made;
  std::shared_ptr<MemoryState> token;
  const QueueState* principal = this;  ///< Of a twin: the queue in whose order it runs.
};

struct MemoryState {
  ~MemoryState();

  /// Notes a use, since a temporary that strays from its queue cannot be reused in that queue's
  /// order.
  void used_on(const QueueState& queue) {
    MemoryState& owner = root();
    if (owner.home && owner.home != queue.principal) owner.keep_from_pool = true;
  }
  bool is_image() const { return format.image_channel_order != 0; }
  MemoryState& root() { return parent ? *parent : *this; }

  std::shared_ptr<ContextState> context;
  std::shared_ptr<MemoryState> parent;  ///< Of a sub-buffer.
  Handle<cl_mem> handle;                ///< Null for a buffer of no elements.
  std::size_t origin = 0;               ///< In the parent.
  std::size_t capacity = 0;
  std::uintptr_t host_address = 0;   ///< Of the program's memory, if the buffer lies over that.
  std::atomic<bool> wrapped{false};  ///< The program has a reference too, so ours is not the last.
  cl_image_format format{};
  Range image_size{0};

  const QueueState* home = nullptr;  ///< Of a temporary; only compared, as the queue may be gone.
  std::weak_ptr<QueueState> pool_owner;
  std::atomic<bool> keep_from_pool{false};
};

struct EventState {
  /// Whether the host knows it, whatever the driver says.
  bool has_ended() const { return ended || (progress && progress->has_ended(place)); }
  /// Only of a command that succeeded.
  void note_end() {
    ended = true;
    if (progress) progress->end(place);
  }
  std::shared_ptr<QueueState> queue() const { return progress ? progress->queue() : nullptr; }

  Handle<cl_event> handle;
  Handle<cl_event> first_part;  ///< Of a split launch, which `handle` ends.
  cl_context context = nullptr;
  std::shared_ptr<Progress> progress;  ///< Of its queue; null for a user's or a wrapped event.
  Place place;
  std::atomic<bool> ended{false};
  bool no_work = false;  ///< It stands for a command of size 0.
};

struct SamplerState {
  Handle<cl_sampler> handle;
};

[[noreturn]] void fail_empty(cl_int code, const char* what);
[[noreturn]] inline void fail_empty(ContextState*) { fail_empty(CL_INVALID_CONTEXT, "context"); }
[[noreturn]] inline void fail_empty(QueueState*) { fail_empty(CL_INVALID_COMMAND_QUEUE, "queue"); }
[[noreturn]] inline void fail_empty(MemoryState*) {
  fail_empty(CL_INVALID_MEM_OBJECT, "buffer or image");
}
[[noreturn]] inline void fail_empty(SamplerState*) { fail_empty(CL_INVALID_SAMPLER, "sampler"); }
[[noreturn]] inline void fail_empty(ProgramState*) { fail_empty(CL_INVALID_PROGRAM, "program"); }
[[noreturn]] inline void fail_empty(KernelState*) { fail_empty(CL_INVALID_KERNEL, "kernel"); }
[[noreturn]] inline void fail_empty(EventState*) { fail_empty(CL_INVALID_EVENT, "event"); }

/// The library's way into its public classes.
struct Internals {
  template <class State>
  static const std::shared_ptr<State>& share(const Shared<State>& object) {
    if (!object.state_) fail_empty(static_cast<State*>(nullptr));
    return object.state_;
  }

  template <class Object, class State>
  static Object make(std::shared_ptr<State> state) {
    Object object;
    object.state_ = std::move(state);
    return object;
  }

  template <class Object = Bytes>
  static Object make_bytes(std::shared_ptr<MemoryState> state, std::size_t size) {
    auto bytes = make<Object>(std::move(state));
    bytes.size_ = size;
    return bytes;
  }

  static Context make_context(std::shared_ptr<ContextState> state) {
    return Context(std::move(state));
  }

  static Bytes part(const Bytes& bytes, std::size_t first, std::size_t count) {
    return bytes.part(first, count, 1);
  }
  static std::size_t offset(const Bytes& bytes) { return bytes.offset_; }

  static Image make_image(std::shared_ptr<MemoryState> state) {
    auto image = make<Image>(std::move(state));
    image.range_ = image.state_->image_size;
    return image;
  }

  static MappedBytes make_mapping(std::shared_ptr<QueueState> queue, const Bytes& bytes,
                                  void* data) {
    MappedBytes mapping;
    mapping.queue_ = std::move(queue);
    mapping.memory_ = bytes.state_;
    mapping.data_ = data;
    mapping.size_ = bytes.size_;
    return mapping;
  }
};

template <class State>
State& state_of(const Shared<State>& object) {
  return *Internals::share(object);
}

/// The common part of every `release()`.
template <class State, class Raw>
Raw give_up(std::shared_ptr<State>& state, Raw raw) {
  if (raw) raw = Handle<Raw>::retain(raw).release();
  state.reset();
  return raw;
}

cl_mem_flags access_flags(Access access);
/// `count * element`, if the device allows a buffer that large.
std::size_t allocation_size(const ContextState& context, std::size_t count, std::size_t element);
std::shared_ptr<MemoryState> allocate(const std::shared_ptr<ContextState>& context,
                                      std::size_t bytes, cl_mem_flags flags,
                                      const void* data = nullptr);
/// `offset` counts from the start of `whole`, which may be a sub-buffer itself.
std::shared_ptr<MemoryState> create_sub_buffer(const std::shared_ptr<MemoryState>& whole,
                                               std::size_t offset, std::size_t bytes);
/// Takes a reference to a buffer or image of the program's own.
std::shared_ptr<MemoryState> adopt(const std::shared_ptr<ContextState>& context, cl_mem memory);
void describe_image(MemoryState& image, cl_mem_object_type type);

}  // namespace clwhy::detail
