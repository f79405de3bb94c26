// Analyses a run for a report that is to be shared without the kernels' code.
#pragma once

#include "diagnose/long/analysis.hpp"

namespace clwhy::report {

enum class Source : uint8_t { shown, left_out };

// Where source is left out, the rules still read it, so the findings are the same. But they quote
// no source, header, build log or build option, and the model loses its build logs.
diagnose::Analysis analyse_for(Source source, model::Loader& loader,
                               diagnose::SurveyOptions options = {});

}  // namespace clwhy::report
