// Things that are stored once however many processes use them: blobs and kernel functions.
#pragma once

#include <map>
#include <string>
#include <tuple>
#include <unordered_map>

#include "model/model.hpp"

namespace clwhy::model::build {

class Catalog {
 public:
  Catalog(Model& model, bool keep_data);

  BlobId blob(Hash hash, uint64_t size);
  BlobId code(Hash hash, uint64_t size);  // a blob that is always loaded
  void add_blob_part(const trace::Record& record);
  void add_content(const trace::Record& record, CallId call);

  uint32_t name_index(std::string_view name);
  FunctionId function(ObjectId program, std::string_view name);

  // Notes that a program gave out these binaries; and that another was made from its `code`.
  void add_binaries(ObjectId program, const std::vector<uint64_t>& blobs);
  void link_to_origin(Program& program) const;

 private:
  Model& model_;
  bool keep_data_;
  std::map<Hash, BlobId> blobs_;
  std::map<Hash, std::pair<ObjectId, CallId>> binaries_;
  std::map<std::tuple<ObjectId, uint32_t, std::string>, FunctionId> functions_;
  std::unordered_map<std::string, uint32_t> names_;
};

}  // namespace clwhy::model::build
