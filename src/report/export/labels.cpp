#include "report/export/labels.hpp"

#include <fmt/core.h>

#include "model/describe.hpp"
#include "text/words.hpp"

namespace clwhy::report {

std::string_view kind_key(model::CommandKind kind) {
  static constexpr std::string_view keys[] = {
      "launch",  "read",   "write",   "copy",  "fill",       "map",     "unmap",
      "migrate", "marker", "barrier", "other", "user_event", "foreign", "rejected"};
  static_assert(std::size(keys) == static_cast<size_t>(model::CommandKind::rejected) + 1);
  return keys[static_cast<size_t>(kind)];
}

std::string_view type_key(const model::Model& model, model::ObjectId object) {
  static constexpr std::string_view types[] = {"",       "platform", "device",        "context",
                                               "queue",  "",         "sampler",       "program",
                                               "kernel", "event",    "command_buffer"};
  static constexpr std::string_view forms[] = {"buffer", "sub_buffer", "image",      "pipe",
                                               "svm",    "usm_host",   "usm_device", "usm_shared"};
  const model::Type type = model.objects[object].type;
  if (type == model::Type::mem) return forms[static_cast<size_t>(model.memory(object).form)];
  return trace::is_handle(type) ? types[static_cast<size_t>(type)] : "";
}

std::string_view command_label(const model::Model& model, model::CommandId command) {
  const model::Function* function = model.function_of(command);
  return function ? function->name : model::kind_name(model.commands[command].kind);
}

std::string thread_label(const model::Model& model, model::ThreadId thread) {
  return text::capitalized(model::describe_thread(model, thread));
}

std::string queue_label(const model::Model& model, const model::Queue& queue) {
  return text::capitalized(model::name_object(model, queue.object));
}

std::string queue_note(const model::Model& model, const model::Queue& queue) {
  return fmt::format("{}, {}", queue.out_of_order ? "out of order" : "in order",
                     queue.device ? model.device(queue.device).name : "unknown device");
}

}  // namespace clwhy::report
