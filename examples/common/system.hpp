// The little that the examples need of the operating system.
#pragma once

#include <cstddef>

namespace example {

void* whole_pages(size_t bytes);  // zeroed, and never freed; null without memory
void forbid_access(void* pages, size_t bytes);
void stay_on_this_core();  // this thread, and those that it starts
void set_variable(const char* name, const char* value);

}  // namespace example
