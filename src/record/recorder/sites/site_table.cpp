#include "record/recorder/sites/site_table.hpp"

#include <algorithm>

#include "record/recorder/support/slots.hpp"
#include "record/recorder/support/tables.hpp"

namespace clwhy::recorder {
namespace {

// Most programs fit the small table, and never touch the pages of the large one.
constexpr size_t most_whole_sites = 40'000, frames_when_cut = 3;

SpinLock sites_lock;
GrowingMap<uint32_t, 1024> first_sites;
GrowingMap<uint32_t, 65536> later_sites;
uint32_t sites_on_record;

uint32_t* find_site_id(const Frames& frames, size_t count, const ScriptLine* script, size_t limit) {
  uint64_t hash = hash_of(frames.frames, count * sizeof *frames.frames).low;
  if (script) hash = mix_text(mix_text(mix(hash, script->line), script->file), script->function);
  uint32_t* id = first_sites.find_or_add(hash);
  return id ? id : later_sites.find_or_add(hash, limit);
}

}  // namespace

uint32_t intern_site(Stream& stream, const Frames& frames, const ScriptLine* script) {
  // Held while writing, so that no other thread can use an id before its definition.
  const Locked locked(sites_lock);
  size_t count = frames.count;
  uint32_t* id = find_site_id(frames, count, script, most_whole_sites);
  if (!id) {
    count = std::min(count, frames_when_cut);
    id = find_site_id(frames, count, script, most_whole_sites * 3 / 2);
  }
  if (!id || *id) return id ? *id : 0;
  *id = ++sites_on_record;
  const char* file = script ? script->file : "";
  const char* function = script ? script->function : "";
  const uint64_t words[] = {*id, script ? script->line : 0};
  const Attachment attachments[] = {
      {trace::site::frames, frames.frames, count * sizeof *frames.frames},
      {trace::site::script_file, file, std::strlen(file)},
      {trace::site::script_function, function, std::strlen(function)}};
  stream.write(slot::rare, trace::Kind::site, ticks(), words, 2, attachments, script ? 3 : 1);
  return *id;
}

void reset_sites_after_fork() {
  sites_lock.unlock();
  if (sites_on_record > 512) wipe(later_sites);
  wipe(first_sites);
  sites_on_record = 0;
}

}  // namespace clwhy::recorder
