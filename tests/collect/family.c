// Makes OpenCL calls and changes process, in the steps that its arguments list.
#define _GNU_SOURCE
#include <CL/cl.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

// Each of these starts this program with the step `call`, and without any variable.
static void start_bare(const char* way, char* self) {
  char *words[] = {self, "call", NULL}, *nothing[] = {NULL}, command[4200];
  snprintf(command, sizeof command, "'%s' call", self);
  pid_t child;
  clearenv();
  if (!strcmp(way, "execve")) execve(self, words, nothing);
  if (!strcmp(way, "execv")) execv(self, words);
  if (!strcmp(way, "execvp")) execvp(self, words);
  if (!strcmp(way, "execvpe")) execvpe(self, words, nothing);
  if (!strcmp(way, "execl")) execl(self, self, "call", NULL);
  if (!strcmp(way, "execlp")) execlp(self, self, "call", NULL);
  if (!strcmp(way, "execle")) execle(self, self, "call", NULL, nothing);
  if (!strcmp(way, "fexecve")) fexecve(open(self, O_RDONLY), words, nothing);
  if (!strcmp(way, "posix_spawn")) posix_spawn(&child, self, NULL, NULL, words, nothing);
  if (!strcmp(way, "posix_spawnp")) posix_spawnp(NULL, self, NULL, NULL, words, nothing);
  if (!strcmp(way, "system") && system(command)) abort();
  if (!strcmp(way, "popen")) pclose(popen(command, "r"));
}

int main(int count, char** words) {
  for (int i = 1; i < count; i++) {
    const char* step = words[i];
    cl_uint platforms;
    if (!strcmp(step, "call"))
      for (int left = 100; left; left--) clGetPlatformIDs(0, NULL, &platforms);
    if (!strcmp(step, "daemon") && daemon(1, 0)) abort();
    if (!strcmp(step, "drop-root") && (setgid(65534) || setuid(65534))) abort();
    if (!strcmp(step, "close-all"))
      for (int descriptor = 3; descriptor < 1024; descriptor++) close(descriptor);
    if (!strcmp(step, "exec")) execv(words[0], (words[i] = words[0], words + i));
    if (!strcmp(step, "bare")) start_bare(words[++i], words[0]);
    if (!strcmp(step, "await")) {  // a file; it gives up after two minutes
      i++;
      for (int left = 12000; left && access(words[i], F_OK) != 0; left--) usleep(10000);
    }
    if (!strcmp(step, "touch")) close(creat(words[++i], 0600));
  }
}
