/* A backend written for ABI 1.0, in plain C, against the copy of that header beside it. It stands for the plugins that
 * users have built already: every later Sheaf must load it, and it must pass `sheaf check`. Neither file may change.
 *
 * It leans on all that 1.0 promises. It takes chains out of index order, leaves optional slots null, and ends the
 * process if the host gives it a shorter struct, or closes it before releasing everything. */
#include <math.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "abi.h"

enum { reals = 1 << SHEAF_F32 | 1 << SHEAF_F64, all_types = (2 << SHEAF_COMPLEX128) - 2 };
enum { op_clear = SHEAF_OP_FIRST_PRIVATE };

struct sheaf_backend {
  atomic_long unreleased;
};

struct sheaf_buffer {
  char* bytes;
  void* owned; /* null if the bytes are adopted */
};

struct sheaf_plan {
  sheaf_item* items;
  sheaf_operand* operands;
  sheaf_real* reals;
  int64_t* integers;
  uint32_t* order;
  uint32_t item_count;
  sheaf_host_function host_function;
};

static void require(int promise) {
  if (!promise) abort();
}

static sheaf_code fail(sheaf_error* error, sheaf_code code, const char* message) {
  snprintf(error->message, sizeof error->message, "%s", message);
  return code;
}

/* ---- Ops ---- */

static double load(uint64_t address, uint32_t type, int64_t index) {
  return type == SHEAF_F32 ? ((const float*)address)[index] : ((const double*)address)[index];
}

static double get(sheaf_operand x, int64_t i, int64_t j) {
  return load(x.address, x.type, i * x.row_stride + j * x.col_stride);
}

static void set(sheaf_operand x, int64_t i, int64_t j, double value) {
  const int64_t index = i * x.row_stride + j * x.col_stride;
  if (x.type == SHEAF_F32) {
    ((float*)x.address)[index] = (float)value;
  } else {
    ((double*)x.address)[index] = value;
  }
}

static sheaf_operand transposed(sheaf_operand x) {
  return (sheaf_operand){x.address, x.cols, x.rows, x.col_stride, x.row_stride, x.type, x.buffer};
}

static void gemm(sheaf_operand a, sheaf_operand b, sheaf_operand c, double alpha, double beta) {
  const int64_t depth = alpha == 0 ? 0 : a.cols;
  for (int64_t n = 0; n < c.rows * c.cols; ++n) {
    const int64_t i = n / c.cols;
    const int64_t j = n % c.cols;
    double sum = 0;
    for (int64_t p = 0; p < depth; ++p) sum += get(a, i, p) * get(b, p, j);
    const double kept = beta == 0 ? 0 : beta * get(c, i, j);
    set(c, i, j, depth == 0 ? kept : alpha * sum + kept);
  }
}

/* Of the lower triangle. Returns the pivot at which it fails, or -1. */
static int64_t cholesky(sheaf_operand a) {
  int64_t failed = -1;
  for (int64_t i = 0; i < a.rows; ++i) {
    for (int64_t j = 0; j <= i && failed < 0; ++j) {
      double rest = get(a, i, j);
      for (int64_t p = 0; p < j; ++p) rest -= get(a, i, p) * get(a, j, p);
      if (j == i && !(rest > 0)) failed = i;
      set(a, i, j, j == i ? sqrt(rest) : rest / get(a, j, j));
    }
    for (int64_t j = 0; j <= i && failed >= 0; ++j) set(a, i, j, NAN);
  }
  return failed;
}

static void element_wise(uint32_t op, sheaf_operand from, sheaf_operand to, const double* real) {
  if (op == SHEAF_OP_AXPY && real[0] == 0) return;
  for (int64_t n = 0; n < to.rows * to.cols; ++n) {
    const int64_t i = n / to.cols;
    const int64_t j = n % to.cols;
    if (op == SHEAF_OP_AXPY) set(to, i, j, get(to, i, j) + real[0] * get(from, i, j));
    if (op == SHEAF_OP_SCALE) set(to, i, j, get(to, i, j) * real[0]);
    if (op == SHEAF_OP_FILL) set(to, i, j, real[0]);
    if (op == SHEAF_OP_DIVIDE) set(to, i, j, real[0] / real[1]);
    if (op == op_clear) set(to, i, j, 0);
  }
}

