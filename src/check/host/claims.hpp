// Host memory that commands own, from their enqueue until the program learns that they are over.
//
// Ending a claim too soon can only hide a fault, so whatever is in doubt ends it.
#pragma once

#include <map>
#include <set>

#include "check/host/order.hpp"
#include "check/host/region.hpp"
#include "check/ranges.hpp"
#include "trace/host_faults.hpp"

namespace clwhy::check::host {

using trace::HostRole;

enum class Gap : uint8_t { sampled, unwatched, unhashed, given_up, foreign_mapping };

class Claims {
 public:
  // For the command that this thread has just enqueued. Returns the claim's serial.
  uint64_t open(HostRole role, const Region& region);

  // The program is about to learn that these are over.
  void end(const Serials& serials);
  // It may learn that in a way that does not show in its calls.
  void give_up(const Serials& serials);
  Serials overlapping(uint64_t begin, uint64_t end, std::optional<HostRole> role = {}) const;

  // A change in such memory proves nothing about the program.
  void note_written_by_commands(uint64_t begin, uint64_t end) { written_.add(begin, end); }

  void report_hits();
  void abandon_all();  // at exit
  void note_gap(Gap gap);

  Order order;  // of all but the claims of unmaps, which no wait ends

 private:
  struct Claim {
    HostRole role;
    Region region;
    std::optional<uint64_t> hash;
    bool is_reported = false;
  };
  void make_room();
  void report(uint64_t serial, trace::HostEvidence evidence, uint32_t site = 0, uint64_t offset = 0,
              uint64_t flags = 0);

  std::map<uint64_t, Claim> claims_;  // by serial
  Ranges written_;
  std::set<Gap> gaps_;
};

}  // namespace clwhy::check::host
