// A driver that fails when it is asked for its platforms, in the way that FAULT names.
#include <signal.h>
#include <string.h>

static const enum { crashes, offers_nothing } fault = FAULT;

int clIcdGetPlatformIDsKHR(unsigned room, void* platforms, unsigned* count) {
  (void)room, (void)platforms;
  if (fault == crashes) raise(SIGSEGV);
  if (count) *count = 0;
  return -1001;
}

int clGetPlatformInfo(void) { return -32; }

void* clGetExtensionFunctionAddress(const char* name) {
  if (strcmp(name, "clIcdGetPlatformIDsKHR") == 0) return (void*)clIcdGetPlatformIDsKHR;
  return strcmp(name, "clGetPlatformInfo") == 0 ? (void*)clGetPlatformInfo : NULL;
}