static void run_item(const sheaf_plan* plan, uint32_t index, const sheaf_submission* submission) {
  const sheaf_item item = plan->items[index];
  const sheaf_operand* x = plan->operands + item.first_operand;
  if (item.op == SHEAF_OP_HOST_FUNCTION) {
    sheaf_error error = {""};
    const sheaf_code code = plan->host_function.call(plan->host_function.context, index, &error);
    if (code != SHEAF_OK) submission->item_failed(submission->context, index, item.op, code, 0, error.message);
    return;
  }
  double real[2] = {0};
  require(item.real_count <= 2);
  for (uint32_t i = 0; i < item.real_count; ++i) {
    const sheaf_real given = plan->reals[item.first_real + i];
    real[i] = given.address == 0 ? given.value : load(given.address, given.type, 0);
    if (item.type == SHEAF_F32) real[i] = (float)real[i];
  }
  if (item.op == SHEAF_OP_GEMM) {
    gemm(x[0], x[1], x[2], real[0], real[1]);
  } else if (item.op == SHEAF_OP_DOT) {
    gemm(transposed(x[0]), x[1], x[2], 1, 0);
  } else if (item.op == SHEAF_OP_CHOLESKY) {
    const int64_t pivot = cholesky(plan->integers[item.first_integer] == 0 ? x[0] : transposed(x[0]));
    if (pivot >= 0) submission->item_failed(submission->context, index, item.op, SHEAF_ITEM_FAILED, pivot, NULL);
  } else {
    element_wise(item.op, x[0], x[item.operand_count - 1], real);
  }
}

/* ---- Plans ---- */

static void* copy_of(const void* values, size_t bytes) {
  void* copy = malloc(bytes + 1);
  return copy != NULL && bytes != 0 ? memcpy(copy, values, bytes) : copy;
}

/* The chains of each level go last to first. */
static void list_in_order(const sheaf_schedule* schedule, uint32_t* order) {
  for (uint32_t level = 0; level < schedule->level_count; ++level) {
    for (uint32_t chain = schedule->level_starts[level + 1]; chain > schedule->level_starts[level]; --chain) {
      const uint32_t begin = schedule->chain_starts ? schedule->chain_starts[chain - 1] : chain - 1;
      const uint32_t end = schedule->chain_starts ? schedule->chain_starts[chain] : chain;
      for (uint32_t at = begin; at < end; ++at) *order++ = schedule->order ? schedule->order[at] : at;
    }
  }
}

static void release_plan(sheaf_backend* backend, sheaf_plan* plan) {
  void* parts[] = {plan->items, plan->operands, plan->reals, plan->integers, plan->order, plan};
  for (size_t i = 0; i < sizeof parts / sizeof *parts; ++i) free(parts[i]);
  --backend->unreleased;
}

static sheaf_code compile(sheaf_backend* backend, const sheaf_batch* batch, sheaf_plan** out, sheaf_error* error) {
  require(batch->struct_size >= sizeof *batch);
  for (const sheaf_item* item = batch->items; item != batch->items + batch->item_count; ++item) {
    if (item->op == op_clear && item->operand_count != 1)
      return fail(error, SHEAF_INVALID_ARGUMENT, "give one operand");
  }
  sheaf_plan* plan = malloc(sizeof *plan);
  if (plan == NULL) return fail(error, SHEAF_OUT_OF_MEMORY, "out of memory");
  ++backend->unreleased;
  *plan = (sheaf_plan){.items = copy_of(batch->items, batch->item_count * sizeof(sheaf_item)),
                       .operands = copy_of(batch->operands, batch->operand_count * sizeof(sheaf_operand)),
                       .reals = copy_of(batch->reals, batch->real_count * sizeof(sheaf_real)),
                       .integers = copy_of(batch->integers, batch->integer_count * sizeof(int64_t)),
                       .order = calloc((size_t)batch->item_count + 1, sizeof(uint32_t)),
                       .item_count = batch->item_count,
                       .host_function = batch->host_function};
  if (!plan->items || !plan->operands || !plan->reals || !plan->integers || !plan->order) {
    release_plan(backend, plan);
    return fail(error, SHEAF_OUT_OF_MEMORY, "out of memory");
  }
  list_in_order(&batch->schedule, plan->order);
  *out = plan;
  return SHEAF_OK;
}

/* NOLINTBEGIN(misc-unused-parameters): the table fixes the signatures. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static sheaf_code run(sheaf_backend* backend, sheaf_plan* plan, const sheaf_submission* submission,
                      sheaf_error* error) {
  require(submission->struct_size >= sizeof *submission && submission->ticket > 0);
  for (uint32_t at = 0; at < plan->item_count; ++at) run_item(plan, plan->order[at], submission);
  return SHEAF_OK;
}

/* ---- Memory ---- */

