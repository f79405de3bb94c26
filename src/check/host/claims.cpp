#include "check/host/claims.hpp"

#include "check/host/watches.hpp"
#include "check/results.hpp"

namespace clwhy::check::host {
namespace {

using trace::HostEvidence;

constexpr size_t most_claims = 256;

// In the order of Gap.
constexpr const char* gap_texts[] = {
    "most of the host memory of non-blocking reads and maps, and of mappings after their unmap: up "
    "to four words are watched, in the thread that made the call",
    "the host memory of non-blocking reads and maps, and mappings after their unmap, in a thread "
    "that can have no watchpoints (they need x86-64 and kernel.perf_event_paranoid at 2 or less)",
    "most changes to the source of a non-blocking write, where commands may write that memory too",
    "the host memory of some non-blocking transfers, whose end the program could learn of unseen",
    "the use of a mapping after its unmap, where the program may still have a right to that "
    "memory"};

}  // namespace

uint64_t Claims::open(HostRole role, const Region& region) {
  make_room();
  const uint64_t serial = begin_checked_command({});
  Claim& claim = claims_[serial] = {role, region};
  const bool is_source = role == HostRole::source;
  if (is_source) {
    bool is_shared = false;
    written_.for_each(region.begin, region.end(), [&](uint64_t, uint64_t) { is_shared = true; });
    if (!is_shared) claim.hash = region.hash();
  }
  const bool is_minor = claim.hash || role == HostRole::unmapped;
  const bool can_watch = watch({serial, region, !is_source, is_minor});
  if (!claim.hash) note_gap(is_source ? Gap::unhashed : can_watch ? Gap::sampled : Gap::unwatched);
  return serial;
}

void Claims::make_room() {
  if (claims_.size() < most_claims) return;
  Serials useless;
  for (const auto& [serial, claim] : claims_)
    if (!claim.hash && !is_watched(serial)) useless.push_back(serial);
  if (useless.empty()) return give_up({claims_.begin()->first});
  end(useless);
}

void Claims::end(const Serials& serials) {
  if (serials.empty()) return;
  for (const uint64_t serial : serials) stop_watching(serial);
  report_hits();
  for (const uint64_t serial : serials) {
    order.remove(serial);
    const auto found = claims_.find(serial);
    if (found == claims_.end()) continue;
    if (const Claim& claim = found->second; claim.hash && !claim.is_reported)
      if (const auto hash = claim.region.hash(); hash != claim.hash)
        report(serial, hash ? HostEvidence::changed : HostEvidence::freed);
    Record(trace::Kind::checked_end, {serial, 0}).write();
    claims_.erase(found);
  }
}

void Claims::give_up(const Serials& serials) {
  if (!serials.empty()) note_gap(Gap::given_up);
  end(serials);
}

void Claims::abandon_all() {
  for (auto& [serial, claim] : claims_) claim.hash.reset();
  end(overlapping(0, UINT64_MAX));
}

Serials Claims::overlapping(uint64_t begin, uint64_t end, std::optional<HostRole> role) const {
  Serials serials;
  for (const auto& [serial, claim] : claims_)
    if (claim.region.overlaps(begin, end) && claim.role == role.value_or(claim.role))
      serials.push_back(serial);
  return serials;
}

void Claims::report_hits() {
  if (claims_.empty()) return;
  for (const Hit& hit : take_hits()) {
    const auto found = claims_.find(hit.serial);
    if (found == claims_.end() || found->second.is_reported) continue;
    report(hit.serial, HostEvidence::watchpoint, hit.site, hit.address - found->second.region.begin,
           hit.may_be_overread ? uint64_t{trace::fault_flag::unproven} : 0);
    stop_watching(hit.serial);
  }
}

void Claims::report(uint64_t serial, HostEvidence evidence, uint32_t site, uint64_t offset,
                    uint64_t flags) {
  namespace word = trace::fault;
  Claim& claim = claims_.at(serial);
  claim.is_reported = true;
  std::vector<uint64_t> words(word::size + 1);
  words[word::serial] = serial;
  words[word::kind] = static_cast<uint64_t>(trace::host_fault);
  words[word::flags] = flags;
  words[word::a] = site;
  words[word::b] = offset;
  words[word::c] = static_cast<uint64_t>(claim.role);
  words[word::d] = static_cast<uint64_t>(evidence);
  words[word::size] = claim.region.bytes();
  Record(trace::Kind::fault, std::move(words)).write();
}

void Claims::note_gap(Gap gap) {
  if (!gaps_.insert(gap).second) return;
  Record record(trace::Kind::checks_begin, {wanted_checks()});
  record.add(trace::checks_begin::gap, gap_texts[static_cast<size_t>(gap)]);
  record.write();
}

}  // namespace clwhy::check::host
