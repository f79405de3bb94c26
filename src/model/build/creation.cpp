#include "model/build/creation.hpp"

#include <algorithm>

#include "opencl/cl.hpp"
#include "opencl/names.hpp"

namespace clwhy::model::build {
namespace {

Memory::Image image_of(const OpenCall& call) {
  const trace::List format = call.list(Role::format), desc = call.list(Role::desc);
  Memory::Image image{static_cast<uint32_t>(desc[0]), static_cast<uint32_t>(format[0]),
                      static_cast<uint32_t>(format[1])};
  image.pixel_bytes =
      static_cast<uint32_t>(opencl::pixel_size(image.channel_order, image.channel_type));
  if (call.has(Role::desc)) {
    const bool flat =
        image.type == CL_MEM_OBJECT_IMAGE1D || image.type == CL_MEM_OBJECT_IMAGE1D_BUFFER;
    image.width = desc[1];
    image.height = image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY ? desc[4] : flat ? 1 : desc[2];
    image.depth = image.type == CL_MEM_OBJECT_IMAGE2D_ARRAY ? desc[4]
                  : image.type == CL_MEM_OBJECT_IMAGE3D     ? desc[3]
                                                            : 1;
  } else {
    image.type = call.has(Role::depth) ? CL_MEM_OBJECT_IMAGE3D : CL_MEM_OBJECT_IMAGE2D;
    image.width = call[Role::width];
    image.height = call[Role::height];
    image.depth = call[Role::depth];
  }
  for (uint64_t* side : {&image.width, &image.height, &image.depth})
    *side = std::max<uint64_t>(*side, 1);
  return image;
}

Program::Origin origin_of(Api api) {
  switch (api) {
    case Api::clCreateProgramWithSource: return Program::Origin::source;
    case Api::clCreateProgramWithBinary: return Program::Origin::binary;
    case Api::clCreateProgramWithBuiltInKernels: return Program::Origin::built_in;
    case Api::clLinkProgram: return Program::Origin::linked;
    default: return Program::Origin::il;
  }
}

}  // namespace

ObjectId Creation::add_results(OpenCall& call, const trace::Record& result) {
  if (!result.payload.bytes().empty()) add_listed_results(call, result);
  const uint64_t handle = result[trace::call_return::value];
  const Type type = call.signature().result;
  if (handle && call.signature().action == Action::allocate) return add_allocation(call, handle);
  if (!handle || !trace::is_handle(type)) return {};

  // Asking again for the default device queue gives the same one, with one more reference.
  const ObjectId known = type == Type::queue ? handles_.find(handle) : ObjectId();
  if (known && model_.objects[known].type == type && !model_.objects[known].released &&
      model_.queue(known).flags & CL_QUEUE_ON_DEVICE_DEFAULT) {
    model_.objects[known].references++;
    return known;
  }
  const ObjectId id = handles_.create(handle, type, call.id, context_of(call));
  const uint32_t row = model_.objects[id].detail;
  switch (type) {
    case Type::context:
      call.for_each_listed(
          Role::devices, [&](ObjectId device) { model_.contexts[row].devices.push_back(device); });
      break;
    case Type::queue: describe_queue(call, id); break;
    case Type::mem: describe_memory(call, model_.memories[row]); break;
    case Type::program: describe_program(call, model_.programs[row]); break;
    case Type::kernel:
      if (call.object(Role::kernel))
        model_.objects[id].detail = model_.objects[call.object(Role::kernel)].detail;
      else
        model_.objects[id].detail =
            catalog_.function(call.object(Role::program), call.text(Role::name)).index();
      break;
    case Type::event:
      model_.commands[CommandId(row)].call = call.id;
      if (call.api() == Api::clCreateUserEvent)
        model_.commands[CommandId(row)].kind = CommandKind::user_event;
      break;
    case Type::cmdbuf:
      call.for_each_listed(Role::queues,
                           [&](ObjectId queue) { model_.objects[id].detail = queue.index(); });
      break;
    default: break;
  }
  return id;
}

ObjectId Creation::context_of(const OpenCall& call) const {
  for (const ObjectId object : call.objects)
    if (object && model_.objects[object].context) return model_.objects[object].context;
  for (const auto& [parameter, object] : call.listed)
    if (object && model_.objects[object].context) return model_.objects[object].context;
  return {};
}

void Creation::add_listed_results(OpenCall& call, const trace::Record& result) {
  if (result[trace::call_return::status] != CL_SUCCESS) return;
  for (int i = 0; i < call.signature().count; i++) {
    const trace::Parameter& parameter = call.signature().parameters[i];
    if (!parameter.output || !parameter.is_array() || !trace::is_handle(parameter.type)) continue;
    const trace::List made = result.payload.list(i);
    for (size_t entry = 0; entry < made.size() && made[entry]; entry++) {
      const ObjectId id =
          call.signature().action == Action::create
              ? handles_.create(made[entry], parameter.type, call.id, context_of(call))
              : handles_.adopt(made[entry], parameter.type);
      // A kernel's name follows in a property.
      if (parameter.type == Type::kernel)
        model_.objects[id].detail =
            catalog_.function(call.object(Role::program), model_.kernel_names[0]).index();
      if (parameter.type == Type::device && call.object(Role::platform))
        model_.devices[model_.objects[id].detail].platform = call.object(Role::platform);
      call.listed.emplace_back(i, id);
    }
  }
}

ObjectId Creation::add_allocation(const OpenCall& call, uint64_t address) {
  const ObjectId id = handles_.allocate(address, call.id, context_of(call));
  Memory& memory = model_.memories.back();
  memory.form = call.api() == Api::clSVMAlloc              ? Memory::Form::svm
                : call.api() == Api::clHostMemAllocINTEL   ? Memory::Form::usm_host
                : call.api() == Api::clDeviceMemAllocINTEL ? Memory::Form::usm_device
                                                           : Memory::Form::usm_shared;
  memory.flags = call[Role::flags];
  memory.size = call[Role::size];
  return id;
}

void Creation::describe_queue(const OpenCall& call, ObjectId queue) {
  uint64_t flags = call[Role::flags];
  const trace::List properties = call.list(Role::properties);
  for (size_t i = 0; i < properties.size(); i += 2)
    if (properties[i] == CL_QUEUE_PROPERTIES) flags = properties[i + 1];
  set_queue_flags(queue, flags);
  set_queue_device(queue, call.object(Role::device));
}

void Creation::set_queue_flags(ObjectId queue, uint64_t flags) {
  Queue& row = model_.queues[model_.objects[queue].detail];
  row.flags = flags;
  row.out_of_order = flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
  row.profiling = flags & CL_QUEUE_PROFILING_ENABLE;
}

void Creation::set_queue_device(ObjectId queue, ObjectId device) {
  model_.queues[model_.objects[queue].detail].device = device;
  if (device) model_.devices[model_.objects[device].detail].used = true;
}

void Creation::describe_memory(const OpenCall& call, Memory& memory) {
  memory.flags = call[Role::flags];
  memory.size = call[Role::size];
  // With these flags of Imagination, Qualcomm and Xilinx, it points to a descriptor of the memory.
  constexpr uint64_t host_is_descriptor = 1U << 28 | 1U << 29 | 1U << 31;
  memory.host = memory.flags & host_is_descriptor ? 0 : call[Role::host];
  if (call.has(Role::parent)) {
    memory.form = Memory::Form::sub_buffer;
    memory.parent = call.object(Role::parent);
    memory.offset = call.list(Role::region)[0];
    memory.size = call.list(Role::region)[1];
  } else if (call.has(Role::format)) {
    memory.form = Memory::Form::image;
    memory.image = image_of(call);
    memory.size =
        memory.image.width * memory.image.height * memory.image.depth * memory.image.pixel_bytes;
    const ObjectId backing = handles_.find(call.list(Role::desc)[9]);
    if (backing < memory.object && model_.objects[backing].type == Type::mem)
      memory.parent = backing;
  } else if (call.has(Role::packets)) {
    memory.form = Memory::Form::pipe;
    memory.size = call[Role::packet_size] * call[Role::packets];
  } else if (!call.has(Role::host)) {
    memory.shared = true;
    if (call.api() != Api::clCreateFromGLBuffer && call.api() != Api::clImportMemoryARM)
      memory.form = Memory::Form::image;
  }
  for (const uint64_t inherited : std::initializer_list<uint64_t>{
           CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY,
           CL_MEM_HOST_NO_ACCESS | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY})
    if (memory.parent && !(memory.flags & inherited))
      memory.flags |= model_.memory(memory.parent).flags & inherited;
}

void Creation::describe_program(const OpenCall& call, Program& program) {
  program.origin = origin_of(call.api());
  const trace::List code = call.list(Role::code);
  for (size_t i = 0; i + 2 < code.size(); i += 3)
    program.code.push_back(catalog_.code({code[i], code[i + 1]}, code[i + 2]));
  if (program.origin == Program::Origin::binary) catalog_.link_to_origin(program);
  call.for_each_listed(Role::inputs, [&](ObjectId input) { program.inputs.push_back(input); });
  if (call.api() == Api::clLinkProgram) add_build(call, program.object);
}

void Creation::add_build(const OpenCall& call, ObjectId program) {
  auto prepared = next_builds_.extract(call[Role::program]);
  if (!program) return;
  Program::Build build = prepared ? std::move(prepared.mapped()) : Program::Build();
  build.call = call.id;
  build.options = call.text(Role::options);
  const trace::List names = call.list(Role::header_names);
  size_t at = 0;
  for (const auto& [parameter, header] : call.listed) {
    if (parameter != call.index(Role::headers)) continue;
    const BlobId name = catalog_.code({names[at], names[at + 1]}, names[at + 2]);
    at += 3;
    if (header && !model_.program(header).code.empty())
      build.headers.push_back({model_.blobs[name].bytes, model_.program(header).code[0], true});
  }
  model_.programs[model_.objects[program].detail].builds.push_back(std::move(build));
}

void Creation::add_build_input(const trace::Record& record) {
  namespace header = trace::header;
  Program::Build& build = next_builds_[record[header::program]];
  const std::string path(record.payload.text(header::path));
  if (record.kind == trace::Kind::build_directory) {
    build = {.directory = path, .headers_recorded = true};
    return;
  }
  switch (static_cast<header::State>(record[header::state])) {
    case header::State::stored: {
      const BlobId blob = catalog_.code({record[header::hash_low], record[header::hash_high]},
                                        record[header::size]);
      if (model_.blobs[blob].whole()) return build.headers.push_back({path, blob});
      return build.missing_headers.push_back("the trace has lost the contents of " + path);
    }
    case header::State::over_limit:
      return build.missing_headers.push_back(
          path + " was past the limit of 4,096 headers and 64 MiB for one build");
    case header::State::unresolved:
      return build.missing_headers.push_back("clwhy could not tell which file `#include " + path +
                                             "` names");
    default:
      build.missing_headers.push_back((path.empty() ? "a header" : path) + " could not be read");
  }
}

}  // namespace clwhy::model::build
