#include "model/access.hpp"

#include <algorithm>

#include "opencl/cl.hpp"

namespace clwhy::model {
namespace {

// Whether any row of `region` has a byte in [from, to). Needs rows that do not overlap each other.
bool has_byte_in(const Region& region, uint64_t from, uint64_t to) {
  if (from >= region.end() || to <= region.begin) return false;
  if (from <= region.begin || region.solid()) return true;
  const uint64_t offset = from - region.begin;
  const uint64_t slice = region.slice_pitch ? offset / region.slice_pitch : 0;
  const uint64_t in_slice = offset - slice * region.slice_pitch;
  const uint64_t row = region.row_pitch ? in_slice / region.row_pitch : 0;
  if (row < region.extent[1] && in_slice - row * region.row_pitch < region.extent[0]) return true;
  const uint64_t next_row = row + 1 < region.extent[1]
                                ? slice * region.slice_pitch + (row + 1) * region.row_pitch
                                : (slice + 1) * region.slice_pitch;
  return region.begin + next_row < to;
}

// Moves an access from offsets in its object to those of the space that holds the object.
Access placed_in_space(const Model& model, ProcessId process, ObjectId object, Access access) {
  const Memory* memory = &model.memory(object);
  for (; memory->parent; memory = &model.memory(memory->parent))
    access.region.begin += memory->offset;
  if ((memory->flags & CL_MEM_USE_HOST_PTR) && memory->host) {
    access.region.begin += memory->host;
    access.space.process = process;
  } else {
    access.space.root = memory->object;
  }
  return access;
}

void add_endpoint(const Model& model, ProcessId process, const Endpoint& side,
                  const Transfer& transfer, Access::Mode mode, std::vector<Access>& accesses) {
  if (!side.present() || transfer.bytes() == 0) return;
  Access access{{}, Region::of(side, transfer.extent), side.memory, mode};
  if (side.memory) {
    access = placed_in_space(model, process, side.memory, access);
  } else {
    access.space.process = process;
  }
  accesses.push_back(access);
}

void add_transfer(const Model& model, ProcessId process, CommandKind kind, const Transfer& transfer,
                  std::vector<Access>& accesses) {
  const auto add = [&](const Endpoint& side, Access::Mode mode) {
    add_endpoint(model, process, side, transfer, mode, accesses);
  };
  const bool host_writes = transfer.map_flags & (CL_MAP_WRITE | CL_MAP_WRITE_INVALIDATE_REGION);
  if (kind == CommandKind::map) {
    if (transfer.src.memory)
      add(transfer.src, host_writes ? Access::Mode::write : Access::Mode::read);
  } else if (kind == CommandKind::unmap) {
    if (transfer.dst.memory && host_writes) add(transfer.dst, Access::Mode::write);
  } else {
    add(transfer.src, Access::Mode::read);
    add(transfer.dst, Access::Mode::write);
  }
}

Access::Mode mode_of(const kernel::Parameter& parameter, const Memory& memory) {
  if (parameter.changes()) return Access::Mode::write;
  if (!parameter.may_change() || (memory.flags & CL_MEM_READ_ONLY)) return Access::Mode::read;
  return !parameter.readable || (memory.flags & CL_MEM_WRITE_ONLY) ? Access::Mode::write
                                                                   : Access::Mode::maybe_write;
}

void add_arguments(const Model& model, ProcessId process, CommandId launch,
                   std::vector<Access>& accesses) {
  const Shape& shape = model.shapes[model.commands[launch].shape()];
  if (std::ranges::min(shape.size.global) == 0) return;
  const auto arguments = model.arguments_of(launch);
  for (size_t i = 0; i < arguments.size(); i++) {
    const Argument& argument = arguments[i];
    if (!argument.object || model.objects[argument.object].type != Type::mem) continue;
    const Memory& memory = model.memory(argument.object);
    const bool has_atomics = memory.form == Memory::Form::svm && memory.flags & CL_MEM_SVM_ATOMICS;
    if (memory.form == Memory::Form::pipe || has_atomics) continue;
    const kernel::Parameter& parameter = model.functions[shape.function].parameter(i);
    if (!parameter.reads.possible() && !parameter.may_change()) continue;
    Access access{{}, {}, argument.object, {}, static_cast<int32_t>(i)};
    if (argument.form == Argument::Form::pointer)
      access.region.begin = argument.value - model.objects[argument.object].handle;
    if (access.region.begin >= memory.size) continue;
    access.region.extent[0] = memory.size - access.region.begin;
    access.mode = mode_of(parameter, memory);
    accesses.push_back(placed_in_space(model, process, argument.object, access));
  }
}

}  // namespace

Region Region::of(const Endpoint& side, const std::array<uint64_t, 3>& extent) {
  Region region{side.offset, extent, std::max(side.row_pitch, extent[0])};
  region.slice_pitch = std::max(side.slice_pitch, region.row_pitch * extent[1]);
  for (int pass = 0; pass < 2; pass++) {
    if (region.extent[1] > 1 && region.row_pitch != region.extent[0]) break;
    // The rows of a slice join up, so the slices become the rows.
    region.extent = {region.extent[0] * region.extent[1], region.extent[2], 1};
    region.row_pitch = region.slice_pitch;
  }
  if (region.extent[1] == 1) region.row_pitch = 0;
  if (region.extent[2] == 1) region.slice_pitch = 0;
  return region;
}

bool Region::overlaps(const Region& other, int64_t& work) const {
  if (begin >= other.end() || other.begin >= end()) return false;
  if (extent[1] * extent[2] > other.extent[1] * other.extent[2]) return other.overlaps(*this, work);
  // Flat tiles of one pitch repeat themselves: the first row that reaches the other decides.
  if (!solid() && row_pitch == other.row_pitch && !slice_pitch && !other.slice_pitch) {
    const Region &low = begin < other.begin ? *this : other, &high = &low == this ? other : *this;
    return has_byte_in(low, high.begin, high.begin + high.extent[0]);
  }
  constexpr uint64_t most_rows = 1 << 20;  // only a damaged trace has more
  for (uint64_t i = 0; i < std::min(extent[1] * extent[2], most_rows); i++, work++) {
    const uint64_t row = begin + i / extent[1] * slice_pitch + i % extent[1] * row_pitch;
    if (has_byte_in(other, row, row + extent[0])) return true;
  }
  return false;
}

void list_accesses(const Model& model, CommandId id, std::vector<Access>& accesses) {
  accesses.clear();
  const Command& command = model.commands[id];
  const auto process = [&] {
    return model.processes.size() == 1 ? ProcessId(0)
                                       : model.threads[model.call_of(id).thread].process;
  };
  if (command.kind == CommandKind::launch && command.shape()) {
    add_arguments(model, process(), id, accesses);
  } else if (has_transfer(command.kind) && command.transfer()) {
    add_transfer(model, process(), command.kind, model.transfer(command.transfer()), accesses);
  }
}

}  // namespace clwhy::model
