#include "experiment/script/contents.hpp"

#include "opencl/cl.hpp"

namespace clwhy::replay {

using trace::Action;

Contents::Contents(const model::Model& model, Script& script, Addresses& addresses,
                   Translator& translator)
    : model_(model),
      script_(script),
      addresses_(addresses),
      translator_(translator),
      written_(model.objects.size()) {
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

std::optional<Step> Contents::before(const Step& step) {
  const model::Call& call = model_.calls[step.origin];
  if (call.status) return std::nullopt;
  const auto mark_written = [&](model::ObjectId memory) {
    if (memory) written_[model_.root_of(memory).index()] = true;
  };
  if (const Value* host = step.argument("host"); host && host->form == Value::Form::variable) {
    if (step.result != no_variable) mark_written(call.object());
    const auto sent = sent_.find(step.origin);
    if (sent == sent_.end()) return std::nullopt;
    const uint64_t address = model_.detail(step.origin)->argument("host");
    const uint64_t size = model_.blobs[sent->second->blob].size;
    const Value one = Value::of(1), pointer = addresses_.pointer(address, size);
    return store(step, {address, size, size, {pointer, {}, Value::of(size), one, one, {}, {}}});
  }
  const model::CommandId command = call.command();
  if (!command) return std::nullopt;
  if (step.does(Action::launch)) model_.for_each_memory(command, mark_written);
  const auto transfer = model_.transfer_of(command);
  if (!transfer) return std::nullopt;

  const bool unmaps = step.does(Action::unmap), maps = step.does(Action::map);
  if (!maps && (!unmaps || transfer->map_flags != CL_MAP_READ)) mark_written(transfer->dst.memory);
  if (unmaps || (transfer->src.present() && !transfer->src.memory))
    return store(step, transfer_region(step, *transfer, false));
  if (!maps && transfer->dst.memory) return std::nullopt;
  const Region landing = transfer_region(step, *transfer, true);
  forget_checks_in(landing);
  if (transfer->src.memory && written_[model_.root_of(transfer->src.memory).index()])
    await(command, landing);
  return std::nullopt;
}

std::optional<Step> Contents::store(const Step& step, Region region) {
  const auto sent = sent_.find(step.origin);
  if (sent != sent_.end() || step.does(Action::unmap)) forget_checks_in(region);
  if (sent == sent_.end()) return std::nullopt;
  const model::Blob& blob = model_.blobs[sent->second->blob];
  if (!blob.whole() || blob.size != region.bytes) {
    if (captured_) translator_.note("data past the capture limit; no later checksum is compared");
    data_lost_ = true;
    return std::nullopt;
  }
  const auto [known, fresh] = data_.try_emplace(sent->second->blob, script_.data.size());
  if (fresh) {
    script_.data.push_back({Data::Role::contents, blob.bytes});
    look_for_pointers(blob.bytes);
  }
  region.arguments[region::contents] = {Value::Form::data, known->second};
  return Step{.op = Step::Op::store, .origin = step.origin, .arguments = region.arguments};
}

void Contents::look_for_pointers(std::string_view bytes) {
  const trace::List words(bytes);
  for (size_t i = 0; addresses_.has_allocations() && i < words.size(); i++)
    if (addresses_.in_allocation(words[i]))
      return translator_.note("pointers stored inside SVM, which keep their recorded addresses");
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
  std::vector<Step> checks;
  std::erase_if(awaited_, [&](const auto& entry) {
    const model::CommandId read = entry.second.command;
    const bool complete =
        read == command || (in_order && read < command && model_.commands[read].queue == queue);
    if (complete) checks.push_back(entry.second.check);
    return complete;
  });
  return checks;
}

}  // namespace clwhy::replay
