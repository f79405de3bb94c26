#include "model/check_notes.hpp"

#include "text/words.hpp"
#include "trace/writer.hpp"

namespace clwhy::model {
namespace {

constexpr std::string_view replay_device_fact = "checked_on";
constexpr uint64_t after_the_run = UINT64_MAX;  // ticks
constexpr size_t note_chunk_size = size_t{64} << 10;

void add_fault_note(trace::ChunkBuilder& chunk, uint64_t serial, const KernelFault& fault) {
  namespace key = trace::fault;
  std::vector<trace::Attachment> attachments{{key::name, fault.name},
                                             {key::element_type, fault.element_type},
                                             {key::item, trace::list_bytes(fault.item)},
                                             {key::group, trace::list_bytes(fault.group)}};
  if (fault.other_item)
    attachments.push_back({key::other_item, trace::list_bytes(*fault.other_item)});
  std::map<int, std::array<uint64_t, 5>> numbers;
  for (const auto& [first_key, place] : {std::pair(key::place, &fault.place),
                                         {key::other_place, &fault.other_place},
                                         {key::declaration, &fault.declaration}}) {
    numbers[first_key] = {place->unit, place->line, place->column,
                          static_cast<uint64_t>(place->touch), place->bytes};
    uint8_t next = first_key;
    for (const std::string_view bytes : std::initializer_list<std::string_view>{
             trace::list_bytes(numbers[first_key]), place->file, place->text, place->expression})
      attachments.push_back({next++, bytes});
  }
  const uint64_t words[] = {serial,
                            static_cast<uint64_t>(fault.kind),
                            fault.flags,
                            fault.count,
                            fault.a,
                            fault.b,
                            fault.c,
                            fault.d,
                            static_cast<uint64_t>(fault.space),
                            fault.argument,
                            fault.size,
                            fault.element_bytes,
                            fault.figure};
  chunk.add(trace::Kind::fault, after_the_run, words, attachments);
}

}  // namespace

std::vector<std::string> check_notes(const Model& model, const Checks& checks,
                                     std::string_view device) {
  using trace::Kind;
  std::vector<std::string> chunks;
  trace::ChunkBuilder chunk;
  const auto close_chunk = [&] { chunks.emplace_back(std::exchange(chunk, {}).bytes()); };
  const auto with_room = [&]() -> trace::ChunkBuilder& {
    if (chunk.bytes().size() > note_chunk_size) close_chunk();
    return chunk;
  };
  const auto serial = [&](CommandId id) { return uint64_t{model.commands[id].call.index()} + 1; };
  chunk.add(Kind::fact, 0, {},
            {{trace::fact::key, replay_device_fact}, {trace::fact::value, device}});
  close_chunk();
  chunk.add(Kind::checks_begin, after_the_run, {checks.asked},
            {{trace::checks_begin::gap, text::join(checks.gaps, "\n")}});
  for (const CheckedCommand& one : checks.commands)
    with_room().add(Kind::checked_launch, after_the_run, {serial(one.command), one.runs_unchanged},
                    {{trace::checked_launch::gap, text::join(one.gaps, "\n")}});
  for (const KernelFault& fault : checks.faults)
    add_fault_note(with_room(), serial(fault.command), fault);
  for (const CheckedCommand& one : checks.commands)
    with_room().add(Kind::checked_end, after_the_run, {serial(one.command), !one.has_result});
  close_chunk();
  return chunks;
}

std::string device_of_checked_replay(const Model& model) {
  const std::vector<std::string> devices = model.run.all_facts(replay_device_fact);
  return devices.empty() ? "" : devices.back();
}

}  // namespace clwhy::model
