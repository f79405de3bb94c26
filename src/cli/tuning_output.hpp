// What `clwhy tune` prints.
#pragma once

#include "report/page.hpp"
#include "tune/tune.hpp"

namespace clwhy::cli {

void write_tuning(report::Page& page, const experiment::Subject& subject,
                  const tune::Tuning& tuning);
std::string tuning_json_text(const experiment::Subject& subject, const tune::Tuning& tuning);

}  // namespace clwhy::cli
