#include "model/build/handles.hpp"

#include <algorithm>

#include "opencl/cl.hpp"

namespace clwhy::model::build {
namespace {

using Problem = Misuse::Problem;

// Platforms and devices outlive the program's references, and may be null to mean "the default".
bool is_permanent(Type type) { return type == Type::platform || type == Type::device; }

Type type_of_answer(uint64_t query) {
  switch (query) {
    case CL_QUEUE_CONTEXT:
    case CL_MEM_CONTEXT:
    case CL_SAMPLER_CONTEXT:
    case CL_PROGRAM_CONTEXT:
    case CL_KERNEL_CONTEXT:
    case CL_EVENT_CONTEXT: return Type::context;
    case CL_EVENT_COMMAND_QUEUE:
    case CL_QUEUE_DEVICE_DEFAULT: return Type::queue;
    case CL_MEM_ASSOCIATED_MEMOBJECT:
    case CL_IMAGE_BUFFER: return Type::mem;
    case CL_KERNEL_PROGRAM: return Type::program;
    default: return Type::nothing;
  }
}

}  // namespace

ObjectId Handles::find(uint64_t handle) const {
  Recent& known = recent(handle);
  if (known.handle == handle) return known.object;
  const auto found = objects_.find(handle);
  known = {handle, found == objects_.end() ? ObjectId() : found->second};
  return known.object;
}

void Handles::unbind(ObjectId object) {
  const uint64_t handle = model_.objects[object].handle;
  if (find(handle) != object) return;
  objects_.erase(handle);
  recent(handle) = {handle, {}};
}

// An unknown handle is taken for one of the live objects that a checkpoint had no room for.
bool Handles::recall(Type type) {
  trace::Forgotten* most = nullptr;
  for (auto& [key, forgotten] : model_.past.census.forgotten)
    if (key.process == process_.index() && key.type == type &&
        forgotten.alive + forgotten.recalled && (!most || forgotten.alive > most->alive))
      most = &forgotten;
  if (most && most->alive) {
    most->alive_bytes -= most->alive_bytes / most->alive;
    most->alive--;
    most->recalled++;
  }
  return most;
}

ObjectId Handles::adopt(uint64_t handle, Type type) {
  if (!handle) return {};
  const ObjectId known = find(handle);
  return known && model_.objects[known].type == type ? known : create(handle, type, {}, {});
}

ObjectId Handles::create(uint64_t handle, Type type, CallId created, ObjectId context) {
  return bind(handle, add_object(handle, type, created, context));
}

ObjectId Handles::create_event(uint64_t handle, CallId created, ObjectId context,
                               CommandId command) {
  return bind(handle,
              model_.objects.add({handle, created, {}, context, command.index(), 1, Type::event}));
}

ObjectId Handles::bind(uint64_t handle, ObjectId object) {
  recent(handle) = {handle, object};
  const ObjectId earlier = std::exchange(objects_[handle], object);
  if (earlier && model_.objects[earlier].type != model_.objects[object].type)
    displaced_[handle] = earlier;
  return object;
}

ObjectId Handles::add_object(uint64_t handle, Type type, CallId created, ObjectId context) {
  const ObjectId id(model_.objects.size());
  if (type == Type::context) context = id;
  return model_.objects.add({handle, created, {}, context, add_row(type, id), 1, type});
}

uint32_t Handles::add_row(Type type, ObjectId object) {
  const auto append = [](auto& table, auto row) {
    table.push_back(std::move(row));
    return static_cast<uint32_t>(table.size() - 1);
  };
  switch (type) {
    case Type::platform: return append(model_.platforms, Platform{});
    case Type::device: return append(model_.devices, Device{object});
    case Type::context: return append(model_.contexts, Context{});
    case Type::queue: return append(model_.queues, Queue{object});
    case Type::mem: return append(model_.memories, Memory{object});
    case Type::program: return append(model_.programs, Program{object});
    case Type::event: {
      Command stand_in{CallId(model_.calls.size() - 1)};
      stand_in.kind = CommandKind::foreign;
      stand_in.waits_begin = static_cast<uint32_t>(model_.wait_lists.size());
      return model_.commands.add(stand_in).index();
    }
    case Type::kernel: return 0;  // the unnamed function
    default: return ObjectId().index();
  }
}

void Handles::enter(OpenCall& call, ObjectId excused) {
  call.objects.fill({});
  call.listed.clear();
  call.misused = false;
  call.first_misuse = model_.misuses.size();
  if (call.signature().action == Action::release) excused = {};
  for (const int8_t parameter : call.layout->handles) {
    const trace::Parameter& declared = call.signature().parameters[parameter];
    if (declared.is_array())
      resolve_list(call, parameter, excused);
    else
      call.objects[parameter] =
          resolve(call, {{}, {}, parameter, -1, call.at(parameter)}, declared.type, excused);
  }
  if (call.has(Role::waits) || trace::enqueues(call.signature().action)) check_contexts(call);
  if (call.api() == Api::clSetKernelArgSVMPointer ||
      call.api() == Api::clSetKernelArgMemPointerINTEL)
    check_pointer(call, Role::pointer);
  if (call.api() == Api::clEnqueueSVMMap) check_pointer(call, Role::src);
  if (call.api() == Api::clEnqueueSVMMemFill) check_pointer(call, Role::dst);
  // The driver may hand the handle to another thread before this call returns.
  if (call.signature().action == Action::release) release(call);
}

void Handles::note_misuse(OpenCall& call, Misuse misuse) {
  misuse.call = call.id;
  if (misuse.object) misuse.released = model_.objects[misuse.object].released;
  model_.misuses.push_back(misuse);
  call.misused = true;
}

ObjectId Handles::resolve(OpenCall& call, Misuse place, Type type, ObjectId excused) {
  const uint64_t handle = place.handle;
  if (is_permanent(type)) return adopt(handle, type);
  ObjectId id = find(handle);
  const bool typed = id && model_.objects[id].type == type;
  if (typed && (!model_.objects[id].released || id == excused)) return id;

  // Commands of a command buffer take a null queue, and a native kernel takes null buffers.
  if (!handle && type == Type::queue && call.signature().parameters[0].type == Type::cmdbuf)
    return {};
  if (!handle && type == Type::mem && call.api() == Api::clEnqueueNativeKernel) return {};
  if (handle && (lenient_ || made_unseen_ >> static_cast<int>(type) & 1 || (!id && recall(type))))
    return create(handle, type, {}, {});
  if (const auto former = displaced_.find(handle); !typed && former != displaced_.end()) {
    const Object& object = model_.objects[former->second];
    if (object.type == type && object.released) id = former->second;
  }
  place.problem = !handle                                 ? Problem::null
                  : id && model_.objects[id].type == type ? Problem::released
                  : id && !model_.objects[id].released    ? Problem::wrong_type
                                                          : Problem::unknown;
  if (place.problem != Problem::unknown) place.object = id;
  note_misuse(call, place);
  // A released queue or buffer often still works, and the command then belongs to it.
  return typed && place.entry < 0 ? id : ObjectId();
}

ObjectId Handles::resolve_as(OpenCall& call, int parameter, uint64_t handle, Type type) {
  Misuse place{{}, Problem::other_context, static_cast<int8_t>(parameter), -1, handle};
  place.object = resolve(call, place, type, {});
  if (place.object && call.objects[0] && !call.misused) {
    const ObjectId own = model_.objects[call.objects[0]].context,
                   other = model_.objects[place.object].context;
    if (own && other && own != other) note_misuse(call, place);
  }
  return place.object;
}

void Handles::check_pointer(OpenCall& call, Role role) {
  if (freed_.empty() || lenient_ || allocation_at(call[role])) return;
  if (const ObjectId freed = holder_of(freed_, call[role]))
    note_misuse(
        call,
        {{}, Problem::released, static_cast<int8_t>(call.index(role)), -1, call[role], freed});
}

void Handles::resolve_list(OpenCall& call, int parameter, ObjectId excused) {
  const trace::Parameter& declared = call.signature().parameters[parameter];
  const bool counted = static_cast<uint32_t>(call.at(declared.counted_by)) != 0;
  const bool given = call.at(parameter) != 0;
  if (!counted && !given) return;
  const auto bytes = trace::Payload(call.inputs).find(parameter);
  if (!counted || !bytes) {
    const Problem problem = !counted ? Problem::list_without_count
                            : given  ? Problem::unreadable_list
                                     : Problem::count_without_list;
    return note_misuse(call, {{}, problem, static_cast<int8_t>(parameter), -1, call.at(parameter)});
  }
  const trace::List handles(*bytes);
  for (size_t i = 0; i < handles.size(); i++) {
    const Misuse place{{}, {}, static_cast<int8_t>(parameter), static_cast<int32_t>(i), handles[i]};
    call.listed.emplace_back(parameter, resolve(call, place, declared.type, excused));
  }
}

void Handles::check_contexts(OpenCall& call) {
  ObjectId expected;
  const auto check = [&](int parameter, int entry, ObjectId id) {
    const ObjectId context = id ? model_.objects[id].context : ObjectId();
    if (!expected) expected = context;
    if (context && context != expected)
      note_misuse(call, {{},
                         Problem::other_context,
                         static_cast<int8_t>(parameter),
                         entry,
                         model_.objects[id].handle,
                         id});
  };
  for (const int8_t parameter : call.layout->handles) check(parameter, -1, call.objects[parameter]);
  for (size_t i = 0, first = 0; i < call.listed.size(); i++) {
    if (call.listed[i].first != call.listed[first].first) first = i;
    check(call.listed[i].first, static_cast<int>(i - first), call.listed[i].second);
  }
}

void Handles::release(OpenCall& call) {
  if (!call.objects[0]) return;
  Object& object = model_.objects[call.objects[0]];
  // The count of an object of unknown origin is unknown too.
  if (is_permanent(object.type) || !object.created || object.released) return;
  // One that a query handed back lives on without the program's references.
  if (--object.references <= 0 && !revived_.count(call.objects[0])) object.released = call.id;
}

void Handles::leave(OpenCall& call, const trace::Record& result) {
  const Action action = call.signature().action;
  const bool succeeded = result[trace::call_return::status] == CL_SUCCESS;
  if (succeeded && call.misused) accept_strangers(call);
  if (!succeeded) doubt_revival(call, static_cast<int32_t>(result[trace::call_return::status]));
  if (succeeded && action == Action::query) note_answer(call, result[trace::call_return::value]);
  if (action != Action::retain || !succeeded || !call.objects[0]) return;
  Object& object = model_.objects[call.objects[0]];
  if (call.misused) return;
  object.references = std::max(object.references, 0) + 1;
  object.released = {};
}

// A driver that accepts an unknown handle knows it, from an extension that is not recorded. Wait
// lists are the exception: some drivers accept anything there.
void Handles::accept_strangers(OpenCall& call) {
  auto& misuses = model_.misuses;
  const auto accepted = [&](const Misuse& misuse) {
    if (misuse.call != call.id || misuse.problem != Problem::unknown) return false;
    const Type type = call.signature().parameters[misuse.parameter].type;
    if (!trace::is_handle(type) || misuse.parameter == call.index(Role::waits)) return false;
    const ObjectId adopted = create(misuse.handle, type, {}, {});
    if (misuse.entry < 0) call.objects[misuse.parameter] = adopted;
    return true;
  };
  const auto first =
      misuses.begin() + static_cast<ptrdiff_t>(std::min(call.first_misuse, misuses.size()));
  misuses.erase(std::remove_if(first, misuses.end(), accepted), misuses.end());
}

// Objects keep others alive, and a query hands those back even after the program's last release.
void Handles::note_answer(const OpenCall& call, uint64_t answer) {
  if (!answer) return;
  if (call.signature().result == Type::pointer) return note_entry_point(call.text(Role::name));
  const Type type = call.has(Role::value) ? type_of_answer(call[Role::name]) : Type::nothing;
  if (type == Type::nothing) return;
  const ObjectId id = adopt(answer, type);
  if (const CallId released = std::exchange(model_.objects[id].released, {}))
    revived_[id] = released;
}

// Some drivers hand such an object back, and then refuse it all the same.
void Handles::doubt_revival(OpenCall& call, int32_t status) {
  const auto found = revived_.find(call.objects[0]);
  if (found == revived_.end() || model_.objects[found->first].references > 0) return;
  const Type type = model_.objects[found->first].type;
  if (status != (type == Type::context ? CL_INVALID_CONTEXT
                 : type == Type::queue ? CL_INVALID_COMMAND_QUEUE
                 : type == Type::mem   ? CL_INVALID_MEM_OBJECT
                                       : CL_INVALID_PROGRAM))
    return;
  model_.misuses.insert(
      std::ranges::upper_bound(model_.misuses, call.id, {}, &Misuse::call),
      {call.id, Problem::released, 0, -1, call.at(0), found->first, found->second});
  call.misused = true;
}

// An extension that is not recorded makes objects unseen, perhaps with the handles of released
// ones.
void Handles::note_entry_point(std::string_view name) {
  if (Api api{}; trace::find_api_or_alias(name, api)) return;
  if (name.starts_with("clEnqueue") || name.starts_with("clCreateEvent"))
    made_unseen_ |= 1 << static_cast<int>(Type::event);
  if (name.starts_with("clCreateFrom") || name.starts_with("clCreateBuffer") ||
      name.starts_with("clCreateImage") || name.starts_with("clImport"))
    made_unseen_ |= 1 << static_cast<int>(Type::mem);
}

ObjectId Handles::allocate(uint64_t address, CallId created, ObjectId context) {
  freed_.erase(address);
  return allocations_[address] = add_object(address, Type::mem, created, context);
}

ObjectId Handles::enter_free(OpenCall& call) {
  const uint64_t address = call[Role::pointer];
  const auto freed = freed_.find(address);
  if (freed == freed_.end() || lenient_) return free(address, call.id);
  note_misuse(call, {{},
                     Problem::released,
                     static_cast<int8_t>(call.index(Role::pointer)),
                     -1,
                     address,
                     freed->second});
  return freed->second;
}

ObjectId Handles::free(uint64_t address, CallId call) {
  const auto node = allocations_.extract(address);
  if (!node) return {};
  freed_[address] = node.mapped();
  model_.objects[node.mapped()].released = call;
  model_.objects[node.mapped()].references = 0;
  return node.mapped();
}

ObjectId Handles::allocation_at(uint64_t address) const { return holder_of(allocations_, address); }

ObjectId Handles::holder_of(const std::map<uint64_t, ObjectId>& blocks, uint64_t address) const {
  auto found = blocks.upper_bound(address);
  if (found == blocks.begin()) return {};
  --found;
  return address - found->first < model_.memory(found->second).size ? found->second : ObjectId();
}

}  // namespace clwhy::model::build
