// CodeView, the records in which a PDB describes the functions and lines of one object file.
#pragma once

#include <vector>

#include "os/debug_info/bytes.hpp"

namespace clwhy::os::code_view {

struct Address {
  uint32_t section, offset;  // sections count from 1
};

struct Object {
  Bytes symbols, subsections;
};

struct Place {
  uint32_t file = 0, line = 0;  // the file's name is at this offset of the PDB's strings
  std::string_view function;    // of the outermost place
  uint32_t inlined = 0;         // of the others: the id of the function
};

// Outermost first, and at least one.
std::vector<Place> places_at(const Object& object, Address address);

// A stream of types or of ids, by index.
class Records {
 public:
  explicit Records(std::string stream);
  Bytes operator[](uint32_t index) const;  // starts with the kind; empty if there is none

 private:
  std::string stream_;
  std::vector<uint32_t> offsets_;
};

std::string name_of_inlined(uint32_t id, const Records& ids, const Records& types);

// Without the compiler's marks for blocks and anonymous namespaces.
std::string plain_name(std::string_view name);

}  // namespace clwhy::os::code_view
