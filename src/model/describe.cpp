#include "model/describe.hpp"

#include <fmt/core.h>

#include <cstring>

#include "opencl/cl.hpp"
#include "opencl/names.hpp"
#include "opencl/number_types.hpp"
#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::model {
namespace {

std::string_view form_name(Memory::Form form) {
  constexpr std::string_view names[] = {"buffer",    "sub-buffer", "image",     "pipe",
                                        "SVM block", "USM block",  "USM block", "USM block"};
  return names[static_cast<size_t>(form)];
}

std::string describe_transfer(const Model& model, CommandKind kind, const Transfer& transfer) {
  const auto side = [&](const Endpoint& end) {
    return end.memory ? name_object(model, end.memory) : "host memory";
  };
  const std::string what = fmt::format("the {} {}", text::bytes(transfer.bytes()), kind_name(kind));
  if (kind == CommandKind::copy)
    return fmt::format("{} from {} to {}", what, side(transfer.src), side(transfer.dst));
  if (kind == CommandKind::read || kind == CommandKind::map)
    return fmt::format("{} of {}", what, side(transfer.src));
  return fmt::format("{} {} {}", what, kind == CommandKind::write ? "to" : "of",
                     side(transfer.dst));
}

template <class T>
std::string scalar_as(std::string_view bytes) {
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return fmt::format("{}", value);
}

std::string describe_scalar(std::string_view type, std::string_view bytes) {
  if (type == "float" && bytes.size() == 4) return scalar_as<float>(bytes);
  if (type == "double" && bytes.size() == 8) return scalar_as<double>(bytes);
  uint64_t bits = 0;
  if (!bytes.empty() && bytes.size() <= 8) {
    std::memcpy(&bits, bytes.data(), bytes.size());
    const size_t unused = 64 - 8 * bytes.size();
    if (const auto number = opencl::number_type(type);
        number && number->lanes == 1 && !number->is_floating())
      return number->kind == opencl::NumberType::Kind::signed_integer
                 ? fmt::format("{}", static_cast<int64_t>(bits << unused) >> unused)
                 : fmt::format("{}", bits);
    return fmt::format("{:#0{}x}", bits, 2 + 2 * bytes.size());
  }
  return fmt::format("a value of {}", text::bytes(bytes.size()));
}

}  // namespace

std::string describe_site(const Model& model, SiteId id) {
  const Site& site = model.sites[id];
  const Frame& shown = site.shown;
  if (shown.line) return fmt::format("{}:{}", text::base_name(shown.file), shown.line);
  if (shown.module.empty()) return "an unknown place";
  const std::string_view module = text::base_name(shown.module);
  if (!shown.function.empty())
    return fmt::format("{} in {}", shown.function.substr(0, shown.function.find('(', 1)), module);
  const Site::Address* address = site.shown_address();
  return address ? fmt::format("{}+{:#x}", module, address->offset) : std::string(module);
}

std::string describe_site(const Model& model, CallId call) {
  return describe_site(model, call ? model.calls[call].site : SiteId(0));
}

std::string describe_thread(const Model& model, ThreadId id) {
  const Thread& thread = model.threads[id];
  if (model.processes.size() == 1) return fmt::format("thread {}", thread.number);
  return fmt::format("thread {} of process {}", thread.number, model.processes[thread.process].pid);
}

std::string name_object(const Model& model, ObjectId id) {
  if (!id) return "an unknown object";
  const Object& object = model.objects[id];
  const uint64_t number = model.number_of(id);
  switch (object.type) {
    case Type::platform: return fmt::format("platform #{}", number);
    case Type::device:
      return model.device(id).name.empty() ? fmt::format("device #{}", number)
                                           : model.device(id).name;
    case Type::context: return fmt::format("context #{}", number);
    case Type::queue: return fmt::format("queue #{}", number);
    case Type::mem: return fmt::format("{} #{}", form_name(model.memory(id).form), number);
    case Type::program: return fmt::format("program #{}", number);
    case Type::kernel:
      return fmt::format("kernel `{}`", model.functions[model.function_of_kernel(id)].name);
    case Type::sampler: return "a sampler";
    case Type::cmdbuf: return "a command buffer";
    default: break;
  }
  const CommandId command = model.command_of_event(id);
  const bool on_a_queue = model.commands[command].kind < CommandKind::user_event;
  return (on_a_queue ? "the event of " : "") + describe_command(model, command);
}

