// The descriptors of the ops in sheaf/ops/vectors.hpp.
#include <array>

#include "ops/list.hpp"

namespace sheaf::detail {
namespace {

using plugin::Item;
using namespace std::string_view_literals;

/// Looks at the first two operands.
void check_one_size(const Op& op, const Item& item) {
  const sheaf_operand& x = item.operands()[0];
  const sheaf_operand& y = item.operands()[1];
  if (x.rows == y.rows && x.cols == y.cols) return;
  op.refuse(item.index(), ErrorCode::invalid_argument, "{} is {} x {} but {} is {} x {}; they must have one size",
            op.operands[0], x.rows, x.cols, op.operands[1], y.rows, y.cols);
}

void check_alike(const Op& op, const Item& item) {
  op.check_one_type(item);
  check_one_size(op, item);
}

/// Looks at the last operand.
void check_result(const Op& op, const Item& item) {
  const sheaf_operand& result = item.operands().back();
  if (result.rows == 1 && result.cols == 1) return;
  op.refuse(item.index(), ErrorCode::invalid_argument, "result is {} x {}; it must be one element", result.rows,
            result.cols);
}

void check_dot(const Op& op, const Item& item) {
  check_alike(op, item);
  if (item.operands()[0].cols != 1) op.check_vectors(item, 0b11);
  check_result(op, item);
}

void check_norm2(const Op& op, const Item& item) {
  op.check_one_type(item);
  check_result(op, item);
}

void check_copy(const Op& op, const Item& item) {
  check_one_size(op, item);
  const auto from = static_cast<DataType>(item.operands()[0].type);
  const auto to = static_cast<DataType>(item.operands()[1].type);
  // Only a DataBuffer's own casts have an integer, and their options have been checked.
  if (!is_complex(from) || is_complex(to) || !item.integers().empty()) return;
  op.refuse(item.index(), ErrorCode::invalid_argument,
            "from is {} but to is {}, which would lose the imaginary part; cast with the option real_part instead",
            name_of(from), name_of(to));
}

void check_gemm(const Op& op, const Item& item) {
  op.check_one_type(item);
  const sheaf_operand& a = item.operands()[0];
  const sheaf_operand& b = item.operands()[1];
  const sheaf_operand& c = item.operands()[2];
  if (a.cols == b.rows && a.rows == c.rows && b.cols == c.cols) return;
  op.refuse(item.index(), ErrorCode::invalid_argument,
            "a is {} x {}, b is {} x {} and c is {} x {}; they must be m x k, k x n and m x n", a.rows, a.cols, b.rows,
            b.cols, c.rows, c.cols);
}

constexpr std::array a_b_c{"a"sv, "b"sv, "c"sv};
constexpr std::array x_y_result{"x"sv, "y"sv, "result"sv};
constexpr std::array x_y{"x"sv, "y"sv};
constexpr std::array only_x{"x"sv};
constexpr std::array from_to{"from"sv, "to"sv};
constexpr std::array alpha_beta{"alpha"sv, "beta"sv};
constexpr std::array only_alpha{"alpha"sv};
constexpr std::array only_value{"value"sv};
constexpr std::array x_result{"x"sv, "result"sv};
constexpr std::array only_result{"result"sv};

constexpr Op scalar_op(std::string_view name, std::uint32_t number, Op::Names reals) {
  return {.name = name,
          .number = number,
          .operands = only_result,
          .reals = reals,
          .writes = 0b1,
          .on_scalars = true,
          .check = check_result};
}

}  // namespace

constinit const Op gemm_op{.name = "gemm",
                           .number = SHEAF_OP_GEMM,
                           .operands = a_b_c,
                           .reals = alpha_beta,
                           .writes = 0b100,
                           .check = check_gemm};

constinit const Op dot_op{
    .name = "dot", .number = SHEAF_OP_DOT, .operands = x_y_result, .writes = 0b100, .check = check_dot};

constinit const Op axpy_op{.name = "axpy",
                           .number = SHEAF_OP_AXPY,
                           .operands = x_y,
                           .reals = only_alpha,
                           .writes = 0b10,
                           .element_wise = true,
                           .check = check_alike};

constinit const Op scale_op{
    .name = "scale", .number = SHEAF_OP_SCALE, .operands = only_x, .reals = only_alpha, .writes = 0b1};

constinit const Op fill_op{
    .name = "fill", .number = SHEAF_OP_FILL, .operands = only_x, .reals = only_value, .writes = 0b1};

constinit const Op copy_op{.name = "copy",
                           .number = SHEAF_OP_COPY,
                           .operands = from_to,
                           .writes = 0b10,
                           .element_wise = true,
                           .check = check_copy};

constinit const Op norm2_op{
    .name = "norm2", .number = SHEAF_OP_NORM2, .operands = x_result, .writes = 0b10, .check = check_norm2};

constinit const Op divide_op = scalar_op("divide", SHEAF_OP_DIVIDE, x_y);
constinit const Op multiply_op = scalar_op("multiply", SHEAF_OP_MULTIPLY, x_y);
constinit const Op negate_op = scalar_op("negate", SHEAF_OP_NEGATE, only_x);
constinit const Op square_root_op = scalar_op("square_root", SHEAF_OP_SQUARE_ROOT, only_x);

}  // namespace sheaf::detail
