#include "model/build/checks.hpp"

#include <algorithm>

#include "text/words.hpp"
#include "trace/host_faults.hpp"

namespace clwhy::model::build {
namespace {

void add_gaps(std::vector<std::string>& gaps, std::string_view lines) {
  if (lines.empty()) return;
  for (std::string& line : text::split(lines, '\n'))
    if (std::ranges::find(gaps, line) == gaps.end()) gaps.push_back(std::move(line));
}

KernelFault::Place place_in(const trace::Payload& payload, int key) {
  const trace::List numbers = payload.list(key);
  return {static_cast<uint32_t>(numbers[0]),
          static_cast<uint32_t>(numbers[1]),
          static_cast<uint32_t>(numbers[2]),
          static_cast<trace::Touch>(numbers[3]),
          numbers[4],
          std::string(payload.text(key + 1)),
          std::string(payload.text(key + 2)),
          std::string(payload.text(key + 3))};
}

KernelFault fault_from(const trace::Record& record, CommandId command) {
  namespace word = trace::fault;
  const auto item = [&](int key) {
    const trace::List id = record.payload.list(key);
    return KernelFault::Item{id[0], id[1], id[2]};
  };
  return {.command = command,
          .kind = static_cast<trace::Fault>(record[word::kind]),
          .flags = record[word::flags],
          .count = record[word::count],
          .a = record[word::a],
          .b = record[word::b],
          .c = record[word::c],
          .d = record[word::d],
          .figure = record[word::figure],
          .item = item(word::item),
          .group = item(word::group),
          .other_item = record.payload.find(word::other_item)
                            ? std::optional(item(word::other_item))
                            : std::nullopt,
          .place = place_in(record.payload, word::place),
          .other_place = place_in(record.payload, word::other_place),
          .space = static_cast<trace::Space>(record[word::space]),
          .argument = static_cast<uint32_t>(record[word::argument]),
          .size = record[word::size],
          .element_bytes = std::clamp<uint64_t>(record[word::element_bytes], 1, INT32_MAX),
          .name = std::string(record.payload.text(word::name)),
          .element_type = std::string(record.payload.text(word::element_type)),
          .declaration = place_in(record.payload, word::declaration)};
}

}  // namespace

void CheckRecords::add(Model& model, const trace::Record& record, CallId open, const Sites* sites) {
  Checks& checks = model.checks;
  if (record.kind == trace::Kind::checks_begin) {
    checks.asked |= record[trace::checks_begin::asked] & trace::checks::all;
    return add_gaps(checks.gaps, record.payload.text(trace::checks_begin::gap));
  }
  const uint64_t serial = record[0];
  if (record.kind == trace::Kind::checked_launch) {
    if (!open || !model.calls[open].command()) return;
    by_serial_[serial] = checks.commands.size();
    checks.commands.push_back(
        {model.calls[open].command(), record[trace::checked_launch::runs_unchanged] != 0});
    return add_gaps(checks.commands.back().gaps, record.payload.text(trace::checked_launch::gap));
  }
  const auto found = by_serial_.find(serial);
  if (found == by_serial_.end()) return;
  CheckedCommand& checked = checks.commands[found->second];
  if (record.kind == trace::Kind::fault) {
    KernelFault& fault = checks.faults.emplace_back(fault_from(record, checked.command));
    // From the process's id of a site to the model's.
    if (fault.kind == trace::host_fault) fault.a = sites ? sites->find(fault.a).index() : 0;
    return;
  }
  checked.has_result = !record[trace::checked_end::lost];
  add_gaps(checked.gaps, record.payload.text(trace::checked_end::gap));
  by_serial_.erase(found);
}

}  // namespace clwhy::model::build
