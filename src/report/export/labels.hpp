// What exports and the HTML report call things. Keys are public interface, unlike sentences.
#pragma once

#include <string>
#include <string_view>

#include "model/model.hpp"

namespace clwhy::report {

std::string_view kind_key(model::CommandKind kind);                            // "user_event"
std::string_view type_key(const model::Model& model, model::ObjectId object);  // "sub_buffer"

// A launch's kernel; otherwise "read", "marker" and so on.
std::string_view command_label(const model::Model& model, model::CommandId command);
std::string thread_label(const model::Model& model, model::ThreadId thread);
std::string queue_label(const model::Model& model, const model::Queue& queue);
std::string queue_note(const model::Model& model, const model::Queue& queue);

}  // namespace clwhy::report
