#include "symbols/symbolize.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "trace/writer.hpp"

namespace clwhy::symbols {
namespace {

using trace::Kind;
using IdInProcess = std::pair<uint64_t, uint64_t>;

constexpr size_t symbol_chunk_size = size_t{64} << 10;
constexpr size_t max_name_size = 4096;
// Sorts after every record, so a site is always defined before its symbols.
constexpr uint64_t after_all_ticks = UINT64_MAX;

// What is known of a stack: its lines count first, then its functions.
struct Knowledge {
  size_t lines = 0, functions = 0, frames = 0;
  void add(bool has_line, bool has_function) {
    lines += has_line;
    functions += has_function;
    frames++;
  }
  auto operator<=>(const Knowledge&) const = default;
};

struct RecordedSite {
  std::string addresses;
  Knowledge known;
  bool shows_line = false;
};

class SiteSurvey : public trace::Sink {
 public:
  explicit SiteSurvey(trace::Sink* also) : also_(also) {}

  void on_record(const trace::Record& record) override {
    if (also_) also_->on_record(record);
    if (record.kind == Kind::module)
      modules[{record.process, record[trace::module::id]}] = {
          std::string(record.payload.text(trace::module::path)),
          std::string(record.payload.text(trace::module::build_id))};
    if (record.kind == Kind::site)
      sites[{record.process, record[trace::site::id]}] = {
          std::string(record.payload.text(trace::site::frames).substr(0, max_site_addresses * 16)),
          {},
          record[trace::site::script_line] != 0};
    if (record.kind == Kind::symbol) on_symbol(record);
  }

  std::map<IdInProcess, ModuleName> modules;
  std::map<IdInProcess, RecordedSite> sites;

 private:
  void on_symbol(const trace::Record& record) {
    using namespace trace::symbol;
    RecordedSite& known_site = sites[{record[process], record[site]}];
    if (record[depth] == 0) known_site.known = {};
    known_site.known.add(record[line], !record.payload.text(function).empty());
    known_site.shows_line |= record[is_users] && record[line];
  }

  trace::Sink* also_;
};

std::string_view clipped(std::string_view name) { return name.substr(0, max_name_size); }

class SymbolChunks {
 public:
  void add(IdInProcess site, const std::vector<Frame>& frames, size_t shown) {
    for (size_t depth = 0; depth < frames.size(); depth++) {
      const Frame& frame = frames[depth];
      chunk_.add(Kind::symbol, after_all_ticks,
                 {site.first, site.second, depth, frame.line, depth == shown},
                 {{trace::symbol::file, clipped(frame.file)},
                  {trace::symbol::function, clipped(frame.function)},
                  {trace::symbol::module, clipped(frame.module)}});
      if (chunk_.bytes().size() > symbol_chunk_size) close_chunk();
    }
  }

  std::vector<std::string> finish() {
    if (!chunk_.bytes().empty()) close_chunk();
    return std::move(chunks_);
  }

 private:
  void close_chunk() { chunks_.emplace_back(std::exchange(chunk_, {}).bytes()); }

  trace::ChunkBuilder chunk_;
  std::vector<std::string> chunks_;
};

}  // namespace

Symbolized symbolize(const std::string& trace_path, const std::vector<std::string>& sysroots,
                     trace::Sink* also, const trace::Progress& progress) {
  SiteSurvey survey(also);
  trace::read_end(trace_path, survey, progress);
  Resolver resolver(sysroots);
  SymbolChunks chunks;
  Symbolized result;
  for (auto& [id, site] : survey.sites) {
    const trace::List addresses(site.addresses);
    std::vector<Frame> frames;
    for (size_t i = 0; i + 1 < addresses.size(); i += 2) {
      const auto& found =
          resolver.frames_at(survey.modules[{id.first, addresses[i]}], addresses[i + 1]);
      frames.insert(frames.end(), found.begin(), found.end());
    }
    Knowledge found;
    for (const Frame& frame : frames) found.add(frame.line, !frame.function.empty());
    if (found > site.known) {
      const size_t shown = users_frame(frames);
      chunks.add(id, frames, shown);
      site.shows_line |= frames[shown].line != 0;
    }
    result.sites++;
    result.sites_with_lines += site.shows_line;
  }
  result.chunks = chunks.finish();
  result.missing = resolver.missing();
  return result;
}

}  // namespace clwhy::symbols
