// What `clwhy tune` and `clwhy replay --emulate` print.
#pragma once

#include "replay/tune/emulation.hpp"
#include "replay/tune/tune.hpp"
#include "report/page.hpp"

namespace clwhy::cli {

void write_tuning(report::Page& page, const replay::tune::Subject& subject,
                  const replay::tune::Tuning& tuning);
std::string tuning_json_text(const replay::tune::Subject& subject,
                             const replay::tune::Tuning& tuning);

void write_emulation(report::Page& page, const replay::tune::EmulationLog& log);

}  // namespace clwhy::cli
