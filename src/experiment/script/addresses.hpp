// Turns the recorded process's addresses into places in a script's variables. Ranges that
// overlapped there overlap in the script too.
#pragma once

#include <map>
#include <vector>

#include "experiment/script/relocation.hpp"
#include "experiment/script/script.hpp"

namespace clwhy::experiment {

class Addresses {
 public:
  void add_allocation(uint64_t address, uint64_t size, uint32_t variable) {
    allocations_.add({address, size, variable});
  }
  void remove_allocation(uint64_t address) { allocations_.remove(address); }
  // The allocations that the bytes hold pointers into: the `items` of a Value that names data.
  std::vector<Value> pointed_into(std::string_view bytes) const;

  struct Mapping {
    uint64_t address = 0, size = 0;
    uint32_t variable = no_variable;
    model::ObjectId memory;
    Value row_pitch, slice_pitch;  // an image's, as the replaying driver will choose them
  };
  void add_mapping(const Mapping& mapping) { mappings_.push_back(mapping); }
  const Mapping* mapping_of(model::ObjectId memory, uint64_t address) const;
  void remove_mapping(const Mapping* mapping);
  void remove_mappings_of(model::ObjectId memory);

  // A pointer to `size` bytes. For plain host memory it is provisional until finish().
  // `aligned`: the device may work on it in place, so it keeps its position in a page.
  Value pointer(uint64_t address, uint64_t size, bool aligned = false);

  // Makes a variable of each run of overlapping host ranges, and points the steps at them.
  void finish(Script& script);

 private:
  struct Range {
    uint64_t begin = 0, end = 0;
    uint32_t variable = no_variable;
    bool aligned = false;
  };

  Relocation allocations_;          // whose `to` is a variable
  std::map<uint64_t, Range> host_;  // by where they begin
  std::vector<Mapping> mappings_;
};

}  // namespace clwhy::experiment