static sheaf_code adopt(sheaf_backend* backend, uint64_t address, uint64_t bytes, sheaf_memory* out,
                        sheaf_error* error) {
  sheaf_buffer* buffer = malloc(sizeof *buffer);
  if (buffer == NULL) return fail(error, SHEAF_OUT_OF_MEMORY, "out of memory");
  ++backend->unreleased;
  *buffer = (sheaf_buffer){.bytes = (char*)address, .owned = NULL};
  *out = (sheaf_memory){.buffer = buffer, .address = address};
  return SHEAF_OK;
}

/* The bytes start inside their block, so that only this plugin can free them. */
static sheaf_code allocate(sheaf_backend* backend, const sheaf_allocation* request, sheaf_memory* out,
                           sheaf_error* error) {
  require(request->struct_size >= sizeof *request);
  char* block = calloc(request->bytes + 16, 1);
  if (block == NULL || adopt(backend, (uint64_t)(block + 16), request->bytes, out, error) != SHEAF_OK) {
    free(block);
    return fail(error, SHEAF_OUT_OF_MEMORY, "out of memory");
  }
  out->buffer->owned = block;
  return SHEAF_OK;
}

static void free_buffer(sheaf_backend* backend, sheaf_buffer* buffer) {
  free(buffer->owned);
  free(buffer);
  --backend->unreleased;
}

static sheaf_code read_buffer(sheaf_backend* backend, sheaf_buffer* from, uint64_t offset, void* to, uint64_t bytes,
                              sheaf_error* error) {
  if (bytes != 0) memmove(to, from->bytes + offset, bytes);
  return SHEAF_OK;
}

static sheaf_code write_buffer(sheaf_backend* backend, sheaf_buffer* to, uint64_t offset, const void* from,
                               uint64_t bytes, sheaf_error* error) {
  if (bytes != 0) memmove(to->bytes + offset, from, bytes);
  return SHEAF_OK;
}

/* ---- The backend ---- */

static sheaf_code list_devices(void (*found)(void*, const char*), void* context, sheaf_error* error) {
  found(context, "host");
  return SHEAF_OK;
}
/* NOLINTEND(misc-unused-parameters) */

static sheaf_code open_backend(const sheaf_key_value* options, uint32_t option_count, sheaf_backend** out_backend,
                               sheaf_backend_info* out_info, sheaf_error* error) {
  static const sheaf_key_value property = {"abi", "1.0"};
  static const sheaf_op ops[] = {
      {.number = SHEAF_OP_GEMM, .types = reals},
      {.number = SHEAF_OP_DOT, .types = reals},
      {.number = SHEAF_OP_AXPY, .types = reals},
      {.number = SHEAF_OP_SCALE, .types = reals},
      {.number = SHEAF_OP_FILL, .types = reals},
      {.number = SHEAF_OP_CHOLESKY, .types = reals},
      {.number = SHEAF_OP_DIVIDE, .types = reals},
      {.number = SHEAF_OP_HOST_FUNCTION, .types = all_types},
      {.number = op_clear, .types = reals, .name = "frozen.clear", .writes = 1, .max_operands = 1},
  };
  require(out_info->struct_size >= sizeof *out_info);
  for (uint32_t i = 0; i < option_count; ++i) {
    if (strcmp(options[i].key, "device") == 0 && strcmp(options[i].value, "0") != 0) {
      return fail(error, SHEAF_UNAVAILABLE, "the only device is 0");
    }
  }
  *out_backend = calloc(1, sizeof **out_backend);
  if (*out_backend == NULL) return fail(error, SHEAF_OUT_OF_MEMORY, "out of memory");
  out_info->flags = SHEAF_HOST_ADDRESSABLE;
  out_info->ops = ops;
  out_info->op_count = sizeof ops / sizeof *ops;
  out_info->properties = &property;
  out_info->property_count = 1;
  return SHEAF_OK;
}

static void close_backend(sheaf_backend* backend) {
  require(backend->unreleased == 0);
  free(backend);
}

const sheaf_plugin* sheaf_plugin_entry(void) {
  static const sheaf_plugin table = {.struct_size = sizeof(sheaf_plugin),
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
                                     .release_plan = release_plan,
                                     .adopt = adopt};
  return &table;
}
