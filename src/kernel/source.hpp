// All that a compiler needs to read a program as the driver did.
#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace clwhy::kernel {

// Versions are written as the preprocessor has them: 120 for 1.2.
struct Device {
  uint32_t version = 120;
  uint32_t c_version = 120;  // of CL_DEVICE_OPENCL_C_VERSION
  // Macro names, such as cl_khr_fp64 and __opencl_c_images. Where a list is not known, a program
  // may use anything, and what hangs on one of these macros is unknown.
  std::optional<std::vector<std::string>> extensions, features;
  uint32_t address_bits = 64;
  bool images = true;

  auto operator<=>(const Device&) const = default;
};

struct Header {
  std::string path;  // a relative one starts at the source's directory
  std::string contents;

  auto operator<=>(const Header&) const = default;
};

// The text and the headers may hold any bytes.
struct Source {
  std::string text;
  std::string options;
  std::string directory;  // where the program was when it built; may be empty
  std::vector<Header> headers;
  Device device;

  auto operator<=>(const Source&) const = default;
};

// Splits at white space outside double quotes, and joins -D, -U and -I to their values.
enum class Quotes { drop, keep };
std::vector<std::string> split_options(std::string_view options, Quotes quotes = Quotes::drop);

}  // namespace clwhy::kernel
