#include "model/limits.hpp"

#include "text/words.hpp"
#include "trace/reader.hpp"

namespace clwhy::model {
namespace {

template <class Rows, class TimeOf>
void check_total(const Model& model, const Rows& rows, std::string_view what, TimeOf time_of) {
  Duration total{};
  for (const auto& row : rows) {
    total += std::chrono::abs(time_of(row));
    if (total > most_in_all)
      throw trace::Unreadable(model.run.path + ": " + std::string(what) +
                              " add up to more than 9 years, which is the limit");
  }
}

void drop_excess_stamps(Model& model) {
  Duration left = most_in_all;
  uint64_t dropped = 0;
  for (const CommandId id : model.commands.ids()) {
    const Duration run = model.run_time(id).value_or(Duration());
    if (run <= left) {
      left -= run;
    } else {
      model.commands[id].stamps = {};
      dropped++;
    }
  }
  if (dropped)
    model.run.missing.push_back("the driver's stamps add up to more than 9 years, so those of " +
                                text::count(dropped, "command") + " are left out");
}

}  // namespace

void enforce_limits(Model& model) {
  const auto length = [](const auto& row) { return row.end - row.begin; };
  check_total(model, model.calls, "its calls", length);
  check_total(model, model.callbacks, "its callbacks", length);
  check_total(model, model.ranges, "its ranges", length);
  check_total(model, model.own_work, "the recorder's pauses", length);
  check_total(model, model.evidence, "its slow calls' CPU times", [](const Evidence& seen) {
    return seen.cpu.value_or(Duration()) + seen.run_queue.value_or(Duration());
  });
  drop_excess_stamps(model);
}

}  // namespace clwhy::model
