/* Pins every constant, size and offset of abi.h, for 64-bit pointers. Plugins that are already built rely on these
 * numbers, so within a major version only SHEAF_ABI_MINOR, and the size of a struct with a `struct_size`, may change.
 */
#include <stddef.h>
#include <stdio.h>

#include "sheaf/plugin/abi.h"

struct Pin {
  const char* name;
  size_t actual;
  size_t pinned;
};

/* clang-format off */
#define VALUE(name, pinned) {#name, name, pinned}
#define SIZE(type, pinned) {"the size of " #type, sizeof(type), pinned}
#define FIELD(type, field, pinned) {"the offset of " #type "." #field, offsetof(type, field), pinned}
/* clang-format on */

static const struct Pin pins[] = {
    VALUE(SHEAF_ABI_MAJOR, 1),
    VALUE(SHEAF_ABI_MINOR, 1),

    VALUE(SHEAF_OK, 0),
    VALUE(SHEAF_INVALID_ARGUMENT, 1),
    VALUE(SHEAF_OUT_OF_RANGE, 2),
    VALUE(SHEAF_UNSUPPORTED, 3),
    VALUE(SHEAF_UNAVAILABLE, 4),
    VALUE(SHEAF_OUT_OF_MEMORY, 5),
    VALUE(SHEAF_ITEM_FAILED, 6),
    VALUE(SHEAF_DEVICE_LOST, 7),
    VALUE(SHEAF_INTERNAL, 8),
    VALUE(SHEAF_IO_FAILED, 9),

    VALUE(SHEAF_BOOL, 1),
    VALUE(SHEAF_I8, 2),
    VALUE(SHEAF_I16, 3),
    VALUE(SHEAF_I32, 4),
    VALUE(SHEAF_I64, 5),
    VALUE(SHEAF_U8, 6),
    VALUE(SHEAF_U16, 7),
    VALUE(SHEAF_U32, 8),
    VALUE(SHEAF_U64, 9),
    VALUE(SHEAF_F16, 10),
    VALUE(SHEAF_BF16, 11),
    VALUE(SHEAF_F32, 12),
    VALUE(SHEAF_F64, 13),
    VALUE(SHEAF_F8_E4M3FN, 14),
    VALUE(SHEAF_F8_E5M2, 15),
    VALUE(SHEAF_COMPLEX64, 16),
    VALUE(SHEAF_COMPLEX128, 17),

    VALUE(SHEAF_ALLOCATE_POOLED, 0),
    VALUE(SHEAF_ALLOCATE_HEAP, 1),
    VALUE(SHEAF_ALLOCATE_DIRECT, 2),

    VALUE(SHEAF_OP_AGGREGATE_HS, 0),
    VALUE(SHEAF_OP_AGGREGATE_DOT, 1),
    VALUE(SHEAF_OP_AGGREGATE_AXPY, 2),
    VALUE(SHEAF_OP_AGGREGATE_SKIPGRAM, 3),
    VALUE(SHEAF_OP_AGGREGATE_CBOW, 4),
    VALUE(SHEAF_OP_AGGREGATE_GEMM, 5),
    VALUE(SHEAF_OP_GEMM, 16),
    VALUE(SHEAF_OP_DOT, 17),
    VALUE(SHEAF_OP_AXPY, 18),
    VALUE(SHEAF_OP_SCALE, 19),
    VALUE(SHEAF_OP_FILL, 20),
    VALUE(SHEAF_OP_COPY, 21),
    VALUE(SHEAF_OP_EMBEDDING_BAG, 22),
    VALUE(SHEAF_OP_SCATTER_ADD, 23),
    VALUE(SHEAF_OP_SKIP_GRAM, 24),
    VALUE(SHEAF_OP_CBOW, 25),
    VALUE(SHEAF_OP_CHOLESKY, 26),
    VALUE(SHEAF_OP_CHOLESKY_SOLVE, 27),
    VALUE(SHEAF_OP_TRIANGULAR_SOLVE, 28),
    VALUE(SHEAF_OP_LU, 29),
    VALUE(SHEAF_OP_LU_SOLVE, 30),
    VALUE(SHEAF_OP_NORM2, 31),
    VALUE(SHEAF_OP_DIVIDE, 32),
    VALUE(SHEAF_OP_MULTIPLY, 33),
    VALUE(SHEAF_OP_NEGATE, 34),
    VALUE(SHEAF_OP_SQUARE_ROOT, 35),
    VALUE(SHEAF_OP_HADAMARD, 36),
    VALUE(SHEAF_OP_MATRIX_DOT, 37),
    VALUE(SHEAF_TAKES_GROUPS, 1),
    VALUE(SHEAF_OP_HOST_FUNCTION, 1023),
    VALUE(SHEAF_OP_FIRST_PRIVATE, 1024),

    VALUE(SHEAF_HOST_ADDRESSABLE, 1),
    VALUE(SHEAF_ONE_AT_A_TIME, 2),
    VALUE(SHEAF_HOST_THREADS, 4),

    SIZE(sheaf_code, 4),

    SIZE(sheaf_error, 1024),
    FIELD(sheaf_error, message, 0),

    SIZE(sheaf_memory, 16),
    FIELD(sheaf_memory, buffer, 0),
    FIELD(sheaf_memory, address, 8),

    SIZE(sheaf_allocation, 16),
    FIELD(sheaf_allocation, struct_size, 0),
    FIELD(sheaf_allocation, mode, 4),
    FIELD(sheaf_allocation, zeroed, 6),
    FIELD(sheaf_allocation, bytes, 8),

    SIZE(sheaf_op, 48),
    FIELD(sheaf_op, number, 0),
    FIELD(sheaf_op, max_array_length, 4),
    FIELD(sheaf_op, types, 8),
    FIELD(sheaf_op, name, 16),
    FIELD(sheaf_op, reads, 24),
    FIELD(sheaf_op, writes, 32),
    FIELD(sheaf_op, max_operands, 40),
    FIELD(sheaf_op, max_shapes, 41),
    FIELD(sheaf_op, max_integers, 42),
    FIELD(sheaf_op, max_arrays, 43),
    FIELD(sheaf_op, max_reals, 44),
    FIELD(sheaf_op, flags, 45),
    FIELD(sheaf_op, reserved, 46),

    SIZE(sheaf_operand, 48),
    FIELD(sheaf_operand, address, 0),
    FIELD(sheaf_operand, rows, 8),
    FIELD(sheaf_operand, cols, 16),
    FIELD(sheaf_operand, row_stride, 24),
    FIELD(sheaf_operand, col_stride, 32),
    FIELD(sheaf_operand, type, 40),
    FIELD(sheaf_operand, buffer, 44),

    SIZE(sheaf_real, 24),
    FIELD(sheaf_real, value, 0),
    FIELD(sheaf_real, address, 8),
    FIELD(sheaf_real, type, 16),
    FIELD(sheaf_real, buffer, 20),

    SIZE(sheaf_shape, 16),
    FIELD(sheaf_shape, address, 0),
    FIELD(sheaf_shape, words, 8),

    SIZE(sheaf_array, 8),
    FIELD(sheaf_array, first, 0),
    FIELD(sheaf_array, count, 4),

    SIZE(sheaf_item, 32),
    FIELD(sheaf_item, op, 0),
    FIELD(sheaf_item, type, 4),
    FIELD(sheaf_item, operand_count, 5),
    FIELD(sheaf_item, shape_count, 6),
    FIELD(sheaf_item, integer_count, 7),
    FIELD(sheaf_item, array_count, 8),
    FIELD(sheaf_item, real_count, 9),
    FIELD(sheaf_item, is_group, 10),
    FIELD(sheaf_item, reserved, 11),
    FIELD(sheaf_item, first_operand, 12),
    FIELD(sheaf_item, first_shape, 16),
    FIELD(sheaf_item, first_integer, 20),
    FIELD(sheaf_item, first_array, 24),
    FIELD(sheaf_item, first_real, 28),

    SIZE(sheaf_schedule, 32),
    FIELD(sheaf_schedule, order, 0),
    FIELD(sheaf_schedule, chain_starts, 8),
    FIELD(sheaf_schedule, level_starts, 16),
    FIELD(sheaf_schedule, chain_count, 24),
    FIELD(sheaf_schedule, level_count, 28),

    SIZE(sheaf_host_function, 16),
    FIELD(sheaf_host_function, call, 0),
    FIELD(sheaf_host_function, context, 8),

    SIZE(sheaf_packed_member, 16),
    FIELD(sheaf_packed_member, offset, 0),
    FIELD(sheaf_packed_member, rows, 8),
    FIELD(sheaf_packed_member, cols, 12),

    SIZE(sheaf_strided_member, 40),
    FIELD(sheaf_strided_member, offset, 0),
    FIELD(sheaf_strided_member, rows, 8),
    FIELD(sheaf_strided_member, cols, 16),
    FIELD(sheaf_strided_member, row_stride, 24),
    FIELD(sheaf_strided_member, col_stride, 32),

    SIZE(sheaf_column, 56),
    FIELD(sheaf_column, packed, 0),
    FIELD(sheaf_column, strided, 8),
    FIELD(sheaf_column, picks, 16),
    FIELD(sheaf_column, origin, 24),
    FIELD(sheaf_column, set_size, 32),
    FIELD(sheaf_column, element_size, 36),
    FIELD(sheaf_column, transposed, 38),
    FIELD(sheaf_column, members_id, 40),
    FIELD(sheaf_column, picks_id, 48),

    SIZE(sheaf_group, 40),
    FIELD(sheaf_group, item, 0),
    FIELD(sheaf_group, member_count, 4),
    FIELD(sheaf_group, first_number, 8),
    FIELD(sheaf_group, first_column, 12),
    FIELD(sheaf_group, order, 16),
    FIELD(sheaf_group, chain_starts, 24),
    FIELD(sheaf_group, chain_count, 32),

    SIZE(sheaf_span, 32),
    FIELD(sheaf_span, begin, 0),
    FIELD(sheaf_span, end, 8),
    FIELD(sheaf_span, item, 16),
    FIELD(sheaf_span, level, 20),
    FIELD(sheaf_span, thread, 24),

    SIZE(sheaf_batch, 168),
    FIELD(sheaf_batch, struct_size, 0),
    FIELD(sheaf_batch, item_count, 4),
    FIELD(sheaf_batch, operand_count, 8),
    FIELD(sheaf_batch, shape_count, 12),
    FIELD(sheaf_batch, integer_count, 16),
    FIELD(sheaf_batch, array_count, 20),
    FIELD(sheaf_batch, real_count, 24),
    FIELD(sheaf_batch, buffer_count, 28),
    FIELD(sheaf_batch, items, 32),
    FIELD(sheaf_batch, operands, 40),
    FIELD(sheaf_batch, shapes, 48),
    FIELD(sheaf_batch, integers, 56),
    FIELD(sheaf_batch, arrays, 64),
    FIELD(sheaf_batch, reals, 72),
    FIELD(sheaf_batch, buffers, 80),
    FIELD(sheaf_batch, schedule, 88),
    FIELD(sheaf_batch, host_function, 120),
    FIELD(sheaf_batch, groups, 136),
    FIELD(sheaf_batch, columns, 144),
    FIELD(sheaf_batch, group_count, 152),
    FIELD(sheaf_batch, column_count, 156),
    FIELD(sheaf_batch, runs_once, 160),

    SIZE(sheaf_move, 24),
    FIELD(sheaf_move, begin, 0),
    FIELD(sheaf_move, end, 8),
    FIELD(sheaf_move, shift, 16),

    SIZE(sheaf_submission, 56),
    FIELD(sheaf_submission, struct_size, 0),
    FIELD(sheaf_submission, reserved, 4),
    FIELD(sheaf_submission, ticket, 8),
    FIELD(sheaf_submission, context, 16),
    FIELD(sheaf_submission, item_failed, 24),
    FIELD(sheaf_submission, trace, 32),
    FIELD(sheaf_submission, hold, 40),
    FIELD(sheaf_submission, release, 48),

    SIZE(sheaf_key_value, 16),
    FIELD(sheaf_key_value, key, 0),
    FIELD(sheaf_key_value, value, 8),

    SIZE(sheaf_backend_info, 32),
    FIELD(sheaf_backend_info, struct_size, 0),
    FIELD(sheaf_backend_info, flags, 4),
    FIELD(sheaf_backend_info, ops, 8),
    FIELD(sheaf_backend_info, properties, 16),
    FIELD(sheaf_backend_info, op_count, 24),
    FIELD(sheaf_backend_info, property_count, 28),

    SIZE(sheaf_plugin, 200),
    FIELD(sheaf_plugin, struct_size, 0),
    FIELD(sheaf_plugin, abi_major, 4),
    FIELD(sheaf_plugin, abi_minor, 6),
    FIELD(sheaf_plugin, priority, 8),
    FIELD(sheaf_plugin, reserved, 12),
    FIELD(sheaf_plugin, list_devices, 16),
    FIELD(sheaf_plugin, open, 24),
    FIELD(sheaf_plugin, close, 32),
    FIELD(sheaf_plugin, allocate, 40),
    FIELD(sheaf_plugin, free, 48),
    FIELD(sheaf_plugin, read, 56),
    FIELD(sheaf_plugin, write, 64),
    FIELD(sheaf_plugin, compile, 72),
    FIELD(sheaf_plugin, run, 80),
    FIELD(sheaf_plugin, release_plan, 88),
    FIELD(sheaf_plugin, wait, 96),
    FIELD(sheaf_plugin, finished, 104),
    FIELD(sheaf_plugin, copy, 112),
    FIELD(sheaf_plugin, adopt, 120),
    FIELD(sheaf_plugin, place_constant, 128),
    FIELD(sheaf_plugin, place_shape, 136),
    FIELD(sheaf_plugin, pooled_bytes, 144),
    FIELD(sheaf_plugin, pool_limit, 152),
    FIELD(sheaf_plugin, set_pool_limit, 160),
    FIELD(sheaf_plugin, trim, 168),
    FIELD(sheaf_plugin, free_unpooled, 176),
    FIELD(sheaf_plugin, plan_bytes, 184),
    FIELD(sheaf_plugin, move_plan, 192),
};

int main(void) {
  int status = 0;
  for (const struct Pin* pin = pins; pin != pins + sizeof pins / sizeof *pins; ++pin) {
    if (pin->actual == pin->pinned) continue;
    printf("%s is %zu, but is pinned at %zu\n", pin->name, pin->actual, pin->pinned);
    status = 1;
  }
  return status;
}
