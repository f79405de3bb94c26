#include "report/export/utf8.hpp"

#include <nlohmann/json.hpp>

#include "report/json.hpp"

namespace clwhy::report {

bool is_ascii(std::string_view text) {
  unsigned char bits = 0;
  for (const unsigned char c : text) bits |= c;
  return bits < 0x80;
}

std::string valid_utf8(std::string_view text) {
  return is_ascii(text) ? std::string(text) : Json::parse(to_text(Json(text))).get<std::string>();
}

}  // namespace clwhy::report