std::string describe_object(const Model& model, ObjectId id) {
  if (!id) return name_object(model, id);
  std::vector<std::string> notes;
  if (model.objects[id].type == Type::mem) {
    const Memory& memory = model.memory(id);
    notes.push_back(text::bytes(memory.size));
    if (const uint64_t flags =
            memory.flags & (CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR))
      notes.push_back(opencl::mem_flags_name(flags));
  }
  if (model.objects[id].created) notes.push_back(describe_site(model, model.objects[id].created));
  return name_object(model, id) + (notes.empty() ? "" : " (" + text::join(notes, ", ") + ")");
}

std::string_view kind_name(CommandKind kind) {
  constexpr std::string_view names[] = {"launch",        "read",
                                        "write",         "copy",
                                        "fill",          "map",
                                        "unmap",         "migration",
                                        "marker",        "barrier",
                                        "command",       "user event",
                                        "foreign event", "rejected command"};
  return names[static_cast<size_t>(kind)];
}

std::string describe_command(const Model& model, CommandId id) {
  if (!id) return "an unknown command";
  const CommandKind kind = model.commands[id].kind;
  if (const Function* function = model.function_of(id)) return fmt::format("`{}`", function->name);
  if (has_transfer(kind)) return describe_transfer(model, kind, *model.transfer_of(id));
  if (kind == CommandKind::other || kind == CommandKind::rejected)
    return fmt::format("the command of {}", model.call_of(id).name());
  const auto listed = model.arguments_of(id);
  if (listed.size() == 1)
    return fmt::format("the {} of {}", kind_name(kind), name_object(model, listed[0].object));
  return fmt::format("a {}", kind_name(kind));
}

std::string describe_call(const Model& model, CallId id) {
  const Call& call = model.calls[id];
  if (const CommandId command = call.command()) {
    if (model.commands[command].is_launch)
      return "the enqueue of " + describe_command(model, command);
    const auto transfer = model.transfer_of(command);
    return transfer ? fmt::format("{} of {}", call.name(), text::bytes(transfer->bytes()))
                    : std::string(call.name());
  }
  if (!call.object() || call.action() == Action::wait || call.action() == Action::flush)
    return std::string(call.name());
  return fmt::format("{} of {}", call.name(), name_object(model, call.object()));
}

std::string name_parameter(const Function& function, size_t index) {
  const std::string& name = function.parameter(index).name;
  return name.empty() ? fmt::format("argument {}", index)
                      : fmt::format("argument {} (`{}`)", index, name);
}

std::string describe_argument(const Model& model, const Function& function, size_t index,
                              const Argument& argument) {
  switch (argument.form) {
    case Argument::Form::unset: return "unset";
    case Argument::Form::null: return "null";
    case Argument::Form::local: return text::bytes(argument.size) + " of local memory";
    case Argument::Form::scalar:
      return describe_scalar(function.parameter(index).type.number, model.scalar_bytes(argument));
    default:
      return argument.object ? name_object(model, argument.object)
                             : fmt::format("{:#x}", argument.value);
  }
}

uint64_t launch_number(const Model& model, CommandId launch) {
  const Function* function = model.function_of(launch);
  if (!function) return 0;
  const Past& past = model.past;
  if (const auto found = past.launch_numbers.find(launch); found != past.launch_numbers.end())
    return found->second;
  const auto& earlier = past.census.launches;
  uint64_t number =
      1 + (function->name_index < earlier.size() ? earlier[function->name_index].second : 0);
  for (const CommandId id :
       IdRange<Command>(std::min<size_t>(past.commands, launch.index()), launch.index()))
    number += model.commands[id].kind == CommandKind::launch &&
              model.function_of(id)->name_index == function->name_index;
  return number;
}

}  // namespace clwhy::model
