// The types of viewer/src/data/content.ts, which the build turns into structs.
#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <vector>

#include "model/ids.hpp"
#include "report/json.hpp"

namespace clwhy::report::viewer {

// Of a field that holds no other struct.
struct Plain {
  Plain() = default;  // NOLINT(bugprone-exception-escape): a null Json allocates nothing
  template <class T>
  Plain(const T& plain) : value(plain) {}
  Plain(model::Duration duration) : value(duration.count()) {}
  Plain(model::Time time) : Plain(time.time_since_epoch()) {}
  template <class T>
  Plain(model::Id<T> id) : value(id ? int64_t{id.index()} : -1) {}

  Json value;
};
inline void to_json(Json& json, const Plain& plain) { json = plain.value; }

template <class T>
struct Nullable : std::optional<T> {
  using std::optional<T>::optional;
};
template <class T>
void to_json(Json& json, const Nullable<T>& it) {
  json = it ? Json(*it) : Json();
}

#include <viewer/content.hpp>

template <class Rows, class Convert>
auto list(const Rows& rows, Convert convert) {
  std::vector<decltype(convert(*rows.begin()))> converted;
  converted.reserve(rows.size());
  for (const auto& row : rows) converted.push_back(convert(row));
  return converted;
}

}  // namespace clwhy::report::viewer
