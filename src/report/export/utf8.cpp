#include "report/export/utf8.hpp"

#include <nlohmann/json.hpp>

#include "report/json.hpp"

namespace clwhy::report {

std::string valid_utf8(std::string_view text) {
  return is_ascii(text) ? std::string(text) : Json::parse(to_text(Json(text))).get<std::string>();
}

}  // namespace clwhy::report
