/* A backend in plain C, on abi.h alone. It has the ten required functions and no others, runs axpy, scale and fill in
 * f32, and does not tell the host that its addresses are pointers. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "sheaf/plugin/abi.h"

/* y is the output. Only an axpy has an x of its own. */
struct Step {
  uint32_t op;
  sheaf_operand x, y;
  sheaf_real real;
};

struct sheaf_plan {  // NOLINT(readability-identifier-naming): the ABI's name
  uint32_t size;
  struct Step steps[];
};

static sheaf_code refuse(sheaf_error* error, sheaf_code code, const char* message) {
  (void)snprintf(error->message, sizeof error->message, "%s", message);
  return code;
}

static sheaf_code list_devices(void (*found)(void*, const char*), void* context, sheaf_error* error) {
  (void)error;
  found(context, "host");
  return SHEAF_OK;
}

static sheaf_code open_backend(const sheaf_key_value* options, uint32_t option_count, sheaf_backend** out_backend,
                               sheaf_backend_info* out_info, sheaf_error* error) {
  static const sheaf_op ops[] = {{.number = SHEAF_OP_AXPY, .types = 1U << SHEAF_F32},
                                 {.number = SHEAF_OP_SCALE, .types = 1U << SHEAF_F32},
                                 {.number = SHEAF_OP_FILL, .types = 1U << SHEAF_F32}};
  static char stateless;
  for (uint32_t i = 0; i < option_count; ++i) {
    if (strcmp(options[i].key, "device") == 0 && strcmp(options[i].value, "0") != 0) {
      return refuse(error, SHEAF_UNAVAILABLE, "the only device is 0");
    }
  }
  *out_backend = (sheaf_backend*)&stateless;
  out_info->flags = SHEAF_ONE_AT_A_TIME;
  out_info->ops = ops;
  out_info->op_count = sizeof ops / sizeof *ops;
  return SHEAF_OK;
}

static void close_backend(sheaf_backend* backend) { (void)backend; }

/* A sheaf_buffer* points to the bytes themselves. */
static sheaf_code allocate(sheaf_backend* backend, const sheaf_allocation* request, sheaf_memory* out_memory,
                           sheaf_error* error) {
  (void)backend;
  void* bytes = calloc(request->bytes > 16 ? request->bytes : 16, 1);
  if (bytes == NULL) return refuse(error, SHEAF_OUT_OF_MEMORY, "out of memory");
  *out_memory = (sheaf_memory){.buffer = bytes, .address = (uintptr_t)bytes};
  return SHEAF_OK;
}

static void free_buffer(sheaf_backend* backend, sheaf_buffer* buffer) {
  (void)backend;
  free(buffer);
}

static sheaf_code read_buffer(sheaf_backend* backend, sheaf_buffer* from, uint64_t offset, void* to, uint64_t bytes,
                              sheaf_error* error) {
  (void)backend, (void)error;
  memcpy(to, (const char*)from + offset, bytes);
  return SHEAF_OK;
}

static sheaf_code write_buffer(sheaf_backend* backend, sheaf_buffer* to, uint64_t offset, const void* from,
                               uint64_t bytes, sheaf_error* error) {
  (void)backend, (void)error;
  memcpy((char*)to + offset, from, bytes);
  return SHEAF_OK;
}

static sheaf_code compile(sheaf_backend* backend, const sheaf_batch* batch, sheaf_plan** out_plan, sheaf_error* error) {
  (void)backend;
  sheaf_plan* plan = malloc(sizeof *plan + batch->item_count * sizeof *plan->steps);
  if (plan == NULL) return refuse(error, SHEAF_OUT_OF_MEMORY, "out of memory");
  plan->size = batch->item_count;
  for (uint32_t i = 0; i < plan->size; ++i) {
    const sheaf_item* item = &batch->items[i];
    const sheaf_operand* operands = &batch->operands[item->first_operand];
    plan->steps[i] =
        (struct Step){item->op, operands[0], operands[item->operand_count - 1], batch->reals[item->first_real]};
  }
  *out_plan = plan;
  return SHEAF_OK;
}

static float* element(const sheaf_operand* operand, int64_t row, int64_t col) {
  return (float*)(uintptr_t)operand->address + (row * operand->row_stride + col * operand->col_stride);
}

static float value_of(const sheaf_real* real) {
  if (real->address == 0) return (float)real->value;
  if (real->type == SHEAF_F32) return *(const float*)(uintptr_t)real->address;
  return (float)*(const double*)(uintptr_t)real->address;
}

static void run_step(const struct Step* step) {
  const float value = value_of(&step->real);
  if (step->y.cols == 0 || (step->op == SHEAF_OP_AXPY && value == 0)) return;
  for (int64_t i = 0; i < step->y.rows; ++i) {
    for (int64_t j = 0; j < step->y.cols; ++j) {
      float* y = element(&step->y, i, j);
      if (step->op == SHEAF_OP_AXPY) *y += value * *element(&step->x, i, j);
      if (step->op == SHEAF_OP_SCALE) *y *= value;
      if (step->op == SHEAF_OP_FILL) *y = value;
    }
  }
}

static sheaf_code run(sheaf_backend* backend, sheaf_plan* plan, const sheaf_submission* submission,
                      sheaf_error* error) {
  (void)backend, (void)submission, (void)error;
  for (uint32_t i = 0; i < plan->size; ++i) run_step(&plan->steps[i]);
  return SHEAF_OK;
}

static void release_plan(sheaf_backend* backend, sheaf_plan* plan) {
  (void)backend;
  free(plan);
}

const sheaf_plugin* sheaf_plugin_entry(void) {
  static const sheaf_plugin table = {.struct_size = sizeof table,
                                     .abi_major = SHEAF_ABI_MAJOR,
                                     .abi_minor = SHEAF_ABI_MINOR,
                                     .priority = -1,
                                     .list_devices = list_devices,
                                     .open = open_backend,
                                     .close = close_backend,
                                     .allocate = allocate,
                                     .free = free_buffer,
                                     .read = read_buffer,
                                     .write = write_buffer,
                                     .compile = compile,
                                     .run = run,
                                     .release_plan = release_plan};
  return &table;
}
