#include "experiment/launch/device_memory.hpp"

namespace clwhy::experiment {
namespace {

constexpr cl_mem_flags access_flags = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;

// As floats these are near 0.75, so that arithmetic on them leaves a mark.
const std::string& guard_pattern() {
  static const std::string pattern(64 << 10, '\x3f');
  return pattern;
}

}  // namespace

DeviceMemory::DeviceMemory(const Cl& cl, const Device& device, cl_context context,
                           cl_command_queue queue, const Subject& subject, const Inputs& inputs,
                           Guards guards)
    : cl_(cl),
      context_(context),
      queue_(queue),
      subject_(subject),
      inputs_(inputs),
      guard_bytes_(guards == Guards::added ? guard_pattern().size() : 0) {
  const bool has_svm =
      probe::DeviceQueries{{cl.library}, device.id}.number<cl_bitfield>(CL_DEVICE_SVM_CAPABILITIES);
  for (const Store& store : subject.stores) {
    const bool allocated = subject.model.memory(store.root).form >= model::Memory::Form::svm;
    const bool shared = allocated && has_svm && allocate(store);
    if (allocated && !shared && subject.follows_pointers)
      throw DriverRefused("the kernel may follow pointers, and the device has no SVM for them");
    guarded_.push_back((shared || make_store(store)) && guard_bytes_);
  }
  for (size_t index = 0; index < guarded_.size(); index++) {
    restore(index);
    if (guarded_[index])
      move_bytes(index, subject.stores[index].size, guard_pattern().size(), guard_pattern().data(),
                 nullptr);
  }
}

// With a guard. False if the driver refuses.
bool DeviceMemory::allocate(const Store& store) {
  void* block = cl_.clSVMAlloc(context_, CL_MEM_READ_WRITE, store.size + guard_bytes_, 0);
  if (!block) return false;
  allocations_[store.root].reset(static_cast<char*>(block),
                                 [this](char* it) { cl_.clSVMFree(context_, it); });
  addresses_.add(subject_.model.objects[store.root].handle, store.size,
                 reinterpret_cast<uintptr_t>(block));
  return true;
}

std::string DeviceMemory::relocated(std::string_view recorded) const {
  std::string bytes(recorded);
  addresses_.to_replay.apply(bytes);
  return bytes;
}

std::vector<void*> DeviceMemory::allocations() const {
  std::vector<void*> blocks;
  blocks.reserve(allocations_.size());
  for (const auto& [object, block] : allocations_) blocks.push_back(block.get());
  return blocks;
}

// As a buffer or an image. True if it has a guard.
bool DeviceMemory::make_store(const Store& store) {
  const model::Memory& memory = subject_.model.memory(store.root);
  const cl_mem_flags flags = memory.flags & (access_flags | CL_MEM_ALLOC_HOST_PTR);
  const auto buffer = [&](size_t size) {
    return keep(create("clCreateBuffer", cl_.clReleaseMemObject, cl_.clCreateBuffer, context_,
                       flags, size, nullptr));
  };
  void*& handle = handles_[{store.root, 0}];
  try {
    if (!store.is_image && !store.read_only) handle = buffer(store.size + guard_bytes_);
  } catch (const DriverRefused&) {  // it is as large as a buffer can be, and goes unguarded
  }
  if (handle) return true;
  handle = store.is_image ? make_image(memory, nullptr) : buffer(store.size);
  return false;
}

cl_mem DeviceMemory::keep(Owned<cl_mem> memory) {
  return memories_.emplace_back(std::move(memory)).get();
}

cl_mem DeviceMemory::make_image(const model::Memory& memory, cl_mem backing) {
  const model::Memory::Image& image = memory.image;
  const cl_image_format format{image.channel_order, image.channel_type};
  cl_image_desc description{image.type, image.width, image.height, image.depth};
  description.image_array_size =
      image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? image.height : image.depth;
  description.buffer = backing;
  const model::CallDetail* made =
      subject_.model.detail(subject_.model.objects[memory.object].created);
  if (backing && made) description.image_row_pitch = made->list("desc")[5];
  return keep(create("clCreateImage", cl_.clReleaseMemObject, cl_.clCreateImage, context_,
                     memory.flags & access_flags, &format, &description, nullptr));
}

cl_mem DeviceMemory::make_part(cl_mem parent, cl_mem_flags flags, cl_buffer_region region) {
  return keep(create("clCreateSubBuffer", cl_.clReleaseMemObject, cl_.clCreateSubBuffer, parent,
                     flags & access_flags, CL_BUFFER_CREATE_TYPE_REGION, &region));
}

cl_mem DeviceMemory::memory_of(model::ObjectId object) {
  void*& handle = handles_[{object, 0}];
  if (handle) return static_cast<cl_mem>(handle);
  const model::Memory& memory = subject_.model.memory(object);
  if (!memory.parent || !(memory.parent < object)) throw DriverRefused("an argument is unknown");
  cl_mem parent = memory_of(memory.parent);
  handle = memory.form == model::Memory::Form::image
               ? make_image(memory, parent)
               : make_part(parent, memory.flags, {memory.offset, memory.size});
  return static_cast<cl_mem>(handle);
}

cl_sampler DeviceMemory::make_sampler(model::ObjectId object) {
  const model::CallDetail* made = subject_.model.detail(subject_.model.objects[object].created);
  if (!made) throw DriverRefused("a sampler was made before the recording began");
  std::map<uint64_t, cl_uint> traits = {{CL_SAMPLER_NORMALIZED_COORDS, CL_TRUE},
                                        {CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_CLAMP},
                                        {CL_SAMPLER_FILTER_MODE, CL_FILTER_NEAREST}};
  if (made->api == trace::Api::clCreateSampler)
    traits = {{CL_SAMPLER_NORMALIZED_COORDS, made->argument("normalized")},
              {CL_SAMPLER_ADDRESSING_MODE, made->argument("addressing")},
              {CL_SAMPLER_FILTER_MODE, made->argument("filter")}};
  const trace::List properties = made->list("properties");
  for (size_t i = 0; i + 1 < properties.size(); i += 2) traits[properties[i]] = properties[i + 1];
  return samplers_
      .emplace_back(create("clCreateSampler", cl_.clReleaseSampler, cl_.clCreateSampler, context_,
                           traits[CL_SAMPLER_NORMALIZED_COORDS], traits[CL_SAMPLER_ADDRESSING_MODE],
                           traits[CL_SAMPLER_FILTER_MODE]))
      .get();
}

void* DeviceMemory::pointer_of(const model::Argument& argument) const {
  const auto allocation = allocations_.find(argument.object);
  if (allocation == allocations_.end()) return nullptr;
  return allocation->second.get() +
         (argument.value - subject_.model.objects[argument.object].handle);
}

void* DeviceMemory::handle_of(const model::Argument& argument) {
  using Form = model::Argument::Form;
  if (!argument.object) return nullptr;
  const uint64_t offset = argument.form == Form::pointer
                              ? argument.value - subject_.model.objects[argument.object].handle
                              : 0;
  void*& handle = handles_[{argument.object, offset}];
  if (handle) return handle;
  if (argument.form == Form::sampler) return handle = make_sampler(argument.object);
  if (!offset) return memory_of(argument.object);
  return handle = make_part(memory_of(argument.object), 0,
                            {offset, subject_.model.memory(argument.object).size - offset});
}

void DeviceMemory::move_bytes(size_t store, size_t offset, size_t size, const char* from,
                              char* into) {
  const model::ObjectId root = subject_.stores[store].root;
  if (const auto allocation = allocations_.find(root); allocation != allocations_.end()) {
    char* at = allocation->second.get() + offset;
    return require(cl_.clEnqueueSVMMemcpy(queue_, CL_TRUE, from ? at : into, from ? from : at, size,
                                          0, nullptr, nullptr),
                   "a transfer");
  }
  cl_mem memory = memory_of(root);
  if (!subject_.stores[store].is_image)
    return require(from ? cl_.clEnqueueWriteBuffer(queue_, memory, CL_TRUE, offset, size, from, 0,
                                                   nullptr, nullptr)
                        : cl_.clEnqueueReadBuffer(queue_, memory, CL_TRUE, offset, size, into, 0,
                                                  nullptr, nullptr),
                   "a transfer");
  const model::Memory::Image& image = subject_.model.memory(root).image;
  const size_t origin[3] = {}, region[3] = {image.width, image.height, image.depth};
  require(from ? cl_.clEnqueueWriteImage(queue_, memory, CL_TRUE, origin, region, 0, 0, from, 0,
                                         nullptr, nullptr)
               : cl_.clEnqueueReadImage(queue_, memory, CL_TRUE, origin, region, 0, 0, into, 0,
                                        nullptr, nullptr),
          "a transfer");
}

void DeviceMemory::write(size_t store, std::string_view bytes) {
  move_bytes(store, 0, bytes.size(), allocations_.empty() ? bytes.data() : relocated(bytes).c_str(),
             nullptr);
}

void DeviceMemory::read(size_t store, std::string& bytes) {
  bytes.resize(subject_.stores[store].size);
  move_bytes(store, 0, bytes.size(), nullptr, bytes.data());
  addresses_.to_recording.apply(bytes);
}

bool DeviceMemory::overran(size_t store) {
  if (!guarded_[store]) return false;
  std::string found(guard_pattern().size(), '\0');
  move_bytes(store, subject_.stores[store].size, found.size(), nullptr, found.data());
  return found != guard_pattern();
}

}  // namespace clwhy::experiment
