#include "launch/command.hpp"

namespace clwhy {
namespace detail {
namespace {

MappedBytes map(const std::shared_ptr<QueueState>& queue, const Bytes& target, cl_map_flags flags,
                const EventList& conditions) {
  Command command(queue, conditions, "cannot map a buffer");
  const cl_mem memory = command.use(target);
  if (target.empty()) {
    conditions.wait();
    return Internals::make_mapping(queue, target, nullptr);
  }
  cl_int status = CL_SUCCESS;
  void* const data =
      clEnqueueMapBuffer(command.queue(), memory, CL_TRUE, flags, Internals::offset(target),
                         target.size_bytes(), command.count(), command.list(), nullptr, &status);
  check(status, "cannot map a buffer");
  command.ended();
  return Internals::make_mapping(queue, target, data);
}

}  // namespace

cl_mem_flags access_flags(Access access) {
  return access == Access::read_only    ? CL_MEM_READ_ONLY
         : access == Access::write_only ? CL_MEM_WRITE_ONLY
                                        : CL_MEM_READ_WRITE;
}

std::size_t allocation_size(const ContextState& context, std::size_t count, std::size_t element) {
  const std::uint64_t most = std::min<std::uint64_t>(context.device.max_allocation, SIZE_MAX);
  if (count <= most / element) return count * element;
  fail(CL_INVALID_BUFFER_SIZE,
       "cannot create a buffer of " + counted(count, "element") + " of " + counted(element, "byte"),
       "the device allows at most " + counted(most, "byte") + " in one buffer");
}

std::shared_ptr<MemoryState> allocate(const std::shared_ptr<ContextState>& context,
                                      std::size_t bytes, cl_mem_flags flags, const void* data) {
  auto memory = std::make_shared<MemoryState>();
  memory->context = context;
  memory->capacity = bytes;
  if (bytes == 0) return memory;
  const cl_int status = context->with_room([&] {
    cl_int outcome = CL_SUCCESS;
    memory->handle = Handle(
        clCreateBuffer(context->handle.get(), flags, bytes, const_cast<void*>(data), &outcome));
    return outcome;
  });
  if (status != CL_SUCCESS) fail(status, "cannot create a buffer of " + counted(bytes, "byte"));
  return memory;
}

std::shared_ptr<MemoryState> adopt(const std::shared_ptr<ContextState>& context, cl_mem raw) {
  auto memory = std::make_shared<MemoryState>();
  memory->context = context;
  memory->wrapped = true;
  memory->handle = Handle<cl_mem>::retain(raw);
  if (query<cl_context>(clGetMemObjectInfo, raw, CL_MEM_CONTEXT) != context->handle.get()) {
    fail(CL_INVALID_CONTEXT, "cannot wrap a buffer or image", "it belongs to another context");
  }
  memory->capacity = query<std::size_t>(clGetMemObjectInfo, raw, CL_MEM_SIZE);
  const auto type = query<cl_mem_object_type>(clGetMemObjectInfo, raw, CL_MEM_TYPE);
  if (type != CL_MEM_OBJECT_BUFFER) {
    describe_image(*memory, type);
  } else if (const auto parent =
                 query<cl_mem>(clGetMemObjectInfo, raw, CL_MEM_ASSOCIATED_MEMOBJECT)) {
    memory->parent = adopt(context, parent);
    memory->origin = query<std::size_t>(clGetMemObjectInfo, raw, CL_MEM_OFFSET);
  }
  return memory;
}

Bytes Bytes::part(std::size_t first, std::size_t count, std::size_t element) const {
  const std::size_t elements = size_bytes() / element;
  if (first > elements || count > elements - first) {
    fail(CL_INVALID_VALUE,
         "cannot take " + counted(count, "element") + " from index " + std::to_string(first),
         "the buffer has " + counted(elements, "element"));
  }
  Bytes bytes = *this;
  bytes.offset_ += first * element;
  bytes.size_ = count * element;
  return bytes;
}

std::shared_ptr<MemoryState> create_sub_buffer(const std::shared_ptr<MemoryState>& whole,
                                               std::size_t offset, std::size_t bytes) {
  auto memory = allocate(whole->context, 0, 0);
  if (bytes == 0) return memory;
  // OpenCL has no sub-buffers of sub-buffers, so this one is cut from the same parent.
  memory->parent = whole->parent ? whole->parent : whole;
  const cl_buffer_region region{whole->origin + offset, bytes};
  const std::size_t alignment = whole->context->device.base_alignment;
  if (const std::size_t excess = region.origin % alignment) {
    fail(CL_MISALIGNED_SUB_BUFFER_OFFSET,
         "cannot create a sub-buffer at byte " + std::to_string(region.origin),
         "the device needs a multiple of " + counted(alignment, "byte") + "; start at byte " +
             std::to_string(region.origin - excess) + ", or use slice(), which may start anywhere");
  }
  cl_int status = CL_SUCCESS;
  memory->handle = Handle(clCreateSubBuffer(memory->parent->handle.get(), 0,
                                            CL_BUFFER_CREATE_TYPE_REGION, &region, &status));
  check(status, "cannot create a sub-buffer");
  memory->origin = region.origin;
  memory->capacity = region.size;
  return memory;
}

Bytes Bytes::make_sub_buffer(const Bytes& part) {
  return Internals::make_bytes(create_sub_buffer(Internals::share(part), part.offset_, part.size_),
                               part.size_);
}

Bytes Bytes::wrap_handle(const Context& context, cl_mem buffer) {
  const auto memory = adopt(Internals::share(context), buffer);
  if (memory->is_image()) fail(CL_INVALID_MEM_OBJECT, "cannot wrap a buffer", "it is an image");
  return Internals::make_bytes(memory, memory->capacity);
}

cl_mem Bytes::handle() const noexcept {
  if (!state_) return nullptr;
  state_->root().keep_from_pool = true;  // The pool cannot see what uses the handle.
  return state_->handle.get();
}

cl_mem Bytes::release_handle() {
  if (state_) state_->wrapped = true;
  return give_up(state_, handle());
}

void MappedBytes::swap(MappedBytes& other) noexcept {
  queue_.swap(other.queue_);
  memory_.swap(other.memory_);
  std::swap(data_, other.data_);
  std::swap(size_, other.size_);
}

Event MappedBytes::unmap() {
  const auto queue = std::move(queue_);
  const auto memory = std::move(memory_);
  void* const data = std::exchange(data_, nullptr);
  size_ = 0;
  if (!queue) fail(CL_INVALID_OPERATION, "cannot unmap", "nothing is mapped");
  const EventList no_conditions;
  Command command(queue, no_conditions, "cannot unmap a buffer");
  return data ? command.enqueue(clEnqueueUnmapMemObject, memory->handle.get(), data)
              : command.no_work();
}

MappedBytes::~MappedBytes() {
  if (!data_) return;
  try {
    // With no event for later commands to follow, only a wait makes the buffer safe for every
    // queue. Pinned memory has no later commands.
    const bool still_used = memory_.use_count() > 1;
    const Event unmapped = unmap();
    if (still_used) unmapped.wait();
  } catch (const Error&) {
    // The queue is broken, and says so at its next use.
  }
}

}  // namespace detail

detail::Bytes Context::make_buffer(std::size_t count, std::size_t element, Access access,
                                   const void* data) const {
  detail::ContextState& context = detail::state_of(*this);
  const std::size_t bytes = detail::allocation_size(context, count, element);
  // A GPU's driver may put off the upload of CL_MEM_COPY_HOST_PTR until the first launch, and then
  // wait for all running work. On a CPU it is a plain copy, while a write waits for a free core.
  const bool copied = data && context.device.cpu;
  const auto memory = detail::allocate(
      state_, bytes, detail::access_flags(access) | (copied ? CL_MEM_COPY_HOST_PTR : 0),
      copied ? data : nullptr);
  if (data && bytes && !copied) {
    // A blocking write may return as soon as the data is staged; an event says that it has arrived.
    cl_event raw = nullptr;
    const auto write = [&] {
      return clEnqueueWriteBuffer(context.transfer_queue(), memory->handle.get(), CL_FALSE, 0,
                                  bytes, data, 0, nullptr, &raw);
    };
    detail::check(context.with_room(write), "cannot fill a new buffer");
    const detail::Handle written(raw);
    detail::check(clWaitForEvents(1, &raw), "cannot fill a new buffer");
  }
  return detail::Internals::make_bytes(memory, bytes);
}

detail::Bytes Context::make_buffer_over(std::size_t count, std::size_t element, Access access,
                                        const void* data) const {
  const std::size_t bytes = detail::allocation_size(detail::state_of(*this), count, element);
  const auto memory =
      detail::allocate(state_, bytes, detail::access_flags(access) | CL_MEM_USE_HOST_PTR, data);
  if (bytes) memory->host_address = reinterpret_cast<std::uintptr_t>(data);
  return detail::Internals::make_bytes(memory, bytes);
}

detail::MappedBytes Context::make_pinned(std::size_t count, std::size_t element) const {
  const std::size_t bytes = detail::allocation_size(detail::state_of(*this), count, element);
  const auto memory = detail::allocate(state_, bytes, CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR);
  // Not listed in the context: its unmap is never waited for, and would keep it from being idle.
  const auto queue = detail::QueueState::make_unlisted(
      state_, detail::Handle<cl_command_queue>::retain(state_->transfer_queue()));
  return detail::map(queue, detail::Internals::make_bytes(memory, bytes),
                     CL_MAP_READ | CL_MAP_WRITE, {});
}

detail::MappedBytes Queue::map_bytes(const Bytes& target, Access access,
                                     const EventList& conditions) const {
  const bool can_discard = detail::state_of(*this).context->device.has_1_2;
  cl_map_flags flags = CL_MAP_READ | CL_MAP_WRITE;
  if (access == Access::read_only) flags = CL_MAP_READ;
  if (access == Access::write_only)
    flags = can_discard ? CL_MAP_WRITE_INVALIDATE_REGION : CL_MAP_WRITE;
  return detail::map(state_, target, flags, conditions);
}

}  // namespace clwhy
