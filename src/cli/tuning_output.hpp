// What `clwhy tune` prints.
#pragma once

#include "replay/tune/tune.hpp"
#include "report/page.hpp"

namespace clwhy::cli {

void write_tuning(report::Page& page, const replay::tune::Subject& subject,
                  const replay::tune::Tuning& tuning);
std::string tuning_json_text(const replay::tune::Subject& subject,
                             const replay::tune::Tuning& tuning);

}  // namespace clwhy::cli
