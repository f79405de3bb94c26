// One process's handles and addresses: which object each stands for at this moment.
#pragma once

#include <map>
#include <unordered_map>

#include "model/build/open_call.hpp"
#include "model/model.hpp"

namespace clwhy::model::build {

class Handles {
 public:
  Handles(Model& model, ProcessId process) : model_(model), process_(process) {}

  // From now on an unknown handle may be an object whose creation is not in the trace.
  void expect_strangers() { lenient_ = true; }

  // A bit for each type that an extension may make without a record.
  uint32_t& made_unseen() { return made_unseen_; }

  ObjectId find(uint64_t handle) const;
  void unbind(ObjectId object);  // its handle is unknown from now on
  // The object of that type, which is added as one of unknown origin if need be. None for null.
  ObjectId adopt(uint64_t handle, Type type);
  // A new generation of the handle, with a fresh row in its type's table.
  ObjectId create(uint64_t handle, Type type, CallId created, ObjectId context);
  ObjectId create_event(uint64_t handle, CallId created, ObjectId context, CommandId command);

  // At a call's entry: fills in its objects, notes misuses, and counts a release. `excused` is the
  // object whose callback is making the call, which the driver keeps alive meanwhile.
  void enter(OpenCall& call, ObjectId excused);
  void leave(OpenCall& call, const trace::Record& result);
  // For a handle that the signature does not declare: a kernel argument.
  ObjectId resolve_as(OpenCall& call, int parameter, uint64_t handle, Type type);
  void note_misuse(OpenCall& call, Misuse misuse);

  ObjectId allocate(uint64_t address, CallId created, ObjectId context);
  ObjectId enter_free(OpenCall& call);
  ObjectId free(uint64_t address, CallId call);
  ObjectId allocation_at(uint64_t address) const;

 private:
  ObjectId add_object(uint64_t handle, Type type, CallId created, ObjectId context);
  ObjectId bind(uint64_t handle, ObjectId object);
  ObjectId holder_of(const std::map<uint64_t, ObjectId>& blocks, uint64_t address) const;
  uint32_t add_row(Type type, ObjectId object);
  // `place` holds the parameter, entry and handle.
  ObjectId resolve(OpenCall& call, Misuse place, Type type, ObjectId excused);
  void resolve_list(OpenCall& call, int parameter, ObjectId excused);
  // Notes a pointer that must be into an allocation, but is into a freed one.
  void check_pointer(OpenCall& call, Role role);
  void check_contexts(OpenCall& call);
  void release(OpenCall& call);
  void accept_strangers(OpenCall& call);
  void doubt_revival(OpenCall& call, int32_t status);
  void note_answer(const OpenCall& call, uint64_t answer);
  void note_entry_point(std::string_view name);
  bool recall(Type type);

  Model& model_;
  ProcessId process_;
  std::unordered_map<uint64_t, ObjectId> objects_;
  // In front of `objects_`, since a program mostly names the same few handles.
  struct Recent {
    uint64_t handle = 0;
    ObjectId object;
  };
  mutable std::vector<Recent> recent_ = std::vector<Recent>(4096);
  Recent& recent(uint64_t handle) const { return recent_[handle * 0x9E37'79B9'7F4A'7C15 >> 52]; }
  std::map<uint64_t, ObjectId> allocations_;
  std::map<uint64_t, ObjectId> freed_;
  // What a handle stood for before the driver gave it to an object of another type.
  std::unordered_map<uint64_t, ObjectId> displaced_;
  std::unordered_map<ObjectId, CallId> revived_;  // with the release before that
  bool lenient_ = false;
  uint32_t made_unseen_ = 0;
};

}  // namespace clwhy::model::build
