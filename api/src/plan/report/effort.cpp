#include "plan/report/effort.hpp"

#include <algorithm>
#include <bit>

#include "sheaf/plugin/helpers/embeddings/rules.hpp"
#include "sheaf/plugin/helpers/solvers/rules.hpp"
#include "support/overlap.hpp"

namespace sheaf::detail {
namespace {

double elements_in(const sheaf_operand& x) { return static_cast<double>(x.rows) * static_cast<double>(x.cols); }

/// Only the rows that the indices name count, and not the whole table.
double table_elements(const plugin::Bags& bags) {
  return static_cast<double>(bags.indices.rows) * static_cast<double>(bags.width());
}

double lu_flops(const sheaf_operand& a) {
  const auto steps = static_cast<double>(std::min(a.rows, a.cols));
  const double sides = static_cast<double>(a.rows) + static_cast<double>(a.cols);
  return steps * (2 * elements_in(a) - sides * steps + 2 * steps * steps / 3);
}

/// The leading term. An op that is not named takes one for each element of its output.
double flops_of(const plugin::Item& item, std::uint64_t writes) {
  switch (item.op()) {
    case SHEAF_OP_GEMM: {
      const auto gemm = plugin::arguments<schema::Gemm>(item);
      return 2 * elements_in(gemm.c) * static_cast<double>(gemm.a.cols);
    }
    case SHEAF_OP_DOT:
    case SHEAF_OP_MATRIX_DOT:
    case SHEAF_OP_AXPY:
    case SHEAF_OP_NORM2:
      return 2 * elements_in(item.operands().front());
    case SHEAF_OP_CHOLESKY:
      return lu_flops(plugin::arguments<schema::Cholesky>(item).a) / 2;
    case SHEAF_OP_LU:
      return lu_flops(plugin::arguments<schema::Lu>(item).a);
    case SHEAF_OP_CHOLESKY_SOLVE:
    case SHEAF_OP_TRIANGULAR_SOLVE:
    case SHEAF_OP_LU_SOLVE: {
      const plugin::Solve solve = plugin::solve_of(item);
      return solve.sweep_count * elements_in(solve.a) * static_cast<double>(solve.b.cols);
    }
    case SHEAF_OP_EMBEDDING_BAG:
    case SHEAF_OP_SCATTER_ADD:
      return 2 * table_elements(plugin::bags_of(item));
    case SHEAF_OP_FILL:
    case SHEAF_OP_COPY:
    case SHEAF_OP_SKIP_GRAM:
    case SHEAF_OP_CBOW:
      return 0;
    default:
      const bool is_native = item.op() >= SHEAF_OP_GEMM && item.op() < SHEAF_OP_HOST_FUNCTION;
      return is_native ? elements_in(item.operands()[std::countr_zero(writes)]) : 0;
  }
}

/// An output counts twice if the item reads it too, or may.
int passes_over(const Op& op, const plugin::Item& item, std::size_t which, std::uint64_t writes) {
  if (!has_bit(writes, which)) return 1;
  if (item.op() == SHEAF_OP_GEMM) {
    const sheaf_real beta = plugin::arguments<schema::Gemm>(item).beta;
    return beta.address == 0 && beta.value == 0 ? 1 : 2;
  }
  return op.schema != nullptr && op.schema->operand_rules[which].intent == schema::Intent::out ? 1 : 2;
}

}  // namespace

Effort effort_of(const Op& op, const plugin::Item& item, std::uint64_t writes) {
  Effort effort{.items = 1, .flops = flops_of(item, writes)};
  const bool has_table = item.op() == SHEAF_OP_EMBEDDING_BAG || item.op() == SHEAF_OP_SCATTER_ADD;
  for (std::size_t i = 0; i < item.operands().size(); ++i) {
    const sheaf_operand& operand = item.operands()[i];
    const double elements =
        has_table && op.operands[i] == "table" ? table_elements(plugin::bags_of(item)) : elements_in(operand);
    effort.bytes += elements * static_cast<double>(element_size_of(operand)) * passes_over(op, item, i, writes);
  }
  return effort;
}

}  // namespace sheaf::detail
