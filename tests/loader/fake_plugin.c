/* A plugin in plain C that opens and does nothing else. Its properties say what the loader did to it, and macros give
 * each build of it a priority or a fault. */
#include <stdatomic.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>
#include <unistd.h>

#include "sheaf/plugin/abi.h"

#ifndef PRIORITY
#define PRIORITY 10
#endif
#ifndef HAS_DRIVER
#define HAS_DRIVER 1
#endif
#ifndef MAJOR
#define MAJOR SHEAF_ABI_MAJOR
#endif
#ifndef MINOR
#define MINOR SHEAF_ABI_MINOR
#endif
#ifndef TABLE_BYTES
#define TABLE_BYTES sizeof(sheaf_plugin)
#endif

/* NOLINTBEGIN(misc-unused-parameters): the table fixes the signatures. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

struct sheaf_backend {
  char options[256], opens[16], closes[16];
  sheaf_key_value properties[3];
};

/* Every build has this name, and so has the test program. Only the version script keeps each to its own. */
__attribute__((visibility("default"))) int32_t fake_priority = PRIORITY;

static atomic_int opens, closes;

static sheaf_code fail(sheaf_error* error, sheaf_code code, const char* message) {
  snprintf(error->message, sizeof error->message, "%s", message);
  return code;
}

static sheaf_code list_devices(void (*found)(void*, const char*), void* context, sheaf_error* error) {
  if (!HAS_DRIVER) return fail(error, SHEAF_UNAVAILABLE, "no driver is installed");
  found(context, "Abacus");
  found(context, "Slide rule");
  return SHEAF_OK;
}

static sheaf_code check_option(sheaf_key_value option, sheaf_error* error) {
  const int number = (int)strtol(option.value, NULL, 10);
  if (strcmp(option.key, "device") == 0 && number > 1) {
    return fail(error, SHEAF_UNAVAILABLE, "there are only 2 devices");
  }
  if (strcmp(option.key, "fail_with") == 0) return fail(error, number, "it was told to fail");
  if (strcmp(option.key, "slow") == 0) thrd_sleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
  if (strcmp(option.key, "meet_on") == 0) { /* a socket, on which it says that it is here and awaits the answer */
    char byte = 0;
    const int socket = number;
    if (write(socket, &byte, 1) != 1 || read(socket, &byte, 1) != 1) return fail(error, SHEAF_INTERNAL, "no answer");
  }
  return SHEAF_OK;
}

static sheaf_code open_backend(const sheaf_key_value* options, uint32_t count, sheaf_backend** out_backend,
                               sheaf_backend_info* out_info, sheaf_error* error) {
  static const sheaf_op ops[] = {{.number = SHEAF_OP_GEMM, .types = 1U << SHEAF_F32 | 1U << SHEAF_F64},
                                 {.number = SHEAF_OP_DOT, .types = 1U << SHEAF_F64}};
  if (!HAS_DRIVER) return fail(error, SHEAF_UNAVAILABLE, "no driver is installed");
  for (uint32_t i = 0; i < count; ++i) {
    const sheaf_code code = check_option(options[i], error);
    if (code != SHEAF_OK) return code;
  }

  sheaf_backend* backend = calloc(1, sizeof *backend);
  if (backend == NULL) return fail(error, SHEAF_OUT_OF_MEMORY, "out of memory");
  for (uint32_t i = 0; i < count; ++i) {
    const size_t used = strlen(backend->options);
    snprintf(backend->options + used, sizeof backend->options - used, "%s=%s;", options[i].key, options[i].value);
  }
  snprintf(backend->opens, sizeof backend->opens, "%d", ++opens);
  snprintf(backend->closes, sizeof backend->closes, "%d", closes);
  backend->properties[0] = (sheaf_key_value){"options", backend->options};
  backend->properties[1] = (sheaf_key_value){"opens", backend->opens};
  backend->properties[2] = (sheaf_key_value){"closes", backend->closes};

  out_info->flags = SHEAF_HOST_ADDRESSABLE;
  out_info->ops = ops;
  out_info->op_count = 2;
  out_info->properties = backend->properties;
  out_info->property_count = 3;
  *out_backend = backend;
  return SHEAF_OK;
}

static void close_backend(sheaf_backend* backend) {
  ++closes;
  free(backend);
}

static sheaf_code allocate(sheaf_backend* backend, const sheaf_allocation* request, sheaf_memory* out,
                           sheaf_error* error) {
  return fail(error, SHEAF_OUT_OF_MEMORY, "a fake has no memory");
}

static void free_buffer(sheaf_backend* backend, sheaf_buffer* buffer) {
#ifdef CALLS_DEPENDENCY
  extern int fake_dependency(void);
  fake_dependency();
#endif
}

static sheaf_code read_buffer(sheaf_backend* backend, sheaf_buffer* from, uint64_t offset, void* to, uint64_t bytes,
                              sheaf_error* error) {
  return fail(error, SHEAF_INTERNAL, "a fake has no buffers");
}

static sheaf_code write_buffer(sheaf_backend* backend, sheaf_buffer* to, uint64_t offset, const void* from,
                               uint64_t bytes, sheaf_error* error) {
  return fail(error, SHEAF_INTERNAL, "a fake has no buffers");
}

static sheaf_code compile(sheaf_backend* backend, const sheaf_batch* batch, sheaf_plan** out, sheaf_error* error) {
  return fail(error, SHEAF_UNSUPPORTED, "a fake runs nothing");
}

static sheaf_code run(sheaf_backend* backend, sheaf_plan* plan, const sheaf_submission* submission,
                      sheaf_error* error) {
  return fail(error, SHEAF_INTERNAL, "a fake has no plans");
}

static void release_plan(sheaf_backend* backend, sheaf_plan* plan) {}

/* Its message shows whether the host sees the optional slots. */
static sheaf_code adopt(sheaf_backend* backend, uint64_t address, uint64_t bytes, sheaf_memory* out,
                        sheaf_error* error) {
  return fail(error, SHEAF_OUT_OF_MEMORY, "adopt was called");
}
/* NOLINTEND(misc-unused-parameters) */

typedef struct LongTable {
  sheaf_plugin known;
  char later_slots[4096];
} LongTable;

const sheaf_plugin* sheaf_plugin_entry(void) {
  static LongTable table = {.known = {.struct_size = TABLE_BYTES,
                                      .abi_major = MAJOR,
                                      .abi_minor = MINOR,
                                      .priority = PRIORITY,
                                      .list_devices = list_devices,
                                      .open = open_backend,
                                      .close = close_backend,
                                      .allocate = allocate,
                                      .free = free_buffer,
                                      .read = read_buffer,
                                      .write = write_buffer,
                                      .compile = compile,
                                      .run = run,
                                      .release_plan = release_plan,
                                      .adopt = adopt}};
  if (fake_priority != PRIORITY) return NULL;
#ifdef NULL_SLOT
  table.known.NULL_SLOT = NULL;
#endif
#ifdef NULL_TABLE
  return NULL;
#endif
  return &table.known;
}
