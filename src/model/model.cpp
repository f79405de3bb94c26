#include "model/model.hpp"

#include <algorithm>

#include "opencl/cl.hpp"

namespace clwhy::model {
namespace {

template <class Rows>
auto row_of_call(const Rows& rows, CallId call) {
  const auto found = std::lower_bound(rows.begin(), rows.end(), call,
                                      [](const auto& row, CallId id) { return row.call < id; });
  return found != rows.end() && found->call == call ? &*found : nullptr;
}

opencl::Sizes sizes_from(const Properties::Value* value) {
  opencl::Sizes sizes{};
  if (value)
    std::copy_n(value->list.begin(), std::min(value->list.size(), sizes.size()), sizes.begin());
  return sizes;
}

opencl::DeviceLimits device_limits(const Properties& device) {
  opencl::DeviceLimits limits;
  limits.version = opencl::parse_version(device.text(CL_DEVICE_VERSION));
  if (const uint64_t dimensions = device.number(CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS))
    limits.max_dimensions = static_cast<unsigned>(dimensions);
  limits.address_bits = static_cast<unsigned>(device.number(CL_DEVICE_ADDRESS_BITS));
  limits.max_group_size = device.number(CL_DEVICE_MAX_WORK_GROUP_SIZE);
  limits.max_item_sizes = sizes_from(device.find(CL_DEVICE_MAX_WORK_ITEM_SIZES));
  limits.local_memory = device.number(CL_DEVICE_LOCAL_MEM_SIZE);
  limits.non_uniform_groups =
      limits.version / 100 == 2 || device.number(CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT) ||
      device.text(CL_DEVICE_EXTENSIONS).find("cl_arm_non_uniform_work_group_size") !=
          std::string::npos;
  return limits;
}

}  // namespace

std::string Run::fact(std::string_view key) const {
  const std::vector<std::string> all = all_facts(key);
  return all.empty() ? "" : all[0];
}

std::vector<std::string> Run::all_facts(std::string_view key) const {
  std::vector<std::string> values;
  for (const auto& [name, value] : facts)
    if (name == key) values.push_back(value);
  return values;
}

const Site::Address* Site::shown_address() const {
  for (const Address& address : addresses)
    if (address.module == shown.module) return &address;
  return nullptr;
}

uint64_t CallDetail::argument(std::string_view name) const {
  const int index = trace::signature_of(api).find(name);
  return index == trace::no_parameter ? 0 : arguments[index];
}

ObjectId CallDetail::object(std::string_view name) const {
  const int index = trace::signature_of(api).find(name);
  return index == trace::no_parameter ? ObjectId() : objects[index];
}

std::optional<std::string_view> CallDetail::input(std::string_view name) const {
  return trace::Payload(inputs).find(trace::signature_of(api).find(name));
}

std::span<const ObjectId> CallDetail::object_list(std::string_view name) const {
  const int index = trace::signature_of(api).find(name);
  for (const auto& [parameter, list] : object_lists)
    if (parameter == index) return list;
  return {};
}

uint64_t Model::number_of(ObjectId id) const {
  if (const auto found = past.object_numbers.find(id); found != past.object_numbers.end())
    return found->second;
  return objects[id].detail + 1 + past.rows_left_out[static_cast<size_t>(objects[id].type)];
}

const CallDetail* Model::detail(CallId call) const {
  const auto found = details.find(call);
  return found == details.end() ? nullptr : &found->second;
}

const Evidence* Model::evidence_of(CallId call) const { return row_of_call(evidence, call); }

const Wait* Model::wait_of(CallId call) const {
  if (!waits.empty() && waits.end()[-1].call == call) return waits.end() - 1;
  return row_of_call(waits, call);
}

CallId Model::first_call_from(Time time) const {
  return CallId(std::partition_point(calls.begin(), calls.end(),
                                     [&](const Call& call) { return call.begin < time; }) -
                calls.begin());
}

const Device* Model::device_of(CommandId id) const {
  const ObjectId on = commands[id].queue ? queue(commands[id].queue).device : ObjectId();
  return on ? &device(on) : nullptr;
}

const Function* Model::function_of(CommandId id) const {
  const ShapeId shape = commands[id].shape();
  return shape ? &functions[shapes[shape].function] : nullptr;
}

std::string_view Model::scalar_bytes(const Argument& argument) const {
  if (argument.form != Argument::Form::scalar) return {};
  if (argument.size > 8)
    return std::string_view(large_scalars).substr(argument.value, argument.size);
  return {reinterpret_cast<const char*>(&argument.value), argument.size};
}

std::optional<Times> Model::times(CommandId id) const {
  const std::optional<Duration> run = run_time(id);
  const Device* on = run ? device_of(id) : nullptr;
  if (!on || !on->clock.known()) return std::nullopt;
  const Command& command = commands[id];
  const Stamps& raw = stamps[command.stamps];

  // Within the clock's error, a command may seem to run outside what the host saw of it.
  const Time entered = calls[command.call].begin;
  Time start = on->clock.to_host(raw.start);
  if (command.completed_by) start = std::min(start, calls[command.completed_by].end - *run);
  start = std::max(start, entered);
  const auto before_start = [&](uint64_t stamp) {
    const auto available = static_cast<uint64_t>((start - entered).count());
    return start - Duration(std::min(raw.start - std::min(stamp, raw.start), available));
  };
  const Time queued = before_start(raw.queued);
  return Times{queued, std::max(queued, before_start(raw.submit)), start, start + *run,
               raw.has_stages()};
}

ObjectId Model::root_of(ObjectId id) const {
  while (memory(id).parent) id = memory(id).parent;
  return id;
}

std::string Model::source_of(ObjectId id) const {
  if (!id) return "";
  const auto own_source = [&](const Program& made) {
    const bool has_source = made.origin == Program::Origin::source && !made.code.empty();
    return has_source ? blobs[made.code[0]].bytes : made.properties.text(CL_PROGRAM_SOURCE);
  };
  std::string source = own_source(program(id));
  for (const ObjectId input : program(id).inputs) source += own_source(program(input)) + "\n";
  return source;
}

std::string Model::options_of(ObjectId id) const {
  if (!id) return "";
  const auto& builds = program(id).builds;
  const auto good = std::find_if(builds.rbegin(), builds.rend(), [&](const Program::Build& build) {
    return calls[build.call].status == CL_SUCCESS;
  });
  return good == builds.rend() ? "" : good->options;
}

std::string Model::build_log(ObjectId id, ObjectId device) const {
  return id ? program(id).properties.text(CL_PROGRAM_BUILD_LOG, device.index()) : "";
}

const Properties::Value* Model::work_group_value(FunctionId function, ObjectId device,
                                                 uint32_t name) const {
  return functions[function].properties.find(name, device.index());
}

opencl::Limits Model::limits(FunctionId function, ObjectId on) const {
  opencl::Limits found;
  if (on) found.device = device_limits(device(on).properties);
  const auto number = [&](uint32_t name) {
    return functions[function].properties.number(name, on.index());
  };
  found.kernel.max_group_size = number(CL_KERNEL_WORK_GROUP_SIZE);
  found.kernel.required_local =
      sizes_from(work_group_value(function, on, CL_KERNEL_COMPILE_WORK_GROUP_SIZE));
  found.kernel.preferred_multiple = number(CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE);
  found.kernel.local_memory = number(CL_KERNEL_LOCAL_MEM_SIZE);
  if (const ObjectId id = functions[function].program; id && !program(id).builds.empty())
    found.kernel.non_uniform_groups = opencl::allows_non_uniform_groups(
        functions[function].options, program(id).origin == Program::Origin::source);
  return found;
}

}  // namespace clwhy::model
