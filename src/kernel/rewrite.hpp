// What `tune` asks the helper: which rewrites a kernel is open to, and its source after some.
#pragma once

#include "kernel/tuned.hpp"

namespace clwhy::kernel {

// One use of a rewrite. A plan has at most one step for each rewrite and dimension.
struct RewriteStep {
  std::string rewrite;
  uint32_t dimension = 0;  // of the program's launch
  uint32_t factor = 0;

  auto operator<=>(const RewriteStep&) const = default;
};
using RewritePlan = std::vector<RewriteStep>;

struct RewriteOffer {
  enum class Role : uint8_t {
    ordinary,
    enabling,  // it may gain nothing until another step follows
    rounding,  // it changes values
  };
  std::string rewrite;
  uint32_t dimension = 0;
  std::vector<uint32_t> factors;  // the likeliest first; none if the rewrite does not apply
  Role role{};
  std::string title;     // "vector types"
  std::string obstacle;  // why there are no factors, if the user may want to know
};

struct RewriteRequest {
  std::string kernel;
  // The one that is tuned, and then others of the run. Every condition must hold for all.
  std::vector<Launch> launches;
  bool is_for_cpu = false, may_round = false;
  std::optional<RewritePlan> plan;  // without one, the answer has the offers
};

struct Rewritten {
  std::string obstacle;  // why there is nothing else, as a clause
  std::vector<RewriteOffer> offers;

  std::string text;
  std::vector<std::string> options;  // to add
  RewritePlan plan;                  // in the order in which it was carried out
  std::vector<std::string> steps;    // what each did: "unroll the loop at line 7 by 4"
  std::vector<Condition> conditions;
  LaunchChange change;       // without a local size
  bool needs_local = false;  // the result depends on the local size, which must stay
};

Rewritten ask_rewrite(const Source& source, const RewriteRequest& request);  // see ask_helper

}  // namespace clwhy::kernel
