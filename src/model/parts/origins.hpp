// Which row of a model each record went into, so that choosing rows chooses records.
#pragma once

#include <vector>

#include "model/ids.hpp"

namespace clwhy::model {

struct Origin {
  enum class Kind : uint8_t { nothing, run, thread, call, object, blob, callback, range };
  Origin(Kind of = Kind::nothing, uint32_t index = 0) : kind(of), row(index) {}
  Kind kind : 3;
  uint32_t row : 29;

  template <class T>
  static Origin of(Kind kind, Id<T> id) {
    return id ? Origin{kind, id.index()} : Origin{};
  }
};

struct Origins {
  // An object that a call names, where the tables do not say so.
  struct Use {
    CallId call;
    ObjectId object;
    uint32_t argument = 0;  // the index that the call sets, if it sets one
  };

  std::vector<Origin> records;  // in the order in which the builder got them
  std::vector<Use> uses;        // by call
};

// What only the builder knows of the moment that it has reached.
struct Unfinished {
  std::vector<size_t> callbacks, ranges;  // their rows
  std::vector<CommandId> unstamped;
  uint32_t made_unseen = 0, threads_with_calls = 0;
  bool has_gaps = false;
};

}  // namespace clwhy::model
