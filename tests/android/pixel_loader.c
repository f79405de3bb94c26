// As libOpenCL-pixel.so is used: it exports no OpenCL function, and has none until it is enabled.
#include <dlfcn.h>
#include <stddef.h>

static void* driver;

void enableOpenCL(void) { driver = dlopen(DRIVER, RTLD_NOW); }

void* loadOpenCLPointer(const char* name) { return driver ? dlsym(driver, name) : NULL; }
