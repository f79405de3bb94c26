// What all the models of one trace share, and the steps that complete each.
#pragma once

#include <mutex>
#include <set>

#include "model/load.hpp"
#include "model/parts/origins.hpp"

namespace clwhy::model {

namespace build {
class Builder;
}

// Any number of threads may build from it at once.
class Loader {
 public:
  Loader(const std::string& path, LoadOptions options);

  // `feed` hands the builder its records. It may be called again, with a fresh model and builder,
  // if the kernels' signatures show that arguments were misread.
  using Feed = std::function<trace::ReadResult(Model&, build::Builder&)>;
  Model build(const Feed& feed, Origins* origins = nullptr);

  // A model of the part that the options name.
  Model load_part();
  // Of a run that goes on: all that the trace has after this checkpoint.
  Model load_from(const trace::Checkpoint& start);
  // A model of nothing but these records.
  Model load(const trace::Checkpoint& records, const Run& bounds, const trace::ReadResult& read,
             const std::function<void(uint64_t record, CallId)>& placed = {});

  // With LoadOptions::annotate, adds to the trace what was learned of its kernels.
  void save_notes();

  Time kept_from() const;
  void show_progress(uint64_t place) const;

  trace::Frames frames;
  LoadOptions options;

 private:
  Model read(const Feed& feed, Origins* origins, Table<Function> earlier_functions);
  void add_final_notes(build::Builder& builder);
  void add_own_files(Model& model);

  std::mutex mutex_;
  std::optional<std::vector<std::string>> final_notes_;
  std::set<std::string> new_notes_;
  decltype(Model::source_files) source_files_;
};

// Reads up to a time of the run, or a record if that comes first. False at the end of the trace.
bool read_until(trace::Reader& reader, build::Builder& builder, const Model& model, Time time,
                uint64_t record = UINT64_MAX);

}  // namespace clwhy::model
