#include "experiment/script/kernel_name.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "text/units.hpp"
#include "text/words.hpp"

namespace clwhy::experiment {

std::string kernel_meant(const model::Model& model, std::string_view typed) {
  // The first name stands for kernels whose creation was not recorded.
  const std::vector<std::string> names(model.kernel_names.begin() + 1, model.kernel_names.end());
  if (std::find(names.begin(), names.end(), text::trim(typed)) != names.end())
    return std::string(text::trim(typed));
  std::vector<std::string> alike;
  for (const std::string& name : names)
    if (text::lower_case(name) == text::lower_case(text::trim(typed))) alike.push_back(name);
  if (alike.size() == 1) return alike[0];
  if (names.empty()) throw text::BadInput("the trace has no kernels");
  if (const auto meant = text::nearest(typed, names))
    throw text::BadInput(
        fmt::format("the trace has no kernel `{}`; did you mean `{}`?", typed, *meant));
  std::vector<std::string> listed(names.begin(), names.begin() + std::min<size_t>(names.size(), 8));
  if (listed.size() < names.size()) listed.push_back(fmt::format("{} more", names.size() - 8));
  throw text::BadInput(
      fmt::format("the trace has no kernel `{}`; it has {}", typed, text::join_and(listed)));
}

}  // namespace clwhy::experiment
