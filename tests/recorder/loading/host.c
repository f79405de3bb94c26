/* Is not linked to OpenCL. Takes pairs of a way to load and a library. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <string.h>

#include "calls.h"

#define LOOKED_UP(name) ((__typeof__(&(name)))dlsym(handle, #name))
static void call_through(void* handle) { MAKE_THE_CALLS(LOOKED_UP); }

extern __typeof__(clGetPlatformIDs) clGetPlatformIDs __attribute__((weak));

static void look_for_opencl(void) {
  printf("default %d", dlsym(RTLD_DEFAULT, "clGetPlatformIDs") != NULL);
  printf(" with an error %d\n", dlerror() != NULL);
  printf("next %d\n", dlsym(RTLD_NEXT, "clGetPlatformIDs") != NULL);
  printf("self %d\n", dlsym(dlopen(NULL, RTLD_LAZY), "clGetPlatformIDs") != NULL);
  printf("weak %d\n", &clGetPlatformIDs != NULL);
}

int main(int argc, char** argv) {
  if (argc == 1) look_for_opencl();
  for (int i = 1; i + 1 < argc; i += 2) {
    const char* way = argv[i];
    const int flags = RTLD_NOW | (strstr(way, "deep") ? RTLD_DEEPBIND : 0) |
                      (strstr(way, "global") ? RTLD_GLOBAL : 0);
    void* library = strstr(way, "apart") ? dlmopen(LM_ID_NEWLM, argv[i + 1], flags)
                                         : dlopen(argv[i + 1], flags);
    if (!library) return puts(dlerror()), 1;
    if (strstr(way, "plugin"))
      ((void (*)(void))dlsym(library, "make_the_calls"))();
    else
      call_through(strstr(way, "global") ? RTLD_DEFAULT : library);
    if (strstr(way, "close")) dlclose(library);
  }
}
