// The rows of the page's timeline, and the spans on them that are neither calls nor commands.
#pragma once

#include <map>
#include <string_view>
#include <tuple>
#include <vector>

#include "report/export/tracks.hpp"
#include "report/html/detail.hpp"
#include "report/html/pack.hpp"

namespace clwhy::report {

class Lanes {
 public:
  using Track = uint32_t;
  using Lane = uint32_t;
  // A track shows its lanes in this order; viewer/src/data/run.ts has the same list.
  enum class Role : uint8_t { path, range, callback, call, recorder, run, wait };
  // `style` and `name` are strings of the pack.
  struct Span {
    model::Time begin, end;
    uint32_t name = 0, style = 0;
  };

  Lanes(Pack& pack, const Detail& detail) : pack_(pack), detail_(detail) {}

  // Tracks are shown in the order of their making.
  Track track(std::string_view name, std::string_view note);
  void counter(Track track, const Counter& counter, std::string_view unit);
  // The spans of one track and role must come in order of their beginnings.
  Lane place(Track track, Role role, model::Time begin, model::Time end);

  // Each span of a lane goes to one of these, in order: `pass` for one that another table holds.
  void mark(Lane lane, const Span& span);
  void merge(Lane lane, const Span& span);
  void pass(Lane lane);
  void block(Lane lane, const Span& span, uint64_t count, model::Duration busy);  // merged already
  void finish();

 private:
  struct Group {
    LanePacker packer;
    std::vector<Lane> lanes;
  };
  struct Block {
    Span span;  // with the name and style of its longest member
    model::Duration busy{}, longest{};
    uint32_t count = 0;
  };

  Pack& pack_;
  const Detail& detail_;
  PackedTable tracks_ = pack_.table(viewer::tables::tracks);
  PackedTable lanes_ = pack_.table(viewer::tables::lanes);
  PackedTable marks_ = pack_.table(viewer::tables::marks);
  PackedTable counters_ = pack_.table(viewer::tables::counters);
  PackedTable steps_ = pack_.table(viewer::tables::steps);
  std::map<std::pair<Track, Role>, Group> groups_;
  std::vector<Block> blocks_;  // the open one of each lane
};

}  // namespace clwhy::report
