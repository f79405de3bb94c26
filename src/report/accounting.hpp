// Where the time went, for the terminal and as JSON.
#pragma once

#include "report/json.hpp"
#include "report/page.hpp"

namespace clwhy::report {

// A few lines: the main parts, and how busy each device was.
void write_brief_accounting(Page& page, const model::Model& model,
                            const diagnose::Accounting& accounting);
// Tables of the parts, the phases and the devices' large gaps.
void write_accounting(Page& page, const model::Model& model,
                      const diagnose::Accounting& accounting);

Json accounting_json(const model::Model& model, const diagnose::Accounting& accounting);

// A bar of `share` of `width` characters, in eighths.
std::string bar(double share, size_t width);

}  // namespace clwhy::report
