// Writes Perfetto's TrackEvent packets. It knows the wire format, and nothing of OpenCL.
#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "model/model.hpp"
#include "report/export/output_file.hpp"

namespace clwhy::report {

class PerfettoStream {
 public:
  using Track = uint64_t;  // 0 is none
  enum class Unit { count = 2, bytes = 3 };

  // Its text need only last until it is written.
  struct Event {
    std::string_view category, name;
    model::Time begin, end;
    const model::Frame* site = nullptr;
    std::vector<std::pair<std::string_view, std::variant<int64_t, std::string_view>>> arguments;
    std::vector<uint64_t> flows_out, flows_in;
  };

  explicit PerfettoStream(OutputFile& file);

  // A part's model also has the earlier calls that made its objects.
  model::Time from;
  bool is_before_the_part(model::Time time) const { return from > model::Time() && time < from; }

  Track process(const model::Process& process, int32_t pid);
  Track thread(int32_t pid, int64_t tid, std::string_view name);
  // Perfetto shows tracks of one name and parent as one, with their slices stacked.
  Track track(std::string_view name, Track parent = 0);
  Track counter(std::string_view name, Unit unit, Track parent = 0);

  // The slices of a track must not overlap, and must come in order.
  void slice(Track track, const Event& event);
  void instant(Track track, const Event& event);
  void value(Track counter, model::Time time, int64_t value);
  void finish();

 private:
  template <class Fill>
  void packet(Fill fill);
  template <class Fill>
  Track describe(Track parent, Fill fill);
  template <class Fill>
  void track_event(Track track, model::Time time, int type, Fill fill);
  void full_event(Track track, int type, const Event& event);
  uint64_t intern(uint32_t table, std::string_view text);
  uint64_t intern(const model::Frame& site);

  OutputFile& file_;
  std::string buffer_, interned_;  // the second is what the next packet must define
  std::map<uint32_t, std::map<std::string, uint64_t, std::less<>>> texts_;
  std::map<const model::Frame*, uint64_t> sites_;
  Track tracks_ = 0;
};

}  // namespace clwhy::report
