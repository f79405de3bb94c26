// Defines a function that is exported under the name of one of libc's. In the source it has a name
// of its own, since each C library declares the original with other attributes.
#pragma once

#define CLWHY_HOOK(result, name, ...)                                                \
  result hook_##name(__VA_ARGS__) asm(#name) __attribute__((visibility("default"))); \
  result hook_##name(__VA_ARGS__)
