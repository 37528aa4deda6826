/* loader_idle_test PLUGIN: loading a plugin and asking for its table starts no thread, and touches no driver. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sheaf/plugin/abi.h"

static int lines_with(const char* text, const char* path) {
  FILE* file = fopen(path, "r");
  if (file == NULL) abort();
  int count = 0;
  for (char line[4096]; fgets(line, sizeof line, file) != NULL;) count += strstr(line, text) != NULL;
  fclose(file);
  return count;
}

static const char* fault_of(const char* path) {
  const int was_alone = lines_with("Threads:\t1\n", "/proc/self/status"); /* an emulator has threads of its own */
  void* plugin = dlopen(path, RTLD_NOW);
  if (plugin == NULL) return dlerror();
  const sheaf_plugin* (*entry)(void) = NULL;
  *(void**)&entry = dlsym(plugin, "sheaf_plugin_entry");
  if (entry == NULL || entry()->abi_major != SHEAF_ABI_MAJOR) return "it has no table";
  if (lines_with("libsheaf_backend_", "/proc/self/maps") == 0) return "the list of mappings lacks the plugin";
  if (lines_with("libcuda.", "/proc/self/maps") != 0) return "it loaded the driver";
  if (lines_with("Threads:\t1\n", "/proc/self/status") != was_alone) return "it started a thread";
  return NULL;
}

int main(int count, char** arguments) {
  const char* fault = count == 2 ? fault_of(arguments[1]) : "give the plugin's path";
  if (fault != NULL) fprintf(stderr, "%s\n", fault);
  return fault != NULL ? EXIT_FAILURE : EXIT_SUCCESS;
}
