// Finds commands that touch the same memory, one of them writing, with nothing ordering them.
#pragma once

#include <functional>

#include "model/access.hpp"
#include "model/order.hpp"

namespace clwhy::model {

// One of a command's accesses, by its place in what list_accesses() gives.
struct AccessRef {
  CommandId command;
  uint32_t slot = 0;
};

using ConflictVisitor = std::function<void(AccessRef earlier, AccessRef later)>;

// Visits true conflicts only, in order of the later command, and at least one for every command
// that conflicts with an earlier one. A pair may be left out if ordering the others would order it.
//
// Time and memory are bounded. Returns false if a bound was reached, so that some may be missing.
bool find_conflicts(const Model& model, Order& order, const ConflictVisitor& visit);

}  // namespace clwhy::model
