// A file in memory, for code that takes a path or a stream.
#pragma once

#include <sys/mman.h>

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

namespace clwhy::fuzz {

class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes = "") {
    if (!bytes.empty()) fwrite(bytes.data(), 1, bytes.size(), stream());
    fflush(stream());
  }
  FILE* stream() const { return file_.get(); }
  std::string path() const { return "/proc/self/fd/" + std::to_string(fileno(stream())); }

  std::string contents() const {
    std::string bytes(ftell(stream()), '\0');
    rewind(stream());
    bytes.resize(fread(bytes.data(), 1, bytes.size(), stream()));
    return bytes;
  }

 private:
  std::unique_ptr<FILE, int (*)(FILE*)> file_{fdopen(memfd_create("fuzz", 0), "w+b"), fclose};
};

}  // namespace clwhy::fuzz
