// The memory that malloc hands out.
#pragma once

namespace clwhy::os {

// From now on, large blocks that are freed are used again, and not given back to the system. That
// spares a process which fills and frees the same amount over and over its page faults.
void reuse_freed_memory();

}  // namespace clwhy::os
