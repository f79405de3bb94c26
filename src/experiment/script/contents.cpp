#include "experiment/script/contents.hpp"

#include <algorithm>
#include "opencl/cl.hpp"

namespace clwhy::experiment {

namespace {

using trace::Action;

constexpr size_t most_recent_transfers = 8192;

struct Run {
  uint64_t begin = 0, end = 0;
};

// The addresses of a region's rows, in the order in which they are packed. A mapped image, whose
// pitches are the driver's, counts as one.
std::vector<Run> rows_of(uint64_t address, uint64_t span, const std::vector<Value>& layout) {
  const auto number = [&](region::Argument which) { return layout[which].number; };
  if (layout[region::row_pitch].names_variable()) return {{address, address + span}};
  std::vector<Run> rows;
  for (uint64_t i = 0; i < number(region::rows) * number(region::slices); i++) {
    const uint64_t begin = address + i / number(region::rows) * number(region::slice_pitch) +
                           i % number(region::rows) * number(region::row_pitch);
    rows.push_back({begin, begin + number(region::row_bytes)});
  }
  return rows;
}

std::vector<Value> plain_layout(Value pointer, uint64_t offset, uint64_t size) {
  pointer.number += offset;
  return {pointer, {}, Value::of(size), Value::of(1), Value::of(1), {}, {}};
}

}  // namespace

Contents::Contents(const model::Model& model, Script& script, Addresses& addresses)
    : model_(model), script_(script), addresses_(addresses), written_(model.objects.size()) {
  for (const model::Process& process : model.processes)
    for (const model::Content& content : process.provisional_contents) {
      provisional_.emplace(content.call, &content);
      captured_ = true;
    }
  for (const model::Content& content : model.contents) {
    const bool sent = content.direction == trace::content::Direction::to_device;
    if (content.blob) (sent ? sent_ : received_)[content.call] = &content;
    captured_ |= content.crc || (content.blob && model.blobs[content.blob].whole());
  }
}

Contents::Region Contents::transfer_region(const Step& step, const model::Transfer& transfer,
                                           bool to_host) {
  const model::CallDetail& detail = *model_.detail(step.origin);
  const model::Endpoint& side = to_host ? transfer.dst : transfer.src;
  Region made{side.offset, span_of(side, transfer), transfer.bytes()};
  if (step.is(Api::clEnqueueSVMMap)) made.address = detail.argument("src");
  if (step.is(Api::clEnqueueSVMUnmap)) made.address = detail.argument("pointer");
  made.arguments = {{},
                    {},
                    Value::of(transfer.extent[0]),
                    Value::of(transfer.extent[1]),
                    Value::of(transfer.extent[2]),
                    Value::of(side.row_pitch),
                    Value::of(side.slice_pitch)};

  const Addresses::Mapping* mapping = nullptr;
  Addresses::Mapping fresh{made.address,
                           made.span,
                           step.result,
                           detail.object("src"),
                           Value::of(side.row_pitch),
                           Value::of(side.slice_pitch)};
  if (step.result != no_variable) {
    const auto pitch = [&](std::string_view name) {
      return step.variable(name) == no_variable ? Value() : Value::in(step.variable(name));
    };
    if (step.is(Api::clEnqueueMapImage)) {
      const bool layers =
          fresh.memory && model_.memory(fresh.memory).image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
      fresh.row_pitch = pitch(layers ? "slice_pitch" : "row_pitch");
      fresh.slice_pitch = pitch("slice_pitch");
    }
    addresses_.add_mapping(fresh);
    mapping = &fresh;
  } else if (step.is(Api::clEnqueueUnmapMemObject)) {
    mapping = addresses_.mapping_of(detail.object("dst"), made.address);
  }
  if (!mapping) {
    made.arguments[region::pointer] = addresses_.pointer(made.address, made.span);
    return made;
  }
  made.arguments[region::pointer] = Value::in(mapping->variable);
  made.arguments[region::row_pitch] = mapping->row_pitch;
  made.arguments[region::slice_pitch] = mapping->slice_pitch;
  if (mapping != &fresh) addresses_.remove_mapping(mapping);
  return made;
}

std::vector<Step> Contents::before(const Step& step) {
  const model::Call& call = model_.calls[step.origin];
  if (call.status) return {};
  if (step.is(Api::clSetUserEventStatus)) {
    std::vector<Step> stores;
    for (auto [at, end] = provisional_.equal_range(step.origin); at != end; ++at)
      std::ranges::move(send_again(step.origin, *at->second), std::back_inserter(stores));
    return stores;
  }
  const auto mark_written = [&](model::ObjectId memory) {
    if (memory) written_[model_.root_of(memory).index()] = true;
  };
  if (const Value* host = step.argument("host"); host && host->form == Value::Form::variable) {
    if (step.result != no_variable) mark_written(call.object());
    const auto sent = sent_.find(step.origin);
    if (sent == sent_.end()) return {};
    const uint64_t address = model_.detail(step.origin)->argument("host");
    const uint64_t size = model_.blobs[sent->second->blob].size;
    return send(step,
                {address, size, size, plain_layout(addresses_.pointer(address, size), 0, size)});
  }
  const model::CommandId command = call.command();
  if (!command) return {};
  follow_unknown_data(command);
  if (step.does(Action::launch)) model_.for_each_memory(command, mark_written);
  const auto transfer = model_.transfer_of(command);
  if (!transfer) return {};

  const bool unmaps = step.does(Action::unmap), maps = step.does(Action::map);
  if (!maps && (!unmaps || transfer->map_flags != CL_MAP_READ)) mark_written(transfer->dst.memory);
  if (unmaps || (transfer->src.present() && !transfer->src.memory))
    return send(step, transfer_region(step, *transfer, false));
  if (!maps && transfer->dst.memory) return {};
  const Region landing = transfer_region(step, *transfer, true);
  forget_checks_in(landing);
  remember({command, landing, true});
  if (!transfer->src.memory) return {};
  const size_t source = model_.root_of(transfer->src.memory).index();
  if (written_[source] && (unknown_.empty() || !unknown_[source])) await(command, landing);
  return {};
}

// Where a recording began in mid-run, the memory that was there holds data that no call shows. So
// does all that a command may make of it, until a transfer replaces the whole.
void Contents::follow_unknown_data(model::CommandId command) {
  const model::CallId now = model_.commands[command].call;
  if (model_.calls[now].end < model_.run.from) {  // a part has only some of the commands before it
    unknown_.assign(model_.objects.size(), true);
    return;
  }
  if (!std::exchange(has_enqueued_, true) &&
      (model_.run.from > model::Time() || !model_.run.fact("delay").empty() ||
       model_.processes[model_.threads[model_.calls[now].thread].process].mid_run)) {
    script_.note(std::string("what buffers held when the ") +
                 (model_.run.from > model::Time() ? "part" : "recording") +
                 " began; reads that depend on it are not compared");
    unknown_.clear();
    for (const model::Object& object : model_.objects) unknown_.push_back(object.created < now);
  }
  if (unknown_.empty()) return;
  const auto is_unknown = [&](model::ObjectId it) { return unknown_[model_.root_of(it).index()]; };
  const auto transfer = model_.transfer_of(command);
  if (!transfer) {
    bool any = false;
    model_.for_each_memory(command, [&](model::ObjectId it) { any = any || is_unknown(it); });
    if (any) model_.for_each_memory(command, [&](model::ObjectId it) { is_unknown(it) = true; });
  } else if (const model::ObjectId target = transfer->dst.memory) {
    if (transfer->src.memory && is_unknown(transfer->src.memory))
      is_unknown(target) = true;
    else if (transfer->map_flags != CL_MAP_READ &&
             transfer->bytes() == model_.memory(model_.root_of(target)).size)
      is_unknown(target) = false;
  }
}

void Contents::remember(Transfer transfer) {
  if (recent_.size() == most_recent_transfers) recent_.pop_front();
  recent_.push_back(std::move(transfer));
}

bool Contents::is_pending(const Transfer& transfer, model::CallId now) const {
  return !transfer.called_back && model_.commands[transfer.command].completed_by >= now;
}

// The host could not yet use the mapping, and held the unmap back.
bool Contents::is_filled_late(model::CommandId unmap, const Region& region) const {
  const model::CallId now = model_.commands[unmap].call;
  const auto holds_back = [&](model::CommandId id) {
    const model::Command& event = model_.commands[id];
    return event.kind == model::CommandKind::user_event && event.completed_by > now;
  };
  return std::ranges::any_of(model_.wait_list(unmap), holds_back) &&
         std::ranges::any_of(recent_, [&](const Transfer& map) {
           return map.to_host && map.region.address == region.address && is_pending(map, now);
         });
}

std::vector<Step> Contents::send(const Step& step, const Region& region) {
  const model::CommandId command = model_.calls[step.origin].command();
  const auto sent = sent_.find(step.origin);
  if (sent != sent_.end() || step.does(Action::unmap)) forget_checks_in(region);
  Transfer transfer{command, region};
  std::vector<Step> stores;
  if (const auto early = provisional_.find(step.origin); early != provisional_.end()) {
    stores = store_around_reads(step.origin, transfer, early->second->blob);
  } else if (sent != sent_.end() && step.does(Action::unmap) && is_filled_late(command, region)) {
    script_.note(
        "what the host wrote into a mapping after it enqueued the unmap, which this older "
        "trace lacks; no later checksum is compared");
    data_lost_ = true;
  } else if (const auto bytes =
                 sent == sent_.end() ? std::nullopt : bytes_of(sent->second->blob, region)) {
    transfer.stored = sent->second->blob;
    stores.push_back(store(step.origin, region.arguments, *bytes));
  }
  if (command) remember(std::move(transfer));
  return stores;
}

// A user event is about to let a command read its source, which may have been filled meanwhile.
std::vector<Step> Contents::send_again(model::CallId now, const model::Content& content) {
  const auto held = std::find_if(recent_.rbegin(), recent_.rend(), [&](const Transfer& transfer) {
    return !transfer.to_host && transfer.region.address == content.address &&
           transfer.region.bytes == model_.blobs[content.blob].size;
  });
  if (held == recent_.rend() || held->stored == content.blob) return {};
  return store_around_reads(now, *held, content.blob);
}

// What a pending read or map is to fill, the replay's own fills too. The host gave the rest.
std::vector<Step> Contents::store_around_reads(model::CallId now, Transfer& transfer,
                                               model::BlobId blob) {
  const Region& region = transfer.region;
  const auto bytes = bytes_of(blob, region);
  if (!bytes) return {};
  const model::CallId origin = transfer.command ? model_.commands[transfer.command].call : now;
  std::vector<std::pair<Run, const Transfer*>> holes;
  for (const Transfer& read : recent_)
    if (const Region& it = read.region; read.to_host && it.address < region.address + region.span &&
                                        region.address < it.address + it.span &&
                                        is_pending(read, now))
      for (const Run row : rows_of(it.address, it.span, it.arguments))
        holes.emplace_back(row, &read);
  transfer.stored = holes.empty() ? blob : model::BlobId();
  if (holes.empty()) return {store(origin, region.arguments, *bytes)};
  if (region.arguments[region::row_pitch].names_variable()) return {};
  std::ranges::stable_sort(holes, {}, [](const auto& hole) { return hole.first.begin; });

  const bool sees_old_bytes =
      now == origin && !(transfer.command && model_.commands[transfer.command].blocking);
  std::vector<Step> stores;
  uint64_t packed = 0;
  for (const Run row : rows_of(region.address, region.span, region.arguments)) {
    const auto part = [&](model::CallId serves, uint64_t begin, uint64_t end) {
      return store(
          serves,
          plain_layout(region.arguments[region::pointer], begin - region.address, end - begin),
          bytes->substr(packed + begin - row.begin, end - begin));
    };
    uint64_t at = row.begin;
    for (const auto& [hole, read] : holes) {
      const uint64_t begin = std::max(hole.begin, at), end = std::min(hole.end, row.end);
      if (begin >= end) continue;
      if (at < begin) stores.push_back(part(origin, at, begin));
      if (sees_old_bytes)
        store_before(*read, begin, end, part(model_.commands[read->command].call, begin, end));
      at = end;
    }
    if (at < row.end) stores.push_back(part(origin, at, row.end));
    packed += row.end - row.begin;
  }
  return stores;
}

// Some drivers copy a write's source at once, and so send what it held before the read landed.
void Contents::store_before(const Transfer& read, uint64_t begin, uint64_t end, Step store) {
  const model::Command& command = model_.commands[read.command];
  const bool in_use = std::ranges::any_of(recent_, [&](const Transfer& earlier) {
    return earlier.command < read.command && earlier.region.address < end &&
           begin < earlier.region.address + earlier.region.span &&
           model_.commands[earlier.command].completed_by >= command.call;
  });
  if (in_use || command.kind == model::CommandKind::map) return;
  const auto step = std::find_if(script_.steps.rbegin(), script_.steps.rend(), [&](const Step& it) {
    return it.op == Step::Op::call && it.origin == command.call;
  });
  store.lane = step->lane;
  script_.steps.insert(std::prev(step.base()), std::move(store));
}

std::optional<std::string_view> Contents::bytes_of(model::BlobId id, const Region& region) {
  const model::Blob& blob = model_.blobs[id];
  if (blob.whole() && blob.size == region.bytes) return blob.bytes;
  if (captured_) script_.note("data past the capture limit; no later checksum is compared");
  data_lost_ = true;
  return std::nullopt;
}

Step Contents::store(model::CallId origin, std::vector<Value> arguments, std::string_view bytes) {
  const auto [known, fresh] = data_.try_emplace({bytes.data(), bytes.size()}, script_.data.size());
  if (fresh) script_.data.push_back({Data::Role::contents, bytes});
  arguments[region::contents] = {Value::Form::data, known->second, 0,
                                 addresses_.pointed_into(bytes)};
  return {.op = Step::Op::store, .origin = origin, .arguments = std::move(arguments)};
}

void Contents::await(model::CommandId command, Region region) {
  const model::CallId call = model_.commands[command].call;
  const auto received = received_.find(call);
  if (data_lost_ || received == received_.end() || !received->second->crc) return;
  if (model_.blobs[received->second->blob].size != region.bytes) return;
  region.arguments[region::contents] = Value::of(*received->second->crc);
  awaited_[region.address] = {
      command, region.span,
      Step{.op = Step::Op::check, .status = 0, .origin = call, .arguments = region.arguments}};
  due_.emplace(model_.commands[command].completed_by, region.address);
}

void Contents::forget_checks_in(const Region& region) {
  auto first = awaited_.lower_bound(region.address);
  if (first != awaited_.begin()) {
    const auto earlier = std::prev(first);
    if (earlier->first + earlier->second.span > region.address) first = earlier;
  }
  while (first != awaited_.end() && first->first < region.address + region.span)
    first = awaited_.erase(first);
}

std::vector<Step> Contents::checks_after(model::CallId call) {
  std::vector<Step> checks;
  for (auto due = due_.lower_bound(call); due != due_.end() && due->first == call;
       due = due_.erase(due)) {
    const auto found = awaited_.find(due->second);
    if (found == awaited_.end() || model_.commands[found->second.command].completed_by != call)
      continue;
    checks.push_back(std::move(found->second.check));
    awaited_.erase(found);
  }
  return checks;
}

std::vector<Step> Contents::checks_after(model::CommandId command) {
  const model::ObjectId queue = model_.commands[command].queue;
  const bool in_order = queue && !model_.queue(queue).out_of_order;
  const auto shown_complete = [&](model::CommandId other) {
    return other == command ||
           (in_order && other < command && model_.commands[other].queue == queue);
  };
  for (Transfer& transfer : recent_) transfer.called_back |= shown_complete(transfer.command);
  std::vector<Step> checks;
  std::erase_if(awaited_, [&](const auto& entry) {
    const bool complete = shown_complete(entry.second.command);
    if (complete) checks.push_back(entry.second.check);
    return complete;
  });
  return checks;
}

}  // namespace clwhy::experiment
