// What each op means, as plain loops over host memory. A backend may call these until it has kernels of its own.
#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <vector>

#include "sheaf/plugin/abi.h"
#include "sheaf/plugin/aggregate_executor.hpp"
#include "sheaf/plugin/batch.hpp"
#include "sheaf/plugin/data_type.hpp"
#include "sheaf/plugin/error.hpp"
#include "sheaf/plugin/helpers/embeddings/reference.hpp"
#include "sheaf/plugin/helpers/nd4j/reference.hpp"
#include "sheaf/plugin/helpers/solvers/reference.hpp"
#include "sheaf/plugin/helpers/vectors/rules.hpp"
#include "sheaf/plugin/helpers/word2vec/reference.hpp"
#include "sheaf/plugin/host_convert.hpp"
#include "sheaf/plugin/host_operands.hpp"

namespace sheaf::plugin::reference {

template <class T, class Visit>
void for_each_index(const HostMatrix<T>& matrix, Visit visit) {
  if (matrix.empty()) return;
  for (std::int64_t i = 0; i < matrix.rows; ++i) {
    for (std::int64_t j = 0; j < matrix.cols; ++j) visit(i, j);
  }
}

/// `beta == 0` never reads c, `alpha == 0` never reads a or b, and `k == 0` still scales c.
template <class T>
void gemm(HostMatrix<const T> a, HostMatrix<const T> b, HostMatrix<T> c, T alpha, T beta) {
  const std::int64_t depth = alpha == 0 ? 0 : a.cols;
  for_each_index(c, [&](std::int64_t i, std::int64_t j) {
    T sum = 0;
    for (std::int64_t p = 0; p < depth; ++p) sum += a(i, p) * b(p, j);
    const T kept = beta == 0 ? T{0} : beta * c(i, j);
    c(i, j) = depth == 0 ? kept : alpha * sum + kept;
  });
}

template <class T>
void dot(HostMatrix<const T> x, HostMatrix<const T> y, HostMatrix<T> result) {
  T sum = 0;
  for (std::int64_t i = 0; i < x.rows; ++i) sum += x(i, 0) * y(i, 0);
  result(0, 0) = sum;
}

/// `alpha == 0` never reads x.
template <class T>
void axpy(HostMatrix<const T> x, HostMatrix<T> y, T alpha) {
  if (alpha == 0) return;
  for_each_index(y, [&](std::int64_t i, std::int64_t j) { y(i, j) += alpha * x(i, j); });
}

/// Always multiplies, so a NaN stays one when `alpha == 0`.
template <class T>
void scale(HostMatrix<T> x, T alpha) {
  for_each_index(x, [&](std::int64_t i, std::int64_t j) { x(i, j) *= alpha; });
}

template <class T>
void fill(HostMatrix<T> x, T value) {
  for_each_index(x, [&](std::int64_t i, std::int64_t j) { x(i, j) = value; });
}

template <class T>
void norm2(HostMatrix<const T> x, HostMatrix<T> result) {
  SumOfSquares squares;
  for_each_index(x, [&](std::int64_t i, std::int64_t j) { squares.add(x(i, j)); });
  result(0, 0) = static_cast<T>(squares.root());
}

template <class T>
void scalar_op(const Item& item) {
  *host_pointer<T>(item.operands()[0].address) =
      scalar_result(item.op(), host_value<T>(item.reals().front()), host_value<T>(item.reals().back()));
}

/// Converts between the operands' types, which may be any.
inline void copy(const sheaf_operand& from, const sheaf_operand& to) {
  if (to.rows == 0) return;
  const HostSource from_row{static_cast<DataType>(from.type), host_pointer<std::byte>(from.address), from.col_stride};
  const HostTarget to_row{static_cast<DataType>(to.type), host_pointer<std::byte>(to.address), to.col_stride};
  for (std::int64_t j = 0; j < to.cols; ++j) {
    convert_elements({from_row.type, from_row.from(j).data, from.row_stride},
                     {to_row.type, to_row.from(j).data, to.row_stride}, to.rows);
  }
}

/// Runs an item of one of the ops above, whose elements have the type T.
template <class T>
void run_linear(const Item& item) {
  const auto in = [&](int which) { return host_matrix<const T>(item.operands()[which]); };
  const auto out = [&](int which) { return host_matrix<T>(item.operands()[which]); };
  const auto real = [&](int which) { return host_value<T>(item.reals()[which]); };
  switch (item.op()) {
    // clang-format off
    case SHEAF_OP_GEMM:  return gemm(in(0), in(1), out(2), real(0), real(1));
    case SHEAF_OP_DOT:   return dot(in(0), in(1), out(2));
    case SHEAF_OP_AXPY:  return axpy(in(0), out(1), real(0));
    case SHEAF_OP_SCALE: return scale(out(0), real(0));
    case SHEAF_OP_FILL:  return fill(out(0), real(0));
    case SHEAF_OP_NORM2: return norm2(in(0), out(1));
    case SHEAF_OP_DIVIDE:
    case SHEAF_OP_MULTIPLY:
    case SHEAF_OP_NEGATE:
    case SHEAF_OP_SQUARE_ROOT: return scalar_op<T>(item);
    default: throw Error(ErrorCode::unsupported, "op " + std::to_string(item.op()) + " has no reference implementation");
      // clang-format on
  }
}

/// Calls `run` with a float or a double, as the item's type is.
template <class Run>
std::optional<Failure> in_reals(const Item& item, Run run) {
  if (item.type() == DataType::f32) {
    run(float{});
  } else if (item.type() == DataType::f64) {
    run(double{});
  } else {
    throw Error(ErrorCode::unsupported, "no reference implementation takes " + std::string(name_of(item.type())));
  }
  return std::nullopt;
}

template <class T>
[[nodiscard]] std::optional<Failure> run_solver(const Item& item) {
  if (item.op() == SHEAF_OP_CHOLESKY) return cholesky(host_matrix<T>(lower_triangle_of(item)));
  return item.op() == SHEAF_OP_LU ? lu<T>(item) : solve<T>(solve_of(item));
}

/// The ops that `run` takes, each in all of its types, for AggregateExecutor::ops.
[[nodiscard]] inline std::vector<sheaf_op> ops() {
  std::vector<sheaf_op> listed;
  const auto list = [&](std::initializer_list<DataType> types, std::initializer_list<std::uint32_t> numbers) {
    for (const std::uint32_t number : numbers) listed.push_back(supported_op(number, types));
  };
  const auto reals = {DataType::f32, DataType::f64};
  list(reals, {SHEAF_OP_GEMM, SHEAF_OP_DOT, SHEAF_OP_AXPY, SHEAF_OP_SCALE, SHEAF_OP_FILL, SHEAF_OP_NORM2});
  listed.push_back(supported_op(SHEAF_OP_COPY, all_data_types));
  list(reals, {SHEAF_OP_DIVIDE, SHEAF_OP_MULTIPLY, SHEAF_OP_NEGATE, SHEAF_OP_SQUARE_ROOT});
  list(reals, {SHEAF_OP_CHOLESKY, SHEAF_OP_CHOLESKY_SOLVE, SHEAF_OP_TRIANGULAR_SOLVE, SHEAF_OP_LU, SHEAF_OP_LU_SOLVE});
  list({DataType::f32, DataType::f16, DataType::bf16}, {SHEAF_OP_EMBEDDING_BAG, SHEAF_OP_SCATTER_ADD});
  list({DataType::f32}, {SHEAF_OP_SKIP_GRAM, SHEAF_OP_CBOW});
  list(reals, {SHEAF_OP_AGGREGATE_HS, SHEAF_OP_AGGREGATE_SKIPGRAM, SHEAF_OP_AGGREGATE_CBOW});
  return listed;
}

/// Runs one item, whose addresses are host pointers. One that fails has written nothing, unless it is a factorisation.
[[nodiscard]] inline std::optional<Failure> run(const Item& item) {
  switch (item.op()) {
    case SHEAF_OP_AGGREGATE_HS:
      return in_reals(item, [&]<class T>(T) { aggregate_hs<T>(item); });
    case SHEAF_OP_AGGREGATE_SKIPGRAM:
    case SHEAF_OP_AGGREGATE_CBOW:
      return in_reals(item, [&]<class T>(T) { aggregate_sample<T>(item); });
    case SHEAF_OP_COPY:
      copy(item.operands()[0], item.operands()[1]);
      return std::nullopt;
    case SHEAF_OP_EMBEDDING_BAG:
      return embedding_bag(bags_of(item));
    case SHEAF_OP_SCATTER_ADD:
      return scatter_add(bags_of(item), host_value<float>(item.reals()[0]));
    case SHEAF_OP_SKIP_GRAM:
    case SHEAF_OP_CBOW:
      return word2vec::reference::train(word2vec::Job::of(item));
    case SHEAF_OP_CHOLESKY:
    case SHEAF_OP_CHOLESKY_SOLVE:
    case SHEAF_OP_TRIANGULAR_SOLVE:
    case SHEAF_OP_LU:
    case SHEAF_OP_LU_SOLVE:
      return item.type() == DataType::f32 ? run_solver<float>(item) : run_solver<double>(item);
    default:
      return in_reals(item, [&]<class T>(T) { run_linear<T>(item); });
  }
}

}  // namespace sheaf::plugin::reference
