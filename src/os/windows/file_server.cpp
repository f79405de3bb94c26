// Windows has no way for a process to give up its user, so nobody needs a file lent.
#include "os/file_server.hpp"

namespace clwhy::os {

bool make_key(FileKey& /*key*/) { return false; }
bool serve_file(const char* /*path*/, const char* /*key*/) { return false; }
File request_file(const char* /*path*/, const char* /*key*/) { return File(); }

}  // namespace clwhy::os
