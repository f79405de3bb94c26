// What the recorder asks of the operating system. linux/ has the answers. Nothing here is a
// cancellation point or keeps a descriptor open.
#pragma once

#include <cstddef>
#include <cstdint>

#include "record/recorder/support/vector.hpp"

namespace clwhy::recorder::system {

String working_directory();  // empty if it has none

// Anything but a regular file counts as absent: reading a pipe would take its data away.
enum class ReadResult : uint8_t { read, absent, too_large, failed };
ReadResult read_file(const char* path, size_t most_bytes, String& contents);

}  // namespace clwhy::recorder::system
