// The text of `clwhy info`.
#pragma once

#include <string>

#include "record/collect/inventory.hpp"

namespace clwhy::collect {

std::string inventory_text(const Inventory& inventory);

}  // namespace clwhy::collect
