// What `clwhy check` did and did not look at.
#pragma once

#include "model/model.hpp"
#include "report/json.hpp"
#include "report/page.hpp"

namespace clwhy::report {

struct Coverage {
  struct Kernel {
    std::string name;
    uint64_t launches = 0, checked_launches = 0;
    std::map<std::string, uint64_t> gaps;  // with the number of launches that had each
  };

  explicit Coverage(const model::Model& model);

  // Only then may a run without findings be called clean.
  bool is_whole() const { return not_checked.empty(); }

  std::vector<Kernel> kernels;
  std::string checked;                   // a sentence
  std::vector<std::string> not_checked;  // a line each
};

void write_coverage(Page& page, const Coverage& coverage);
Json coverage_json(const model::Model& model);

}  // namespace clwhy::report
