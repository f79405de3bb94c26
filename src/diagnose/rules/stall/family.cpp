#include "diagnose/rule.hpp"

namespace clwhy::diagnose {

extern const Family stall_family = {"A call stalled"};

}  // namespace clwhy::diagnose
