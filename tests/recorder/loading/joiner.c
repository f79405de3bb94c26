/* Part of a plug-in that, when it is unloaded, has a worker thread wind up. */
#include <CL/cl.h>
#include <pthread.h>

static void* wind_up(void* unused) {
  clFlush(NULL);
  return unused;
}

__attribute__((destructor)) static void join_worker(void) {
  pthread_t worker;
  if (pthread_create(&worker, NULL, wind_up, NULL) == 0) pthread_join(worker, NULL);
}
