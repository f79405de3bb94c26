// What the user is told of the variant that won.
#pragma once

#include "tune/search.hpp"

namespace clwhy::tune {

// All but what its checks showed.
Winner describe_winner(Catalog& catalog, const Finalist& finalist);

}  // namespace clwhy::tune
