#pragma once

#include "record/recorder/sites/modules.hpp"
#include "record/recorder/windows/image.hpp"

namespace clwhy::recorder {

Module::Role role_of(Image image);

}  // namespace clwhy::recorder
