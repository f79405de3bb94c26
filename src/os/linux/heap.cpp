#include "os/heap.hpp"

#include <malloc.h>

namespace clwhy::os {

void reuse_freed_memory() {
#ifdef M_MMAP_THRESHOLD
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
#endif
}

}  // namespace clwhy::os
