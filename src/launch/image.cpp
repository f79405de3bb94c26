#include "launch/command.hpp"

#include "opencl/names.hpp"

namespace clwhy {

using detail::Command;
using detail::fail;
using detail::Handle;
using detail::Internals;
using detail::state_of;

namespace {

std::string size_text(const Range& range) {
  const auto [x, y, z] = range.sizes();
  return opencl::to_string({x, y, z}, range.dimensions());
}

cl_mem create_image(const detail::ContextState& context, cl_mem_flags flags,
                    const cl_image_format& format, const Range& size, cl_int& status) {
  const auto [width, height, depth] = size.sizes();
#if CLWHY_LINKS_OPENCL_1_2
  if (context.device.has_1_2) {
    constexpr cl_mem_object_type types[] = {CL_MEM_OBJECT_IMAGE1D, CL_MEM_OBJECT_IMAGE2D,
                                            CL_MEM_OBJECT_IMAGE3D};
    const cl_image_desc description{types[size.dimensions() - 1], width, height, depth};
    return clCreateImage(context.handle.get(), flags, &format, &description, nullptr, &status);
  }
#endif
  if (size.dimensions() == 1)
    fail(CL_INVALID_OPERATION, "cannot create an image", "one dimension needs OpenCL 1.2");
  return size.dimensions() == 2 ? clCreateImage2D(context.handle.get(), flags, &format, width,
                                                  height, 0, nullptr, &status)
                                : clCreateImage3D(context.handle.get(), flags, &format, width,
                                                  height, depth, 0, 0, nullptr, &status);
}

void require_pixels(const Command& command, const ImageRegion& image, std::size_t bytes,
                    bool exact) {
  if (exact ? bytes == image.size_bytes() : bytes >= image.size_bytes()) return;
  command.refuse(CL_INVALID_VALUE, size_text(image.range()) + " pixels take " +
                                       detail::counted(image.size_bytes(), "byte") +
                                       ", and the other side has " + std::to_string(bytes));
}

}  // namespace

void detail::describe_image(MemoryState& image, cl_mem_object_type type) {
  const auto size = [&](cl_image_info side) {
    return query<std::size_t>(clGetImageInfo, image.handle.get(), side);
  };
  image.format = query<cl_image_format>(clGetImageInfo, image.handle.get(), CL_IMAGE_FORMAT);
  const std::size_t width = size(CL_IMAGE_WIDTH);
  switch (type) {
    case CL_MEM_OBJECT_IMAGE1D_ARRAY: image.image_size = {width, size(CL_IMAGE_ARRAY_SIZE)}; break;
    case CL_MEM_OBJECT_IMAGE2D: image.image_size = {width, size(CL_IMAGE_HEIGHT)}; break;
    case CL_MEM_OBJECT_IMAGE2D_ARRAY:
      image.image_size = {width, size(CL_IMAGE_HEIGHT), size(CL_IMAGE_ARRAY_SIZE)};
      break;
    case CL_MEM_OBJECT_IMAGE3D:
      image.image_size = {width, size(CL_IMAGE_HEIGHT), size(CL_IMAGE_DEPTH)};
      break;
    default: image.image_size = width;
  }
}

Image Context::image(cl_image_format format, const Range& size, Access access) const {
  const std::string action =
      "cannot create a " + size_text(size) + " image of " +
      opencl::image_format_name(format.image_channel_order, format.image_channel_data_type);
  if (!detail::query<cl_bool>(clGetDeviceInfo, state_of(*this).device.id,
                              CL_DEVICE_IMAGE_SUPPORT)) {
    fail(CL_INVALID_OPERATION, action, "the device has no images");
  }
  if (size.empty() || size.has_offset())
    fail(CL_INVALID_IMAGE_SIZE, action, "it needs a size above 0, without an offset");
  const auto memory = detail::allocate(state_, 0, 0);
  cl_int status = CL_SUCCESS;
  memory->handle =
      Handle(create_image(*state_, detail::access_flags(access), format, size, status));
  if (status != CL_SUCCESS) fail(status, action);
  memory->format = format;
  memory->image_size = size;
  Image image = Internals::make_image(memory);
  memory->capacity = image.size_bytes();
  return image;
}

cl_image_format ImageRegion::format() const { return state_of(*this).format; }

std::size_t ImageRegion::size_bytes() const {
  const auto [width, height, depth] = range_.sizes();
  return width * height * depth *
         opencl::pixel_size(format().image_channel_order, format().image_channel_data_type);
}

Image Image::wrap(const Context& context, cl_mem image) {
  auto memory = detail::adopt(Internals::share(context), image);
  if (!memory->is_image()) fail(CL_INVALID_MEM_OBJECT, "cannot wrap an image", "it is a buffer");
  return Internals::make_image(std::move(memory));
}

cl_mem Image::get() const noexcept { return state_ ? state_->handle.get() : nullptr; }

cl_mem Image::release() {
  if (state_) state_->wrapped = true;
  return detail::give_up(state_, get());
}

ImageRegion Image::region(const Range& window) const {
  state_of(*this);
  for (unsigned d = 0; d < 3; ++d) {
    const std::size_t side = range_.sizes()[d];
    if (window.offset()[d] <= side && window.sizes()[d] <= side - window.offset()[d]) continue;
    fail(CL_INVALID_VALUE,
         "cannot take " + size_text(window) + " pixels of a " + size_text(range_) + " image",
         "from offset " + std::to_string(window.offset()[d]) + " they pass its edge in dimension " +
             std::to_string(d));
  }
  ImageRegion part = static_cast<const ImageRegion&>(*this);
  part.range_ = window;
  return part;
}

Event Queue::host_image(Direction direction, const ImageRegion& image, HostBytes host,
                        const EventList& conditions) const {
  Command command(*this, conditions,
                  direction == Direction::read ? "cannot read an image" : "cannot write an image");
  require_pixels(command, image, host.size, direction == Direction::write);
  const Range& box = image.range();
  if (box.empty()) return command.no_work();
  const auto enqueue = [&](auto function) {
    return command.enqueue(function, command.use(image), CL_FALSE, box.offset().data(),
                           box.sizes().data(), 0, 0, host.data);
  };
  return direction == Direction::read ? enqueue(clEnqueueReadImage) : enqueue(clEnqueueWriteImage);
}

Event Queue::copy(const ImageRegion& from, const ImageRegion& to,
                  const EventList& conditions) const {
  Command command(*this, conditions, "cannot copy an image");
  for (unsigned d = 0; d < 3; ++d) {
    if (from.range().sizes()[d] <= to.range().sizes()[d]) continue;
    command.refuse(CL_INVALID_VALUE,
                   size_text(from.range()) + " pixels do not fit in " + size_text(to.range()));
  }
  if (from.range().empty()) return command.no_work();
  return command.enqueue(clEnqueueCopyImage, command.use(from), command.use(to),
                         from.range().offset().data(), to.range().offset().data(),
                         from.range().sizes().data());
}

Event Queue::copy(const ImageRegion& from, const Bytes& to, const EventList& conditions) const {
  Command command(*this, conditions, "cannot copy an image to a buffer");
  require_pixels(command, from, to.size_bytes(), false);
  if (from.range().empty()) return command.no_work();
  return command.enqueue(clEnqueueCopyImageToBuffer, command.use(from), command.use(to),
                         from.range().offset().data(), from.range().sizes().data(),
                         Internals::offset(to));
}

Event Queue::copy(const Bytes& from, const ImageRegion& to, const EventList& conditions) const {
  Command command(*this, conditions, "cannot copy a buffer to an image");
  require_pixels(command, to, from.size_bytes(), true);
  if (to.range().empty()) return command.no_work();
  return command.enqueue(clEnqueueCopyBufferToImage, command.use(from), command.use(to),
                         Internals::offset(from), to.range().offset().data(),
                         to.range().sizes().data());
}

Event Queue::fill(const ImageRegion& target, [[maybe_unused]] const std::array<double, 4>& color,
                  const EventList& conditions) const {
  Command command(*this, conditions, "cannot fill an image");
  if (target.range().empty()) return command.no_work();
#if CLWHY_LINKS_OPENCL_1_2
  if (command.device().has_1_2) {
    const cl_channel_type type = target.format().image_channel_data_type;
    const bool integer = type >= CL_SIGNED_INT8 && type <= CL_UNSIGNED_INT32;
    cl_float reals[4] = {};
    cl_uint integers[4] = {};
    for (int n = 0; n < 4; ++n) {
      reals[n] = static_cast<cl_float>(color[n]);
      if (integer) integers[n] = static_cast<cl_uint>(static_cast<std::int64_t>(color[n]));
    }
    return command.enqueue(clEnqueueFillImage, command.use(target),
                           integer ? static_cast<void*>(integers) : reals,
                           target.range().offset().data(), target.range().sizes().data());
  }
#endif
  command.refuse(CL_INVALID_OPERATION, "it needs OpenCL 1.2; write the pixels instead");
}

Sampler Context::sampler(cl_addressing_mode addressing, cl_filter_mode filter,
                         bool normalized) const {
  cl_int status = CL_SUCCESS;
  Handle sampler(
      clCreateSampler(state_of(*this).handle.get(), normalized, addressing, filter, &status));
  detail::check(status, "cannot create a sampler");
  return Sampler::wrap(sampler.get());
}

Sampler Sampler::wrap(cl_sampler sampler) {
  return Internals::make<Sampler>(std::make_shared<detail::SamplerState>(
      detail::SamplerState{Handle<cl_sampler>::retain(sampler)}));
}

cl_sampler Sampler::get() const noexcept { return state_ ? state_->handle.get() : nullptr; }
cl_sampler Sampler::release() { return detail::give_up(state_, get()); }

}  // namespace clwhy
