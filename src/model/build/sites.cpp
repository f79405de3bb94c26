#include "model/build/sites.hpp"

#include <algorithm>
#include <map>

namespace clwhy::model::build {
namespace {

constexpr uint64_t max_site_id = 1 << 22;

}  // namespace

void Sites::add_module(const trace::Record& record) {
  using namespace trace::module;
  modules_[record[id]] = {std::string(record.payload.text(path)),
                          std::string(record.payload.text(build_id))};
}

void Sites::add_site(const trace::Record& record) {
  using namespace trace::site;
  if (record[id] >= max_site_id) return;
  Site site;
  const trace::List stack = record.payload.list(frames);
  for (size_t i = 0; i + 1 < stack.size(); i += 2) {
    site.addresses.push_back(modules_[stack[i]]);
    site.addresses.back().offset = stack[i + 1];
  }
  site.shown = {std::string(record.payload.text(script_file)),
                std::string(record.payload.text(script_function)),
                site.addresses.empty() ? "" : site.addresses[0].module,
                static_cast<uint32_t>(record[script_line])};
  sites_.resize(std::max<size_t>(sites_.size(), record[id] + 1));
  scripted_.resize(sites_.size());
  scripted_[record[id]] = !site.shown.file.empty();
  sites_[record[id]] = model_.sites.add(std::move(site));
}

void Sites::add_symbol(const trace::Record& record) {
  namespace symbol = trace::symbol;
  const SiteId id = find(record[symbol::site]);
  if (id == SiteId(0)) return;
  Site& site = model_.sites[id];
  if (record[symbol::depth] == 0) site.frames.clear();
  site.frames.push_back({std::string(record.payload.text(symbol::file)),
                         std::string(record.payload.text(symbol::function)),
                         std::string(record.payload.text(symbol::module)),
                         static_cast<uint32_t>(record[symbol::line])});
  if (record[symbol::is_users] && !scripted_[record[symbol::site]]) site.shown = site.frames.back();
}

void assign_places(Model& model) {
  // A file and a line, or else a module and an offset.
  using Place = std::pair<std::string_view, uint64_t>;
  std::map<Place, SiteId> places;
  for (const SiteId id : model.sites.ids()) {
    Site& site = model.sites[id];
    const Site::Address* address = site.shown_address();
    const Place place = site.shown.line ? Place(site.shown.file, site.shown.line)
                                        : Place(site.shown.module, address ? address->offset : 0);
    site.place = places.try_emplace(place, id).first->second;
  }
}

}  // namespace clwhy::model::build
