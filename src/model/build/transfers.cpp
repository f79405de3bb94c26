#include "model/build/transfers.hpp"

#include <algorithm>

#include "opencl/cl.hpp"

namespace clwhy::model::build {
namespace {

uint64_t pitch_or(uint64_t given, uint64_t packed) { return given ? given : packed; }

// The API gives the step between a 1D array's layers as a slice pitch; here they are rows.
void set_host_pitches(Endpoint& side, uint64_t row, uint64_t slice, const Transfer& transfer,
                      const Memory* image) {
  const bool layered = image && image->image.type == CL_MEM_OBJECT_IMAGE1D_ARRAY;
  side.row_pitch = pitch_or(layered && slice ? slice : row, transfer.extent[0]);
  side.slice_pitch = pitch_or(layered ? 0 : slice, side.row_pitch * transfer.extent[1]);
}

}  // namespace

TransferId Transfers::enter(const OpenCall& call) {
  Transfer transfer;
  if (call.signature().action == Action::unmap) {
    const auto mapping = find_mapping(call);
    if (mapping == mappings_.end()) {
      transfer.dst.memory = call.has(Role::dst) ? call.object(Role::dst)
                                                : handles_.allocation_at(call[Role::pointer]);
      return store(transfer);
    }
    transfer = model_.transfer(mapping->second);
    std::swap(transfer.src, transfer.dst);
    return store(transfer);
  }

  const Memory* image = image_in(call);
  if (call.has(Role::region)) {
    const trace::List region = call.list(Role::region);
    transfer.extent = {region[0] * (image ? image->image.pixel_bytes : 1), region[1], region[2]};
  } else {
    transfer.extent[0] = call[Role::size];
  }
  transfer.src = endpoint(
      call,
      {Role::src, Role::src_offset, Role::src_origin, Role::src_row_pitch, Role::src_slice_pitch},
      transfer, image);
  transfer.dst = endpoint(
      call,
      {Role::dst, Role::dst_offset, Role::dst_origin, Role::dst_row_pitch, Role::dst_slice_pitch},
      transfer, image);
  transfer.map_flags = call[Role::flags];
  transfer.pattern_bytes = call[Role::pattern_size];
  return store(transfer);
}

const Memory* Transfers::image_in(const OpenCall& call) const {
  for (const Role role : {Role::src, Role::dst})
    if (const ObjectId id = call.object(role); id && model_.memory(id).form == Memory::Form::image)
      return &model_.memory(id);
  return nullptr;
}

Endpoint Transfers::endpoint(const OpenCall& call, const Side& side, const Transfer& transfer,
                             const Memory* image) const {
  if (!call.has(side.target)) return {};
  Endpoint end{call.object(side.target)};
  uint64_t unit = 1;
  if (end.memory && model_.memory(end.memory).form == Memory::Form::image) {
    const Memory::Image& own = model_.memory(end.memory).image;
    unit = own.pixel_bytes;
    end.row_pitch = own.width * unit;
    end.slice_pitch = end.row_pitch * own.height;
  } else {
    set_host_pitches(end, call[side.row_pitch], call[side.slice_pitch], transfer, image);
  }
  const trace::List origin = call.list(side.origin);
  end.offset = call[side.offset] + origin[0] * unit + origin[1] * end.row_pitch +
               origin[2] * end.slice_pitch;

  if (call.signature().parameters[call.index(side.target)].type != Type::pointer)
    return end.memory ? end : Endpoint();
  const uint64_t address = call[side.target];
  end.memory = handles_.allocation_at(address);
  end.offset += address - (end.memory ? model_.objects[end.memory].handle : 0);
  if (!end.memory) end.pinned_by = mapping_at(address);
  return end;
}

ObjectId Transfers::mapping_at(uint64_t address) const {
  auto found = mappings_.upper_bound(address);
  if (found == mappings_.begin()) return {};
  const Transfer map = model_.transfer((--found)->second);
  return address - found->first < map.dst.slice_pitch * map.extent[2] ? map.src.memory : ObjectId();
}

TransferId Transfers::leave_map(const OpenCall& call, TransferId entered,
                                const trace::Record& result) {
  Transfer transfer = model_.transfer(entered);
  const uint64_t address = call.signature().result == Type::pointer
                               ? result[trace::call_return::value]
                               : call[Role::src];
  transfer.dst = {{}, transfer.src.memory, address};
  set_host_pitches(transfer.dst, result.payload.list(call.index(Role::row_pitch))[0],
                   result.payload.list(call.index(Role::slice_pitch))[0], transfer, image_in(call));
  const TransferId id = store(transfer);
  mappings_.emplace(address, id);
  return id;
}

Transfers::Mappings::const_iterator Transfers::find_mapping(const OpenCall& unmap) const {
  const auto [first, last] = mappings_.equal_range(unmap[Role::pointer]);
  const auto found = std::find_if(first, last, [&](const auto& mapping) {
    return !unmap.has(Role::dst) ||
           model_.transfer(mapping.second).src.memory == unmap.object(Role::dst);
  });
  return found == last ? mappings_.end() : found;
}

void Transfers::leave_unmap(const OpenCall& call) {
  if (const auto mapping = find_mapping(call); mapping != mappings_.end()) mappings_.erase(mapping);
}

TransferId Transfers::store(Transfer form) {
  const auto hash_of = [](std::initializer_list<uint64_t> parts) {
    uint64_t hash = 0;
    for (const uint64_t part : parts) hash = ((hash ^ hash >> 32) + part) * 0x9E37'79B9'7F4A'7C15;
    return hash >> (64 - recent_bits);
  };
  TransferRow row{
      {}, static_cast<uint32_t>(form.src.offset), static_cast<uint32_t>(form.dst.offset)};
  form.src.offset -= row.src_low;
  form.dst.offset -= row.dst_low;
  auto& known =
      recent_forms_[hash_of({form.src.memory.index(), form.dst.memory.index(), form.src.offset,
                             form.dst.offset, form.bytes(), form.map_flags})];
  if (!known || model_.transfer_forms[known] != form) known = model_.transfer_forms.add(form);
  row.form = known;
  TransferId& recent = recent_rows_[hash_of({row.form.index(), row.src_low, row.dst_low})];
  if (!recent || model_.transfer_rows[recent] != row) recent = model_.transfer_rows.add(row);
  return recent;
}

}  // namespace clwhy::model::build
