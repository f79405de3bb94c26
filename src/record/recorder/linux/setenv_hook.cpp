// Keeps the recorder in front of Oclgrind.
//
// `oclgrind ./app` puts its runtime first in LD_PRELOAD, where it would answer every call before
// the recorder saw it. Any other value stays as it is: some programs restart themselves until the
// variable reads as they set it.
#include <cstdio>
#include <cstring>

#include "record/recorder/entry/linker.hpp"
#include "record/recorder/linux/hook.hpp"
#include "record/recorder/support/heap_array.hpp"

namespace clwhy::recorder {

CLWHY_HOOK(int, setenv, const char* name, const char* value, int replace) {
  static NextFunction<int(const char*, const char*, int)> next;
  const bool preloads_oclgrind =
      name && value && strcmp(name, "LD_PRELOAD") == 0 && strstr(value, "liboclgrind-rt");
  const char* recorder = preloads_oclgrind ? module_path_of(&next) : nullptr;
  HeapArray<char> list;
  if (!recorder || !strstr(value, recorder) || !list.reset(strlen(recorder) + 1 + strlen(value)))
    return next("setenv")(name, value, replace);
  snprintf(list.data(), list.size() + 1, "%s:%s", recorder, value);
  return next("setenv")(name, list.data(), replace);
}

}  // namespace clwhy::recorder
