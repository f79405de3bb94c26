// The shape of a whole run in a bounded number of blocks, for the timeline of its page.
#pragma once

#include <map>
#include <string>

#include "diagnose/accounting/accounting.hpp"
#include "diagnose/accounting/schedule.hpp"
#include "model/model.hpp"

namespace clwhy::diagnose {

struct Overview {
  static constexpr int64_t most_blocks = 2048;  // on one track
  static constexpr uint64_t most_tracks = 12;   // of each kind; the last stands for all the others

  struct Track {
    bool is_queue = false;
    uint64_t number = 0;  // of the thread or queue
    auto operator<=>(const Track&) const = default;
  };
  // The calls or commands that begin within one grain.
  struct Block {
    model::Time begin = model::Time::max(), end;
    uint64_t count = 0;
    model::Duration busy{}, longest{};
    std::string name;  // of the longest
    Part part{};       // likewise

    void add(const Block& other);
  };

  Overview() = default;
  // Of what the model covers. Blocks count from `origin`, which all that are merged must share.
  Overview(const model::Model& model, const Schedule& schedule, const Accounting& accounting,
           model::Time origin);
  void merge(Overview other);

  model::Duration grain() const { return model::Duration(int64_t{1} << shift); }
  std::vector<Segment> segments(model::Time origin) const;  // the critical path, a grain at a time

  uint8_t shift = 0;
  std::map<Track, std::map<int64_t, Block>> tracks;
  std::map<int64_t, Parts> path;

 private:
  void coarsen(uint8_t to_shift);
};

}  // namespace clwhy::diagnose
