// The memory that the driver hands to the program: mappings, and SVM and USM allocations.
#pragma once

#include "check/host/claims.hpp"

namespace clwhy::check::host {

class Mappings {
 public:
  // Whether the mapping of this call is the buffer's own storage. Any other may be freed by the
  // unmap, and then be given to the program for something else. It asks the driver.
  static bool outlasts_unmap(const Call& map);

  explicit Mappings(Claims& claims) : claims_(claims) {}

  // Returns whether the program must keep off that memory until the map is complete.
  bool add_mapping(const Call& map, const Region& region, bool outlasts_unmap);
  void before_unmap(const Call& unmap);
  void after_unmap(const Call& unmap, bool may_be_held_back);
  void before_release(uint64_t memory);

  // `is_private`: the host cannot use it, or only while it is mapped.
  void add_allocation(uint64_t address, uint64_t size, bool is_private);
  void before_free(uint64_t address);
  bool is_private(uint64_t address) const;

 private:
  struct Mapping {
    Region region;
    bool outlasts_unmap;
  };
  struct Allocation {
    uint64_t end;
    bool is_private;
  };
  using Key = std::pair<uint64_t, uint64_t>;  // the memory object, or 0 for SVM, and the pointer

  bool is_mapped(const Region& region) const;

  Claims& claims_;
  std::multimap<Key, Mapping> mappings_;
  std::map<uint64_t, Ranges> ever_mapped_;  // by memory object
  std::map<uint64_t, Allocation> allocations_;
};

}  // namespace clwhy::check::host
