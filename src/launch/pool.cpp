// What becomes of memory that the program lets go: the pool of temporaries, and deferred releases.

#include "launch/command.hpp"

#include <algorithm>

namespace clwhy {
namespace detail {
namespace {

constexpr std::size_t most_kept_objects = 1024;

std::uint64_t keeping_limit(const ContextState& context) { return context.device.memory / 8; }

// Eight classes to each power of two: similar sizes share buffers, and at most an eighth is wasted.
std::size_t pooled_capacity(std::size_t bytes, std::uint64_t most) {
  std::uint64_t step = 256;
  while (step * 16 <= bytes) step *= 2;
  return static_cast<std::size_t>(std::min(opencl::round_up(bytes, step), most));
}

bool is_past(cl_event event) {
  if (!event) return true;
  return query<cl_int>(clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS) == CL_COMPLETE;
}

}  // namespace

void DeferredReleases::add(Handle<cl_mem> memory, std::size_t bytes, std::uint64_t limit) {
  decltype(waiting_) overflow;  // Released after the lock.
  const std::lock_guard lock(mutex_);
  waiting_.emplace_back(std::move(memory), bytes);
  bytes_ += bytes;
  // The first release waits for the device, which makes the others free: all go together.
  if (bytes_ > limit || waiting_.size() > most_kept_objects) {
    overflow.swap(waiting_);
    bytes_ = 0;
  }
  count_ = waiting_.size();
}

void DeferredReleases::release_all() {
  decltype(waiting_) released;
  const std::lock_guard lock(mutex_);
  released.swap(waiting_);
  bytes_ = count_ = 0;
}

std::vector<std::shared_ptr<QueueState>> ContextState::living_queues() {
  std::vector<std::shared_ptr<QueueState>> alive;  // Dropped after the lock.
  const std::lock_guard lock(mutex);
  for (const auto& weak : queues) {
    if (auto queue = weak.lock()) alive.push_back(std::move(queue));
  }
  return alive;
}

bool ContextState::idle() {
  const auto alive = living_queues();
  return std::all_of(alive.begin(), alive.end(),
                     [](const auto& queue) { return queue->progress->idle(); });
}

bool ContextState::reclaim() {
  bool freed = !deferred.empty();
  deferred.release_all();
  for (const auto& queue : living_queues()) freed = !queue->pool.take_all().empty() || freed;
  return freed;
}

void ContextState::release_when_idle(Handle<cl_mem> memory, std::size_t bytes) {
  // CPU runtimes free a buffer when its own commands end, and never wait.
  if (device.cpu || !memory.get()) return;
  deferred.add(std::move(memory), bytes, keeping_limit(*this));
  release_deferred_if_idle();
}

void ContextState::release_deferred_if_idle() {
  if (!deferred.empty() && idle()) deferred.release_all();
}

std::optional<BufferPool::Entry> BufferPool::take(std::size_t capacity, std::uint64_t finished) {
  const std::lock_guard lock(mutex_);
  const auto found = std::find_if(entries_.begin(), entries_.end(), [&](const Entry& entry) {
    return entry.capacity == capacity &&
           (entry.commands < finished || is_past(entry.last_use.get()));
  });
  if (found == entries_.end()) return std::nullopt;
  Entry entry = std::move(*found);
  entries_.erase(found);
  bytes_ -= capacity;
  return entry;
}

std::vector<BufferPool::Entry> BufferPool::put(Entry entry, std::uint64_t limit) {
  std::vector<Entry> evicted;
  const std::lock_guard lock(mutex_);
  bytes_ += entry.capacity;
  entries_.push_back(std::move(entry));
  while (entries_.size() > 1 && (bytes_ > limit || entries_.size() > most_kept_objects)) {
    bytes_ -= entries_.front().capacity;
    evicted.push_back(std::move(entries_.front()));
    entries_.pop_front();
  }
  return evicted;
}

std::vector<BufferPool::Entry> BufferPool::take_all() {
  const std::lock_guard lock(mutex_);
  std::vector<Entry> all(std::make_move_iterator(entries_.begin()),
                         std::make_move_iterator(entries_.end()));
  entries_.clear();
  bytes_ = 0;
  return all;
}

void QueueState::trim() {
  for (BufferPool::Entry& entry : pool.take_all())
    context->release_when_idle(std::move(entry.memory), entry.capacity);
}

MemoryState::~MemoryState() {
  // A buffer over host memory is released at once, since that memory may be about to go.
  if (!handle.get() || wrapped || root().host_address) return;
  if (const auto queue = pool_owner.lock(); queue && !keep_from_pool) {
    Handle<cl_event> last_use = queue->out_of_order ? queue->fence() : Handle<cl_event>();
    if (!queue->out_of_order || last_use.get()) {
      BufferPool::Entry entry{std::move(handle), capacity, std::move(last_use),
                              queue->progress->count()};
      for (auto& evicted : queue->pool.put(std::move(entry), 2 * keeping_limit(*context))) {
        context->release_when_idle(std::move(evicted.memory), evicted.capacity);
      }
      return;
    }
  }
  context->release_when_idle(std::move(handle), parent ? 0 : capacity);
}

}  // namespace detail

detail::Bytes Queue::temporary_bytes(std::size_t count, std::size_t element) const {
  detail::QueueState& queue = detail::state_of(*this);
  const std::size_t bytes = detail::allocation_size(*queue.context, count, element);
  const std::size_t capacity = detail::pooled_capacity(bytes, queue.context->device.max_allocation);
  std::optional<detail::BufferPool::Entry> entry = queue.pool.take(capacity, queue.finished);
  const auto memory = detail::allocate(queue.context, entry ? 0 : capacity, CL_MEM_READ_WRITE);
  if (entry) {
    // It has ended, but only a wait, not a poll, orders it before the buffer's next use.
    // That it failed, with some earlier command, is no harm to the buffer.
    if (const cl_event last_use = entry->last_use.get()) clWaitForEvents(1, &last_use);
    memory->handle = std::move(entry->memory);
    memory->capacity = capacity;
  }
  memory->home = &queue;
  memory->pool_owner = state_;
  return detail::Internals::make_bytes(memory, bytes);
}

void Queue::trim() const {
  detail::QueueState& queue = detail::state_of(*this);
  queue.trim();
  queue.context->deferred.release_all();
}

}  // namespace clwhy
