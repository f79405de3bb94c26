// Reads what a transfer moves out of its call, and follows the open mappings.
#pragma once

#include <array>
#include <map>

#include "model/build/handles.hpp"

namespace clwhy::model::build {

class Transfers {
 public:
  Transfers(Model& model, const Handles& handles) : model_(model), handles_(handles) {}

  TransferId enter(const OpenCall& call);
  // The map again, now with the pointer that it returned.
  TransferId leave_map(const OpenCall& call, TransferId entered, const trace::Record& result);
  void leave_unmap(const OpenCall& call);

 private:
  struct Side {
    Role target, offset, origin, row_pitch, slice_pitch;
  };
  using Mappings = std::multimap<uint64_t, TransferId>;

  Endpoint endpoint(const OpenCall& call, const Side& side, const Transfer& transfer,
                    const Memory* image) const;
  const Memory* image_in(const OpenCall& call) const;
  ObjectId mapping_at(uint64_t address) const;
  Mappings::const_iterator find_mapping(const OpenCall& unmap) const;
  TransferId store(Transfer form);

  Model& model_;
  const Handles& handles_;
  Mappings mappings_;
  // Loops repeat their transfers, which then share a form or a whole row.
  static constexpr unsigned recent_bits = 10;
  std::array<Id<TransferForm>, 1 << recent_bits> recent_forms_;
  std::array<TransferId, 1 << recent_bits> recent_rows_;
};

}  // namespace clwhy::model::build
