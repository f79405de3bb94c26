// The step that gives a trace's call sites their functions, files and lines.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "symbols/resolver.hpp"
#include "trace/reader.hpp"

namespace clwhy::symbols {

inline constexpr size_t max_site_addresses = 256;

struct Symbolized {
  std::vector<std::string> chunks;  // of `symbol` records that the trace lacks, for stream 0
  size_t sites = 0, sites_with_lines = 0;
  std::vector<MissingModule> missing;
};

// Reads the trace and changes nothing. A site whose symbols are already as good is left out, so
// running this on the wrong machine does no harm. `also` sees the same records: see
// trace::read_end().
Symbolized symbolize(const std::string& trace_path, const std::vector<std::string>& sysroots = {},
                     trace::Sink* also = nullptr, const trace::Progress& progress = {});

}  // namespace clwhy::symbols
