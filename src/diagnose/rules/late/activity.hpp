// What a whole process did over a stretch of time, as far as its slow calls' evidence shows. This
// is how work on a driver's own threads becomes visible.
#pragma once

#include <optional>

#include "model/model.hpp"

namespace clwhy::diagnose::late {

// Each figure covers the stretch and perhaps more; it is empty if no evidence covers most of it.
struct Activity {
  std::optional<uint64_t> faults, libraries_loaded;
  std::optional<model::Duration> user, system;
  model::Duration span{};  // of `user` and `system`
  model::CallId call;      // with which that span ends
};

Activity activity_around(const model::Model& model, model::CommandId command, model::Time from,
                         model::Time to);

}  // namespace clwhy::diagnose::late
