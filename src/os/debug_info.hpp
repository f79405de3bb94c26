// What an executable, a library or a debug file says about the code at an address.
#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

namespace clwhy::os {

struct Frame {
  std::string file, function, module;  // any may be empty
  uint32_t line = 0;
  bool operator==(const Frame&) const = default;
};

// An ELF, PE or PDB file, on any system. In the last two, addresses count from the image's base.
class Binary {
 public:
  static std::unique_ptr<Binary> open(const std::string& path);  // null for any other file
  virtual ~Binary() = default;

  virtual std::string build_id() const = 0;    // raw bytes; empty if it has none
  virtual std::string debug_link() const = 0;  // the name or path of its debug file, if any
  // Whether that file has the checksum that this one keeps of its debug file, where ids differ.
  virtual bool has_checksum_of(const std::string& /*path*/) const { return false; }
  virtual bool is_arm() const { return false; }

  virtual bool has_lines() = 0;
  // Innermost first, without modules. Empty if the debug information does not cover the address.
  virtual std::vector<Frame> frames_at(uint64_t address) = 0;
  virtual std::string function_at(uint64_t address) = 0;  // from the symbol tables; may be empty
};

// A symbol demangled, without its return type, parameters or the compiler's suffixes.
std::string function_name(const char* symbol);

}  // namespace clwhy::os
