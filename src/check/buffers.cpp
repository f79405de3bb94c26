#include "check/buffers.hpp"

#include <array>

#include "check/results.hpp"
#include "check/table.hpp"

namespace clwhy::check {
namespace {

using trace::Action;

// The rows of one side of a transfer, as offsets in its storage.
struct Rows {
  uint64_t first = 0, row_pitch = 0, slice_pitch = 0;
  std::array<size_t, 3> extent{0, 1, 1};

  uint64_t count() const { return extent[1] * extent[2]; }
  uint64_t start(uint64_t row) const {
    return first + row / extent[1] * slice_pitch + row % extent[1] * row_pitch;
  }
  uint64_t end() const { return start(count() - 1) + extent[0]; }
};

// Nothing if the driver is going to refuse the call.
std::optional<Rows> rows_of(const Call& call, const std::string& side, const Buffer& buffer) {
  Rows rows{.first = buffer.offset + call.get(side + "_offset")};
  rows.extent[0] = call.get("size");
  if (call.has("region")) {
    const auto* region = call.get<const size_t*>("region");
    const auto* origin = call.get<const size_t*>(side + "_origin");
    if (!region || (call.has(side + "_origin") && !origin)) return std::nullopt;
    std::copy_n(region, 3, rows.extent.begin());
    if (!origin) {
      const auto image = call.get<cl_mem>(side == "src" ? "dst" : "src");
      rows.extent[0] *= ask<size_t, Api::clGetImageInfo>(call.driver, image, CL_IMAGE_ELEMENT_SIZE);
    }
    rows.row_pitch = call.get(side + "_row_pitch");
    rows.slice_pitch = call.get(side + "_slice_pitch");
    if (!rows.row_pitch) rows.row_pitch = rows.extent[0];
    if (!rows.slice_pitch) rows.slice_pitch = rows.row_pitch * rows.extent[1];
    if (origin) rows.first += origin[0] + origin[1] * rows.row_pitch + origin[2] * rows.slice_pitch;
  }
  const uint64_t limit = buffer.offset + buffer.size;
  const bool fits =
      std::ranges::all_of(rows.extent, [&](size_t n) { return n && n <= buffer.size; }) &&
      rows.count() <= buffer.size && rows.first < limit && rows.end() <= limit;
  return fits ? std::optional(rows) : std::nullopt;
}

void mark_rows(Storage& storage, const Rows& rows) {
  for (uint64_t row = 0; row < rows.count(); row++)
    storage.mark_written(rows.start(row), rows.start(row) + rows.extent[0]);
}

// Enqueues a rectangle of a shadow, after the program's wait list.
template <Api api, class... Rest>
Owned<cl_event> move_shadow(const Call& call, Queue& queue, const Events& updates, Rest... rest) {
  std::vector<cl_event> waits = call.waits();
  for (const Owned<cl_event>& update : updates) waits.push_back(update.get());
  return Commands(call.driver, queue.handle).enqueue<api>(waits, rest...);
}

// What was not written stays so in its copy.
void copy_marks(Call& call, Queue& queue, Storage& source, const Rows& from, Storage& target,
                const Rows& to) {
  const Ranges known = source.known_written();
  for (uint64_t row = 0; row < from.count(); row++) {
    const uint64_t start = from.start(row), shift = to.start(row) - start;
    known.for_each(start, start + from.extent[0], [&](uint64_t begin, uint64_t end) {
      target.mark_written(begin + shift, end + shift);
    });
  }
  if (!source.has_shadow() || target.is_written(to.first, to.end())) return;
  Storage::Shadow in = source.shadow_on(queue), out = target.shadow_on(queue);
  in.updates.insert(in.updates.end(), out.updates.begin(), out.updates.end());
  const size_t from_origin[] = {from.first, 0, 0}, to_origin[] = {to.first, 0, 0};
  Owned<cl_event> copied;
  if (in.buffer && out.buffer && from.count() == 1)
    copied = move_shadow<Api::clEnqueueCopyBuffer>(call, queue, in.updates, in.buffer.get(),
                                                   out.buffer.get(), from.first, to.first,
                                                   from.extent[0]);
  else if (in.buffer && out.buffer)
    copied = move_shadow<Api::clEnqueueCopyBufferRect>(
        call, queue, in.updates, in.buffer.get(), out.buffer.get(), from_origin, to_origin,
        from.extent.data(), from.row_pitch, from.slice_pitch, to.row_pitch, to.slice_pitch);
  if (!copied) return mark_rows(target, to);
  // The copy has overwritten marks that the host had sent.
  target.known_written().for_each(
      to.first, to.end(), [&](uint64_t begin, uint64_t end) { target.mark_written(begin, end); });
  call.forward({copied});
}

// Reads the marks along with the data.
void check_download(Call& call, const std::shared_ptr<Queue>& queue, const Buffer& buffer,
                    const Rows& rows) {
  Storage& storage = *buffer.storage;
  if (storage.is_written(rows.first, rows.end())) return;
  auto download = std::make_shared<Download>();
  download->buffer = buffer;
  download->writer = storage.writer();
  download->known = storage.known_written();
  download->row_bytes = rows.extent[0];
  for (uint64_t row = 0; row < rows.count(); row++) download->rows.push_back(rows.start(row));
  Pending pending{.queue = queue, .download = download};
  if (storage.has_shadow()) {
    const Storage::Shadow shadow = storage.shadow_on(*queue);
    download->marks.resize(rows.end() - rows.first);
    if (shadow.buffer)
      pending.arrival = move_shadow<Api::clEnqueueReadBuffer>(
          call, *queue, shadow.updates, shadow.buffer.get(), CL_FALSE, rows.first,
          download->marks.size(), download->marks.data());
    if (!pending.arrival) return;
  }
  pending.serial = begin_checked_command({});
  call.forward(pending.arrival ? Events{pending.arrival} : Events{});
  if (!call.succeeded()) download->rows.clear();
  await_result(std::move(pending));
}

// Programs map a new buffer, with any flags, to get host memory that transfers are fast on.
bool is_pinned_memory(const Call& call, const Storage& storage) {
  return !storage.has_shadow() && (ask<cl_mem_flags, Api::clGetMemObjectInfo>(
                                       call.driver, call.get<cl_mem>("src"), CL_MEM_FLAGS) &
                                   CL_MEM_ALLOC_HOST_PTR);
}

void add_buffer(const Call& call) {
  const auto handle = recorder::from_word<cl_mem>(call.result);
  const auto parent = Table<Buffer>::all().find(recorder::to_word(
      ask<cl_mem, Api::clGetMemObjectInfo>(call.driver, handle, CL_MEM_ASSOCIATED_MEMOBJECT)));
  if (ask<cl_mem_object_type, Api::clGetMemObjectInfo>(call.driver, handle, CL_MEM_TYPE) !=
      CL_MEM_OBJECT_BUFFER) {
    if (parent) parent->storage->mark_all_written();  // through an image, at any time
    return;
  }
  Buffer buffer{.size = ask<size_t, Api::clGetMemObjectInfo>(call.driver, handle, CL_MEM_SIZE)};
  if (parent) {
    buffer.storage = parent->storage;
    buffer.offset = ask<size_t, Api::clGetMemObjectInfo>(call.driver, handle, CL_MEM_OFFSET);
  } else {
    // Flags and properties of extensions may stand for memory that others write.
    constexpr cl_mem_flags plain = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY |
                                   CL_MEM_ALLOC_HOST_PTR | CL_MEM_HOST_WRITE_ONLY |
                                   CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
    const auto* properties = call.get<const cl_mem_properties*>("properties");
    const bool starts_empty =
        (call.api == Api::clCreateBuffer || call.api == Api::clCreateBufferWithProperties) &&
        !(call.get("flags") & ~plain) && !(properties && *properties);
    buffer.storage = std::make_shared<Storage>(buffer.size);
    if (!starts_empty || !(wanted_checks() & trace::checks::uninitialized))
      buffer.storage->mark_all_written();
  }
  Table<Buffer>::all().add(call.result, std::make_shared<Buffer>(std::move(buffer)));
}

}  // namespace

void Storage::mark_written(uint64_t begin, uint64_t end) {
  Owned<cl_mem> unneeded;
  const std::lock_guard lock(mutex_);
  written_.add(begin, end);
  if (written_.holds(0, size)) unneeded = std::move(shadow_);
  if (!shadow_) return;
  unsent_.add(begin, end);
  version_++;
}

bool Storage::is_written(uint64_t begin, uint64_t end) const {
  const std::lock_guard lock(mutex_);
  return written_.holds(begin, end);
}

Ranges Storage::known_written() const {
  const std::lock_guard lock(mutex_);
  return written_;
}

bool Storage::has_shadow() const {
  const std::lock_guard lock(mutex_);
  return shadow_ != nullptr;
}

Storage::Shadow Storage::shadow_on(Queue& queue) {
  std::unique_lock lock(mutex_);
  if (!shadow_ && size <= queue.largest_shadow && !written_.holds(0, size)) {
    // Made with its contents, so that it is ready for every queue.
    std::vector<uint8_t> marks(size);
    written_.for_each(0, size, [&](uint64_t begin, uint64_t end) {
      std::fill(marks.data() + begin, marks.data() + end, 1);
    });
    shadow_ = queue.make_buffer(size, marks.data());
  }
  Shadow shadow{shadow_, {}, version_};
  const Ranges unsent = unsent_;
  lock.unlock();
  bool is_current = shadow.buffer != nullptr;
  unsent.for_each(0, size, [&](uint64_t begin, uint64_t end) {
    if (!is_current) return;
    shadow.updates.push_back(
        Commands(queue.driver, queue.handle).fill(shadow.buffer.get(), 1, begin, end - begin));
    is_current = shadow.updates.back() != nullptr;
  });
  if (is_current) return shadow;
  mark_all_written();
  return {};
}

void Storage::confirm(uint64_t version) {
  const std::lock_guard lock(mutex_);
  if (version == version_) unsent_ = {};
}

void Storage::set_writer(Writer writer) {
  const std::lock_guard lock(mutex_);
  writer_ = std::move(writer);
}

Storage::Writer Storage::writer() const {
  const std::lock_guard lock(mutex_);
  return writer_;
}

void mark_every_buffer_written() {
  for (const auto& buffer : Table<Buffer>::all().list()) buffer->storage->mark_all_written();
}

void after_memory_call(Call& call) {
  if (call.signature.result == trace::Type::mem) add_buffer(call);
  if (call.signature.action == Action::allocate) {
    // These were freed by a command.
    for (const auto& old : Table<Allocation>::all().list())
      if (old->address < call.result + call.get("size") && call.result < old->address + old->size)
        Table<Allocation>::all().count_reference(old->address, -1);
    auto storage = std::make_shared<Storage>(call.get("size"));
    storage->mark_all_written();
    Table<Allocation>::all().add(
        call.result, std::make_shared<Allocation>(Allocation{call.get<cl_context>("context"),
                                                             call.result, storage->size, storage}));
  }
}

void before_transfer(Call& call) {
  const Action action = call.signature.action;
  if (action == Action::other_command) {
    // A native kernel, a command buffer or another API may write anything.
    if (call.has("mems") || call.has("buffer")) mark_every_buffer_written();
    return;
  }
  const auto buffer_at = [&](const char* side) {
    return call.is_handle(side) ? Table<Buffer>::all().find(call.get(side)) : nullptr;
  };
  const auto queue = Table<Queue>::all().find(call.first());
  const auto source = buffer_at("src"),
             target = action == Action::unmap ? nullptr : buffer_at("dst");
  const auto from = source ? rows_of(call, "src", *source) : std::nullopt;
  const auto to = target ? rows_of(call, "dst", *target) : std::nullopt;
  const bool may_add = queue && call.has_plausible_waits();
  if (to && from && may_add && !source->storage->is_written(from->first, from->end()))
    copy_marks(call, *queue, *source->storage, *from, *target->storage, *to);
  else if (to)
    mark_rows(*target->storage, *to);
  else if (from && action == Action::map &&
           (call.get("flags") != CL_MAP_READ || is_pinned_memory(call, *source->storage)))
    mark_rows(*source->storage, *from);
  else if (from && may_add && action != Action::copy)
    check_download(call, queue, *source, *from);
}

}  // namespace clwhy::check
