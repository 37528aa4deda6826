/* loader_unloading_test MODULE: loads module.cpp, and with it Sheaf, runs it and unloads it, many times over. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void require(int holds, const char* complaint) {
  if (holds) return;
  fprintf(stderr, "%s\n", complaint);
  exit(EXIT_FAILURE);
}

int main(int count, char** arguments) {
  require(count == 2, "give the module's path");
  require(dlopen(SHEAF_SONAME, RTLD_NOW | RTLD_NOLOAD) == NULL, "this program must not link Sheaf");
  for (int side = 150; side < 170; ++side) {
    void* module = dlopen(arguments[1], RTLD_NOW);
    require(module != NULL, dlerror());
    int (*square_ones)(int) = NULL;
    *(void**)&square_ones = dlsym(module, "square_ones");
    require(square_ones(side) == side, "the product is wrong");
    dlclose(module);
    require(dlopen(arguments[1], RTLD_NOW | RTLD_NOLOAD) == NULL, "the module was not unloaded");

    /* This calls any handler that was left behind. */
    const pid_t child = fork();
    if (child == 0) _exit(EXIT_SUCCESS);
    int status = 0;
    require(waitpid(child, &status, 0) == child && status == 0, "a fork failed");
  }
  return EXIT_SUCCESS;
}
