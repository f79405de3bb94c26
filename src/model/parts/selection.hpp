// Some rows of a model, with all that they need to make sense without the rest.
#pragma once

#include <map>
#include <optional>
#include <vector>

#include "model/model.hpp"
#include "model/parts/origins.hpp"

namespace clwhy::model {

class Selection {
 public:
  // Nothing from the call `end` on is kept, whatever needs it. The model may grow meanwhile.
  Selection(const Model& model, const Origins& origins, CallId end);

  void keep(CallId id);
  void keep(CommandId id);
  void keep(ObjectId id);
  void keep(BlobId id);
  void keep(ThreadId id) { threads_[id.index()] = true; }
  void keep_callback(size_t row);
  void keep_range(size_t row);
  void keep_arguments(ObjectId kernel);  // as they are at the end
  // The facts, sites and processes, every device, and the latest code.
  void keep_the_run();

  // Keeps each call from `first` on, and then all that the kept ones need. Kept commands before
  // `first` are retired, unless `leave_open` says otherwise.
  void close(CallId first);
  void leave_open(CommandId id, bool is_detached);

  bool keeps(ObjectId id) const { return id.index() < objects_.size() && objects_[id.index()]; }
  // Quick, and right for nearly all that are left out.
  bool plainly_omits(Origin origin) const {
    if (origin.kind == Origin::Kind::call)
      return origin.row >= calls_.size() || !calls_[origin.row];
    return origin.kind == Origin::Kind::nothing ||
           (origin.kind == Origin::Kind::run && !keeps_the_run_);
  }
  // Empty if the record is left out.
  std::optional<trace::Remark> remark_on(const trace::Record& record, Origin origin) const;

  // A map for its unmap and an unmap for its map; none for a map that is open.
  const std::map<CommandId, CommandId>& mappings() const { return mappings_; }

 private:
  void pair_mappings();
  void keep_needs_of(CallId id);
  void keep_needs_of(CommandId id);
  void keep_needs_of(ObjectId id);
  void keep_settings();
  void keep_references();
  void find_superseded();
  void number_launches();
  trace::Remark remark_on(ObjectId id) const;

  const Model& model_;
  const Origins& origins_;
  CallId first_, end_;
  bool keeps_the_run_ = false;
  std::vector<bool> calls_, objects_, blobs_, threads_, callbacks_, ranges_, superseded_;
  std::vector<CallId> new_calls_;  // whose needs are yet to be kept
  std::vector<ObjectId> new_objects_, kernels_at_end_;
  std::vector<ObjectId> first_kernels_;  // by function: the one that the driver was asked about
  std::map<CommandId, CommandId> mappings_;
  std::map<CommandId, bool> open_commands_;
  std::unordered_map<CommandId, uint64_t> launch_numbers_;
  std::unordered_map<CallId, ObjectId> made_by_;  // the newest object of each kept call
};

}  // namespace clwhy::model
