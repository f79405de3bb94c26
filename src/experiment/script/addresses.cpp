#include "experiment/script/addresses.hpp"

#include <algorithm>
#include <set>

namespace clwhy::experiment {

std::vector<Value> Addresses::pointed_into(std::string_view bytes) const {
  std::set<uint32_t> seen;
  std::vector<Value> variables;
  allocations_.for_each_pointer(bytes, [&](size_t, uint64_t, const Relocation::Range& range) {
    if (seen.insert(range.to).second) variables.push_back(Value::in(range.to));
  });
  return variables;
}

const Addresses::Mapping* Addresses::mapping_of(model::ObjectId memory, uint64_t address) const {
  for (const Mapping& mapping : mappings_)
    if (mapping.memory == memory && mapping.address == address) return &mapping;
  return nullptr;
}

void Addresses::remove_mapping(const Mapping* mapping) {
  mappings_.erase(mappings_.begin() + (mapping - mappings_.data()));
}

void Addresses::remove_mappings_of(model::ObjectId memory) {
  std::erase_if(mappings_, [&](const Mapping& mapping) { return mapping.memory == memory; });
}

Value Addresses::pointer(uint64_t address, uint64_t size, bool aligned) {
  if (!address) return Value::of(0);
  for (auto mapping = mappings_.rbegin(); mapping != mappings_.rend(); ++mapping)
    if (address >= mapping->address && address + size <= mapping->address + mapping->size)
      return Value::in(mapping->variable, address - mapping->address);
  if (const auto* allocation = allocations_.find(address);
      allocation && address - allocation->from < allocation->size)
    return Value::in(allocation->to, address - allocation->from);
  Range& range = host_[address];
  range = {address, std::max(range.end, address + std::max<uint64_t>(size, 1)), no_variable,
           range.aligned || aligned};
  return Value::in(no_variable, address);
}

void Addresses::finish(Script& script) {
  constexpr uint64_t page = 4096;
  std::vector<Range> blocks;
  for (const auto& [begin, range] : host_) {
    if (blocks.empty() || begin >= blocks.back().end) blocks.push_back(range);
    blocks.back().end = std::max(blocks.back().end, range.end);
    blocks.back().aligned |= range.aligned;
  }
  const auto settle = [&](Value& value) {
    if (value.form != Value::Form::variable || value.index != no_variable) return;
    Range& block = *std::partition_point(blocks.begin(), blocks.end(), [&](const Range& range) {
      return range.end <= value.number && &range != &blocks.back();
    });
    const uint64_t base = block.aligned ? block.begin / page * page : block.begin;
    if (block.variable == no_variable)
      block.variable = script.add({.kind = Variable::Kind::host, .size = block.end - base});
    value = Value::in(block.variable, value.number - base);
  };
  for (Step& step : script.steps) {
    for (Value& value : step.arguments) {
      settle(value);
      for (Value& item : value.items) settle(item);
    }
  }
}

}  // namespace clwhy::experiment
