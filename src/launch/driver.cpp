#include "launch/driver.hpp"

#include "opencl/names.hpp"

namespace clwhy::detail {

void fail(cl_int code, const std::string& action, const std::string& reason) {
  const std::string why = reason.empty() ? std::string(opencl::error_meaning(code)) : reason;
  throw Error(code, action + ": " + opencl::error_name(code) + (why.empty() ? "" : ": " + why));
}

std::string normalized(std::string_view text) {
  std::string result(text);
  result.erase(result.find_last_not_of(" \t\r\n") + 1);
  result.erase(0, result.find_first_not_of(" \t\r\n"));
  for (char& c : result) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

std::string counted(std::size_t count, const std::string& noun) {
  return std::to_string(count) + " " + noun + (count == 1 ? "" : "s");
}

}  // namespace clwhy::detail
