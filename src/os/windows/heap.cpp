#include "os/heap.hpp"

namespace clwhy::os {

void reuse_freed_memory() {}  // Windows's heap has no such setting

}  // namespace clwhy::os
