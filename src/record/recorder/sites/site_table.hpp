// The process's call sites, each put on record once.
#pragma once

#include <cstddef>
#include <cstdint>

#include "record/recorder/sites/unwind.hpp"
#include "record/recorder/transport/stream.hpp"

namespace clwhy::recorder {

struct Frames {
  struct Frame {
    uint64_t module, offset;
  };
  size_t count;
  Frame frames[max_frames];
};

struct ScriptLine {
  const char* file;
  const char* function;
  uint32_t line;
};

// Once tens of thousands of different stacks have been seen, as in a recursive program, new ones
// are cut to their innermost frames. 0 if even those find no room.
uint32_t intern_site(Stream& stream, const Frames& frames, const ScriptLine* script = nullptr);

void reset_sites_after_fork();

}  // namespace clwhy::recorder
