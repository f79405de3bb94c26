#include "os/shared_memory.hpp"

#include "os/memory.hpp"
#include "os/paths.hpp"

namespace clwhy::os {

SharedMemory::SharedMemory(size_t size, const std::string& file) : size_(size) {
  if (file.empty())
    memory_ = allocate_shared_pages(size);
  else if (const File opened = File::open(file.c_str(), File::Mode::update_linked);
           opened && opened.resize(size))
    memory_ = map_file(opened, size);
  if (!memory_) fail("cannot share memory with a child process");
}

SharedMemory::~SharedMemory() { free_pages(memory_, size_); }

}  // namespace clwhy::os
