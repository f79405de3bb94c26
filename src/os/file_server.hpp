// Lends a private file to processes that no longer have the right to open it, if they know a key.
// Only the administrator's files are lent. Needs libc alone.
#pragma once

#include "os/file.hpp"

namespace clwhy::os {

using FileKey = char[33];  // random text
bool make_key(FileKey& key);

// From now on a thread answers requests for the file. A forked child that calls this takes over.
bool serve_file(const char* path, const char* key);

File request_file(const char* path, const char* key);  // a fresh opening, to read and write

}  // namespace clwhy::os
