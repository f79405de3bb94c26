// Builds call sites from their addresses and, if the symbol step has run, their frames.
#pragma once

#include <unordered_map>
#include <vector>

#include "model/model.hpp"

namespace clwhy::model::build {

// One process's. The model's first site is the unknown one.
class Sites {
 public:
  explicit Sites(Model& model) : model_(model) {}

  void add_module(const trace::Record& record);
  void add_site(const trace::Record& record);
  void add_symbol(const trace::Record& record);
  SiteId find(uint64_t id) const {
    return id < sites_.size() && sites_[id] ? sites_[id] : SiteId(0);
  }

 private:
  Model& model_;
  std::unordered_map<uint64_t, Site::Address> modules_;
  std::vector<SiteId> sites_;
  std::vector<bool> scripted_;  // by the same ids: a script's line outranks any native frame
};

void assign_places(Model& model);

}  // namespace clwhy::model::build
