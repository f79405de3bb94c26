#include "report/export/perfetto_stream.hpp"

#include <algorithm>
#include <protozero/pbf_writer.hpp>

#include "report/export/utf8.hpp"
#include "text/words.hpp"

namespace clwhy::report {
namespace {

using Proto = protozero::pbf_writer;

// Field numbers of Perfetto's schema, by message.
namespace pf_packet {
enum {
  in_trace = 1,
  timestamp = 8,
  sequence = 10,
  event = 11,
  interned = 12,
  flags = 13,
  track = 60
};
enum { state_cleared = 1, needs_state = 2 };
}  // namespace pf_packet
namespace pf_track {
enum { uuid = 1, name = 2, process = 3, thread = 4, parent = 5, counter = 8 };
enum { pid = 1, command_line = 2, process_name = 6, tid = 2, thread_name = 5, unit = 3 };
}  // namespace pf_track
namespace pf_event {
enum { category = 3, argument = 4, type = 9, name = 10, track = 11, value = 30, site = 34 };
enum { flow = 47, flow_end = 48 };
enum { begin = 1, end = 2, instant = 3, counter = 4 };
enum { argument_name = 1, argument_number = 4, argument_text = 17 };
}  // namespace pf_event
namespace pf_interned {
enum { categories = 1, names = 2, argument_names = 3, sites = 4, argument_texts = 29 };
enum { id = 1, text = 2, file = 2, function = 3, line = 4 };
}  // namespace pf_interned

}  // namespace

template <class Fill>
void PerfettoStream::packet(Fill fill) {
  {
    Proto trace(buffer_);
    Proto packet(trace, pf_packet::in_trace);
    packet.add_uint32(pf_packet::sequence, 1);
    fill(packet);
    if (!interned_.empty()) packet.add_message(pf_packet::interned, interned_);
  }
  interned_.clear();
  if (buffer_.size() > 1 << 16) finish();
}

template <class Fill>
PerfettoStream::Track PerfettoStream::describe(Track parent, Fill fill) {
  packet([&](Proto& packet) {
    Proto descriptor(packet, pf_packet::track);
    descriptor.add_uint64(pf_track::uuid, ++tracks_);
    if (parent) descriptor.add_uint64(pf_track::parent, parent);
    fill(descriptor);
  });
  return tracks_;
}

template <class Fill>
void PerfettoStream::track_event(Track track, model::Time time, int type, Fill fill) {
  packet([&](Proto& packet) {
    packet.add_uint64(pf_packet::timestamp, std::max<int64_t>(time.time_since_epoch().count(), 0));
    packet.add_uint32(pf_packet::flags, pf_packet::needs_state);
    Proto event(packet, pf_packet::event);
    event.add_enum(pf_event::type, type);
    event.add_uint64(pf_event::track, track);
    fill(event);
  });
}

PerfettoStream::PerfettoStream(OutputFile& file) : file_(file) {
  packet([](Proto& packet) { packet.add_uint32(pf_packet::flags, pf_packet::state_cleared); });
}

PerfettoStream::Track PerfettoStream::process(const model::Process& process, int32_t pid) {
  return describe(0, [&](Proto& descriptor) {
    Proto fields(descriptor, pf_track::process);
    fields.add_int32(pf_track::pid, pid);
    fields.add_string(pf_track::process_name, valid_utf8(text::base_name(process.executable)));
    for (const std::string& word : process.command_line)
      fields.add_string(pf_track::command_line, valid_utf8(word));
  });
}

PerfettoStream::Track PerfettoStream::thread(int32_t pid, int64_t tid, std::string_view name) {
  return describe(0, [&](Proto& descriptor) {
    Proto fields(descriptor, pf_track::thread);
    fields.add_int32(pf_track::pid, pid);
    fields.add_int64(pf_track::tid, tid);
    fields.add_string(pf_track::thread_name, valid_utf8(name));
  });
}

PerfettoStream::Track PerfettoStream::track(std::string_view name, Track parent) {
  return describe(
      parent, [&](Proto& descriptor) { descriptor.add_string(pf_track::name, valid_utf8(name)); });
}

PerfettoStream::Track PerfettoStream::counter(std::string_view name, Unit unit, Track parent) {
  return describe(parent, [&](Proto& descriptor) {
    descriptor.add_string(pf_track::name, valid_utf8(name));
    Proto(descriptor, pf_track::counter).add_enum(pf_track::unit, static_cast<int>(unit));
  });
}

void PerfettoStream::full_event(Track track, int type, const Event& event) {
  track_event(track, event.begin, type, [&](Proto& fields) {
    fields.add_uint64(pf_event::category, intern(pf_interned::categories, event.category));
    fields.add_uint64(pf_event::name, intern(pf_interned::names, event.name));
    if (event.site && !(event.site->file.empty() && event.site->function.empty()))
      fields.add_uint64(pf_event::site, intern(*event.site));
    for (const auto& [name, value] : event.arguments) {
      Proto argument(fields, pf_event::argument);
      argument.add_uint64(pf_event::argument_name, intern(pf_interned::argument_names, name));
      if (const auto* text = std::get_if<std::string_view>(&value))
        argument.add_uint64(pf_event::argument_text, intern(pf_interned::argument_texts, *text));
      else
        argument.add_int64(pf_event::argument_number, std::get<int64_t>(value));
    }
    for (const uint64_t flow : event.flows_out) fields.add_fixed64(pf_event::flow, flow);
    for (const uint64_t flow : event.flows_in) fields.add_fixed64(pf_event::flow_end, flow);
  });
}

void PerfettoStream::slice(Track track, const Event& event) {
  full_event(track, pf_event::begin, event);
  // Timestamps have no sign, so a slice from before the run is moved, and keeps its length.
  const model::Time end = std::max(event.begin, model::Time{}) + (event.end - event.begin);
  track_event(track, end, pf_event::end, [](Proto&) {});
}

void PerfettoStream::instant(Track track, const Event& event) {
  full_event(track, pf_event::instant, event);
}

void PerfettoStream::value(Track counter, model::Time time, int64_t value) {
  track_event(counter, time, pf_event::counter,
              [value](Proto& fields) { fields.add_int64(pf_event::value, value); });
}

void PerfettoStream::finish() {
  file_.write(buffer_);
  buffer_.clear();
}

uint64_t PerfettoStream::intern(uint32_t table, std::string_view text) {
  auto& known = texts_[table];
  if (const auto found = known.find(text); found != known.end()) return found->second;
  const auto added = known.emplace(text, known.size() + 1).first;
  Proto interned(interned_);
  Proto entry(interned, table);
  entry.add_uint64(pf_interned::id, added->second);
  entry.add_string(pf_interned::text, valid_utf8(text));
  return added->second;
}

uint64_t PerfettoStream::intern(const model::Frame& site) {
  const auto [found, is_new] = sites_.try_emplace(&site, sites_.size() + 1);
  if (is_new) {
    Proto interned(interned_);
    Proto entry(interned, pf_interned::sites);
    entry.add_uint64(pf_interned::id, found->second);
    entry.add_string(pf_interned::file, valid_utf8(site.file));
    entry.add_string(pf_interned::function, valid_utf8(site.function));
    entry.add_uint32(pf_interned::line, site.line);
  }
  return found->second;
}

}  // namespace clwhy::report
