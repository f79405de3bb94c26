#include "check/call.hpp"

namespace clwhy::check {

std::vector<cl_event> Call::waits() const {
  const auto* events = get<const cl_event*>("waits");
  return {events, events + get<cl_uint>("count")};
}

uint64_t Call::forward(const Events& also_after) {
  is_done_ = true;
  if (also_after.empty()) return result = call_.forward(call_);
  std::vector<cl_event> all = waits();
  for (const Owned<cl_event>& event : also_after) all.push_back(event.get());
  uint64_t* list = call_.arguments + signature.find("count");
  const uint64_t count = std::exchange(list[0], all.size());
  const uint64_t events = std::exchange(list[1], recorder::to_word(all.data()));
  result = call_.forward(call_);
  list[0] = count, list[1] = events;
  return result;
}

bool Call::succeeded() const {
  if (signature.result == trace::Type::status) return static_cast<cl_int>(result) == CL_SUCCESS;
  return result || signature.result == trace::Type::nothing;
}

void Record::write() const {
  std::vector<recorder::CheckerAttachment> attachments;
  for (const auto& [key, bytes] : attachments_)
    attachments.push_back({key, bytes.data(), bytes.size()});
  services().write(kind_, words_.data(), words_.size(), attachments.data(), attachments.size());
}

}  // namespace clwhy::check
